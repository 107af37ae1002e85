/* Cuts the build into slices at its samples, and judges each. */
#include <math.h>

#include "base/clock.h"
#include "report/analysis/verdict/history.h"
#include "report/analysis/verdict/load.h"
#include "report/analysis/verdict/oom.h"
#include "report/analysis/verdict/passes.h"
#include "report/analysis/verdict/thrashing.h"

/* A short slice is judged with those around it. The host counts in 10 ms ticks; and a quota's
 * periods of 100 ms, like a tally of processes, make the use of CPU come in bursts. */
constexpr int64_t SHORTEST_JUDGED_NS = 80 * NS_PER_MS;
constexpr int64_t SHORTEST_BURSTY_NS = 450 * NS_PER_MS;
enum { MOST_SLICES_AROUND = 16 };

static Load load_around(const Recording *recording, const GArray *history, size_t slice)
{
    const Sample *samples = (const Sample *)history->data;
    const Sample *before = &samples[slice], *after = before + 1;
    bool bursty = after->throttled_periods > 0 ||
                  (after->cpu_ns == UNKNOWN && after->running_threads != UNKNOWN);
    int64_t shortest_ns = bursty ? SHORTEST_BURSTY_NS : SHORTEST_JUDGED_NS;
    for (int i = 0; i < MOST_SLICES_AROUND && after->time_ns - before->time_ns < shortest_ns; i++) {
        before = MAX(before, samples + 1) - 1;
        after = MIN(after + 1, samples + history->len - 1);
    }
    return load_between(&recording->host, before, after);
}

static Slice slice_between(const Sample *before, const Sample *after)
{
    return (Slice){
        .start_ns = before->time_ns,
        .end_ns = after->time_ns,
        .cpu_ns = MAX(counter_growth(sample_cpu_ns(before), sample_cpu_ns(after)), 0),
        .memory_bytes = after->memory_bytes,
        .read_bytes = counter_growth(before->read_bytes, after->read_bytes),
        .write_bytes = counter_growth(before->write_bytes, after->write_bytes),
        .major_faults = counter_growth(before->major_faults, after->major_faults),
        .refaults = counter_growth(before->refaults, after->refaults),
        .oom_kills = counter_growth(before->oom_kills, after->oom_kills),
        .others_cpu_ns = UNKNOWN,
    };
}

static void cut_step(const Recording *recording, Timeline *timeline)
{
    g_autoptr(GArray) history = history_new(recording);
    timeline->count = history->len - 1;
    timeline->slices = g_new(Slice, timeline->count);
    const Sample *samples = (const Sample *)history->data;
    for (size_t i = 0; i < timeline->count; i++)
        timeline->slices[i] = slice_between(&samples[i], &samples[i + 1]);
    g_autofree double *thrashing = thrashing_cores(recording, timeline);
    for (size_t i = 0; i < timeline->count; i++) {
        const Sample *after = &samples[i + 1];
        Slice *slice = &timeline->slices[i];
        Load load = load_around(recording, history, i);
        if (load.paging_share > 0)
            load.reclaiming_share =
                CLAMP(thrashing[i] / fmax(load.used, 1), load.reclaiming_share, 1);
        load_judge(&load, slice);
        timeline->steal_in_cpu_ns += llround(load.steal_in_cpu * (double)slice->cpu_ns);
        if (after->cores_busy_ns != UNKNOWN)
            slice->others_cpu_ns = llround(fmin(load.others, load.allowed) *
                                           (double)(slice->end_ns - slice->start_ns));
    }
}

/* Each step is judged by its own samples, against its own host. */
static void cut_timeline(const Recording *recording, Timeline *timeline)
{
    for (size_t i = 0; i < recording_step_count(recording); i++) {
        Step step = recording_step(recording, i);
        Timeline own = {};
        cut_step(step.recording, &own);
        timeline->steal_in_cpu_ns += own.steal_in_cpu_ns;
        timeline->slices = g_renew(Slice, timeline->slices, timeline->count + own.count);
        for (Slice *slice = own.slices; slice < own.slices + own.count; slice++) {
            slice->start_ns += step.start_ns;
            slice->end_ns += step.start_ns;
            timeline->slices[timeline->count++] = *slice;
        }
        timeline_clear(&own);
    }
}

const Verdict OUT_OF_MEMORY = {BOUND_MEMORY, {[BOUND_MEMORY] = 1}};

const Slice *timeline_at(const Timeline *timeline, int64_t time_ns)
{
    size_t low = 0, high = timeline->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (timeline->slices[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return &timeline->slices[low];
}

void losses_add(Losses *total, const Losses *part)
{
    total->memory_ns += part->memory_ns;
    total->disk_ns += part->disk_ns;
    total->neighbours_ns += part->neighbours_ns;
    total->steal_ns += part->steal_ns;
}

void verdict_analyse(Profile *profile)
{
    Timeline *timeline = &profile->verdicts->timeline;
    cut_timeline(profile->recording, timeline);
    oom_charge(profile);
    for (const Slice *slice = timeline->slices; slice < timeline->slices + timeline->count;
         slice++) {
        verdict_add(&profile->verdicts->whole, &slice->verdict,
                    (double)(slice->end_ns - slice->start_ns));
        losses_add(&timeline->lost, &slice->lost);
    }
    verdict_settle(&profile->verdicts->whole);
    if (died_of_oom(profile))
        profile->verdicts->whole = OUT_OF_MEMORY;
    verdict_judge_stages(profile);
    if (died_of_oom(profile))
        oom_blame_stages(profile);
    verdict_doubt(profile);
}

void timeline_clear(Timeline *timeline)
{
    g_free(timeline->slices);
    g_free(timeline->serial_ns);
    g_free(timeline->waiting_ns);
}
