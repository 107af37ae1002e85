#include "report/analysis/verdict/history.h"

#include <math.h>

#include "report/analysis/verdict/timeline.h"

/* For a recording without samples: enough to draw a graph. */
constexpr int64_t INVENTED_SLICES = 256;
/* The host's counters move in ticks, so over a short time a core can seem this much busier. */
constexpr double TICK_SLACK = 1.05;

/* The new sample replaces an earlier one of the same time. */
static void append_sample(GArray *history, Sample sample)
{
    const Sample *last = &g_array_index(history, Sample, history->len - 1);
    /* What a peak evicted is read again after it, when there is room once more. */
    if (last->available_memory_bytes != UNKNOWN)
        sample.available_memory_bytes =
            MIN(sample.available_memory_bytes, last->available_memory_bytes);
    if (history->len > 1 && last->time_ns == sample.time_ns)
        g_array_set_size(history, history->len - 1);
    g_array_append_val(history, sample);
}

static GArray *gather_samples(const Recording *recording)
{
    int64_t wall_ns = recording->run.wall_ns;
    Sample blank;
    row_clear(TABLE_SAMPLE, &blank);
    blank.time_ns = 0;
    GArray *history = g_array_append_val(g_array_new(false, false, sizeof blank), blank);
    for (size_t i = 0; i < recording->sample_count; i++) {
        if (recording->samples[i].time_ns > 0 || wall_ns == 0)
            append_sample(history, recording->samples[i]);
    }
    int64_t invented = history->len == 1 ? CLAMP(wall_ns, 1, INVENTED_SLICES) : 0;
    for (int64_t i = 1; i <= invented; i++) {
        blank.time_ns = wall_ns / invented * i;
        append_sample(history, blank);
    }
    /* A recording that was cut short goes on for a moment after its last sample. */
    Sample *last = &g_array_index(history, Sample, history->len - 1);
    last->time_ns = wall_ns;
    /* Polling misses what processes used after the tick before they ended. */
    if (last->process_cpu_ns != UNKNOWN)
        last->process_cpu_ns = MAX(last->process_cpu_ns, recording->run.reaped_cpu_ns);
    return history;
}

double *history_spread(const GArray *history, const Recording *recording,
                       double (*amount)(const Usage *usage))
{
    const Sample *samples = (const Sample *)history->data;
    g_autofree Slice *slices = g_new(Slice, history->len - 1);
    for (size_t i = 0; i + 1 < history->len; i++)
        slices[i] = (Slice){samples[i].time_ns, .end_ns = samples[i + 1].time_ns};
    Spread spread = spread_start(&(Timeline){slices, .count = history->len - 1});
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        if (amount(&process->usage) > 0)
            spread_add(&spread, process->start_ns, process->end_ns, amount(&process->usage));
    }
    return spread_finish(&spread);
}

static double cpu_ns_of(const Usage *usage)
{
    return (double)usage->cpu_ns;
}

/* The most CPU time that the build can have used between two samples. */
static double most_cpu_ns(const Host *host, const Sample *before, const Sample *after)
{
    double most_ns =
        (double)(after->time_ns - before->time_ns) * (double)MAX(host->allowed_cpus, 1);
    if (after->cores_busy_ns > 0) {
        /* A task's time may include steal. */
        double taken_ns = (double)counter_growth(before->cores_busy_ns, after->cores_busy_ns) +
                          fmax(counter_growth(before->cores_steal_ns, after->cores_steal_ns), 0);
        most_ns = fmin(most_ns, taken_ns * TICK_SLACK);
    }
    if (host->quota_millicpus > 0 && before->quota_cpu_ns != UNKNOWN &&
        after->quota_cpu_ns != UNKNOWN) {
        int64_t own_ns = MAX(counter_growth(before->recorder_cpu_ns, after->recorder_cpu_ns), 0);
        most_ns = fmin(most_ns, counter_growth(before->quota_cpu_ns, after->quota_cpu_ns) - own_ns);
    }
    return fmax(most_ns, 0);
}

/* A process can be found late, and its CPU time is then counted all at once. What cannot have
 * fitted between two samples was used before them, and not by a neighbour. */
static void backdate_cpu(const Host *host, Sample *samples, size_t count)
{
    for (size_t i = count - 1; i > 1; i--) {
        Sample *before = &samples[i - 1], *after = &samples[i];
        double most_ns = most_cpu_ns(host, before, after);
        if (before->process_cpu_ns != UNKNOWN &&
            (double)counter_growth(before->process_cpu_ns, after->process_cpu_ns) > most_ns)
            before->process_cpu_ns = after->process_cpu_ns - (int64_t)most_ns;
    }
}

GArray *history_new(const Recording *recording)
{
    GArray *history = gather_samples(recording);
    Sample *samples = (Sample *)history->data;
    backdate_cpu(&recording->host, samples, history->len);
    bool has_cpu = true;
    for (size_t i = 1; i < history->len; i++)
        has_cpu &= sample_cpu_ns(&samples[i]) != UNKNOWN;
    if (has_cpu)
        return history;
    g_autofree double *cpu_ns = history_spread(history, recording, cpu_ns_of);
    double total_ns = 0;
    for (size_t i = 1; i < history->len; i++) {
        total_ns += cpu_ns[i - 1];
        samples[i].process_cpu_ns = (int64_t)CLAMP(total_ns, 0, (double)(INT64_MAX / 8));
    }
    return history;
}
