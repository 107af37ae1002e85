#include "report/analysis/verdict/history.h"

#include <math.h>

#include "report/analysis/verdict/load.h"

enum { INVENTED_SLICES = 256 };

/* The host's counters move in ticks, so over a short time a core can seem this much busier. */
constexpr double TICK_SLACK = 1.05;

static Sample *sample_at(GArray *history, size_t index)
{
    return &g_array_index(history, Sample, index);
}

static Sample *append_blank(GArray *history, int64_t time_ns)
{
    Sample sample;
    row_clear(TABLE_SAMPLE, &sample);
    sample.time_ns = time_ns;
    g_array_append_val(history, sample);
    return sample_at(history, history->len - 1);
}

/* The first sample that is not before `time_ns`. */
static size_t index_from(GArray *history, int64_t time_ns)
{
    size_t low = 0, high = history->len - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sample_at(history, middle)->time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Takes each process to have used its CPU evenly. The sum is then a line between any two samples,
 * whose slope and intercept change only where a process starts or ends. */
static void spread_process_cpu(const Recording *recording, GArray *history)
{
    g_autofree double *slopes = g_new0(double, history->len);
    g_autofree double *intercepts = g_new0(double, history->len);
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        double cpu_ns = (double)MAX(process->usage.cpu_ns, 0);
        size_t first = index_from(history, process->start_ns);
        size_t last = index_from(history, process->end_ns);
        intercepts[last] += cpu_ns;
        if (first == last)
            continue;
        double cores = cpu_ns / (double)(process->end_ns - process->start_ns);
        slopes[first] += cores;
        slopes[last] -= cores;
        intercepts[first] -= cores * (double)process->start_ns;
        intercepts[last] += cores * (double)process->start_ns;
    }
    double slope = 0, intercept = 0;
    for (size_t i = 0; i < history->len; i++) {
        slope += slopes[i];
        intercept += intercepts[i];
        Sample *sample = sample_at(history, i);
        double cpu_ns = slope * (double)sample->time_ns + intercept;
        sample->process_cpu_ns = i > 0 ? (int64_t)CLAMP(cpu_ns, 0, (double)(INT64_MAX / 8)) : 0;
    }
}

/* A process is reported a moment after it starts or ends, so its CPU time arrives late and in
 * lumps. What cannot have fitted into a slice belongs to the one before. */
static void move_late_cpu_back(const Recording *recording, GArray *history)
{
    for (size_t i = history->len - 1; i > 1; i--) {
        const Sample *after = sample_at(history, i);
        Sample *before = sample_at(history, i - 1);
        double most_ns = (double)(after->time_ns - before->time_ns) *
                         (double)MAX(recording->host.allowed_cpus, 1);
        if (after->cores_busy_ns > 0)
            most_ns = fmin(most_ns, TICK_SLACK * (double)counter_growth(before->cores_busy_ns,
                                                                        after->cores_busy_ns));
        if ((double)(after->process_cpu_ns - before->process_cpu_ns) > most_ns)
            before->process_cpu_ns = after->process_cpu_ns - (int64_t)most_ns;
    }
}

GArray *history_new(const Recording *recording)
{
    int64_t wall_ns = recording->run.wall_ns;
    GArray *history = g_array_new(false, false, sizeof(Sample));
    append_blank(history, 0);
    bool has_cpu = recording->sample_count > 0;
    for (size_t i = 0; i < recording->sample_count; i++) {
        const Sample *sample = &recording->samples[i];
        if (sample->time_ns == 0 && wall_ns > 0)
            continue;
        if (history->len > 1 && sample_at(history, history->len - 1)->time_ns == sample->time_ns)
            g_array_set_size(history, history->len - 1);
        g_array_append_vals(history, sample, 1);
        /* What a peak evicted is read again after it, when there is room once more. */
        Sample *kept = sample_at(history, history->len - 1);
        if (kept[-1].available_memory_bytes != UNKNOWN)
            kept->available_memory_bytes =
                MIN(kept->available_memory_bytes, kept[-1].available_memory_bytes);
        has_cpu &= sample_cpu_ns(sample) != UNKNOWN;
    }
    if (history->len == 1) {
        int64_t count = CLAMP(wall_ns, 1, INVENTED_SLICES);
        for (int64_t i = 1; i <= count; i++)
            append_blank(history, wall_ns * i / count);
        has_cpu = false;
    }
    /* A recording that was cut short goes on for a moment after its last sample. */
    Sample *last = sample_at(history, history->len - 1);
    last->time_ns = wall_ns;

    if (!has_cpu) {
        spread_process_cpu(recording, history);
    } else if (last->cpu_ns == UNKNOWN) {
        last->process_cpu_ns = MAX(last->process_cpu_ns, recording->run.reaped_cpu_ns);
        move_late_cpu_back(recording, history);
    }
    return history;
}
