#include "report/analysis/stages/totals.h"

#include "base/heap.h"

/* Caps a process's share, so that no sum of them overflows. */
constexpr int64_t MAX_PROCESS_BYTES = INT64_C(1) << 42;

typedef struct {
    int64_t bytes;
    int64_t time_ns;
} Peak;

static void raise_peak(Peak *peak, int64_t bytes, int64_t time_ns)
{
    if (bytes > peak->bytes)
        *peak = (Peak){bytes, time_ns};
}

static int32_t row_of_sample(const Stages *stages, const int32_t *row_of_stage,
                             const MemorySample *sample)
{
    int32_t invocation = invocation_at(stages->invocations, sample->process, sample->time_ns);
    return row_of_stage[stages->of_invocation[invocation]];
}

/* A new array of the most that each row's live processes held between them. */
static Peak *sampled_peaks(const Stages *stages, const int32_t *row_of_stage, size_t row_count)
{
    const Recording *recording = stages->invocations->recording;
    const MemorySample *samples = recording->memory_samples;
    g_auto(Heap) holders = {}; /* the processes that hold memory, by their end */
    g_autofree int64_t *held = g_new0(int64_t, recording->process_count);
    g_autofree int32_t *held_in = g_new0(int32_t, recording->process_count); /* of the levels */
    g_autofree int64_t *levels = g_new0(int64_t, row_count + 1);
    Peak *peaks = g_new0(Peak, row_count);
    for (size_t first = 0, next = 0; first < recording->memory_sample_count; first = next) {
        int64_t now_ns = samples[first].time_ns;
        while (heap_has_due(&holders, (double)(now_ns - 1))) {
            int32_t process = heap_pop(&holders);
            levels[held_in[process]] -= held[process];
            held[process] = 0;
        }
        /* One tick's rows count together: memory that moved between two must not count twice. */
        for (; next < recording->memory_sample_count && samples[next].time_ns == now_ns; next++) {
            int64_t process = samples[next].process;
            int64_t bytes = CLAMP(samples[next].bytes, 0, MAX_PROCESS_BYTES);
            int64_t end_ns = recording->processes[process].end_ns;
            if (end_ns < now_ns)
                continue;
            if (held[process] == 0)
                heap_push(&holders, (double)end_ns, (int32_t)process);
            levels[held_in[process]] -= held[process];
            held_in[process] = row_of_sample(stages, row_of_stage, &samples[next]) + 1;
            levels[held_in[process]] += bytes;
            held[process] = bytes;
        }
        for (size_t i = first; i < next; i++) {
            int32_t row = row_of_sample(stages, row_of_stage, &samples[i]);
            if (row != NONE)
                raise_peak(&peaks[row], levels[row + 1], now_ns);
        }
    }
    return peaks;
}

void totals_find_peaks(const Stages *stages, const int32_t *row_of_stage, Stage *rows,
                       size_t row_count)
{
    if (row_count == 0)
        return;
    g_autofree Peak *peaks = sampled_peaks(stages, row_of_stage, row_count);
    for (size_t i = 0; i < row_count; i++) {
        /* Short processes fall between samples, but each knows its own peak. */
        int64_t bytes = MAX(peaks[i].bytes ?: UNKNOWN, rows[i].usage.peak_rss_bytes);
        rows[i].peak_memory_bytes = MIN(bytes, stages->peak_memory_bytes);
    }
}

static void find_build_peak(Stages *stages)
{
    const Recording *recording = stages->invocations->recording;
    Peak peak = {UNKNOWN, 0};
    for (size_t i = 0; i < recording->sample_count; i++)
        raise_peak(&peak, recording->samples[i].memory_bytes, recording->samples[i].time_ns);
    if (peak.bytes == UNKNOWN) {
        g_autofree int32_t *one_row = g_new0(int32_t, stages->count);
        g_autofree Peak *sampled = sampled_peaks(stages, one_row, 1);
        peak = sampled->bytes > 0 ? *sampled : peak;
    }
    for (size_t i = 0; i < stages->invocations->count; i++) {
        const Invocation *invocation = &stages->invocations->items[i];
        raise_peak(&peak, invocation->usage.peak_rss_bytes,
                   (invocation->start_ns + invocation->replaced_ns) / 2);
    }
    stages->peak_memory_bytes = peak.bytes;
    stages->peak_memory_time_ns = peak.time_ns;
}

static int64_t kernel_cpu_ns(const Recording *recording)
{
    int64_t cpu_ns = recording->run.reaped_cpu_ns;
    for (size_t i = 0; recording->run.cgroup != nullptr && i < recording->sample_count; i++)
        cpu_ns = MAX(cpu_ns, recording->samples[i].cpu_ns);
    return cpu_ns;
}

static int64_t shortfall(int64_t counted, int64_t attributed)
{
    return counted == UNKNOWN && attributed == UNKNOWN ? UNKNOWN
                                                       : MAX(counted - MAX(attributed, 0), 0);
}

static Usage sum_usage(const Stage *stages, size_t count)
{
    Usage total = USAGE_UNKNOWN;
    for (size_t i = 0; i < count; i++)
        usage_fold(&total, &stages[i].usage);
    return total;
}

Usage totals_unattributed(const Recording *step, const Stage *stages, size_t count)
{
    const Run *run = &step->run;
    Usage attributed = sum_usage(stages, count), usage = usage_none_of(&attributed);
    usage.cpu_ns = shortfall(kernel_cpu_ns(step), attributed.cpu_ns);
    usage.read_bytes = shortfall(run->reaped_read_bytes, attributed.read_bytes);
    usage.write_bytes = shortfall(run->reaped_write_bytes, attributed.write_bytes);
    usage.major_faults = shortfall(run->reaped_major_faults, attributed.major_faults);
    usage.peak_rss_bytes = UNKNOWN;
    return usage;
}

void totals_find(Stages *stages)
{
    /* The invocation above the steps counts in the first stage, and has no time or use. */
    if (stages->invocations->recording->step_count > 0)
        stages->items[0].invocation_count++;
    stages->total = sum_usage(stages->items, stages->count);
    stages->unattributed_cpu_ns = stages->total.cpu_ns == UNKNOWN ? UNKNOWN : 0;
    g_autofree int32_t *itself = g_new(int32_t, stages->count);
    for (size_t i = 0; i < stages->count; i++) {
        itself[i] = (int32_t)i;
        if (stages->items[i].invocation_count == 0)
            stages->unattributed_cpu_ns += MAX(stages->items[i].usage.cpu_ns, 0);
    }
    find_build_peak(stages);
    totals_find_peaks(stages, itself, stages->items, stages->count);
}
