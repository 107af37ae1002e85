/* CPU time says exactly how much of its cores the build left unused; the other counters only have
 * to say why. */
#include "report/analysis/verdict/timeline.h"

#include <math.h>

#include "base/clock.h"
#include "report/analysis/verdict/history.h"
#include "report/analysis/verdict/load.h"

/* A stall, a neighbour or a sleep can be removed altogether, but twice the cores only halve the
 * time in which all were busy. */
constexpr double CPU_GAIN = 0.5;
/* The host counts in 10 ms ticks, so a shorter slice than this is judged with those around it. */
constexpr int64_t SHORTEST_JUDGED_NS = 80 * NS_PER_MS;
/* Bounds the work on a recording whose samples are absurdly close. */
constexpr int MOST_SLICES_AROUND = 16;

/* A stretch of time, divided by what became of it. The shares sum to 1. */
typedef struct {
    double saturated; /* at work, wanting every core */
    double serial;    /* at work, wanting one */
    double asleep;
    double stalled; /* this and the rest were lost */
    double neighbours;
    double steal;
    double recorder;
} Division;

static double most_work(const Load *load)
{
    return capacity_work(&load->capacity, load->allowed);
}

static Division divide_time(const Load *load)
{
    double used = fmin(load->used, load->allowed);
    double stolen = fmin(load->stolen, load->allowed - used);
    double queued = fmin(load->queued, load->allowed - used - stolen);
    double runnable = used + stolen + queued;

    /* For part of the time nothing was runnable: that part is stalled, or else asleep. */
    double active = fmin(runnable / fmin(load->allowed, 1), 1);
    double wholly_stalled = fmin(1 - active, load->stalled);

    /* In the rest, the build would have used `wanted` cores if nothing had hindered it. */
    double partly_stalled =
        CLAMP(load->stalled - wholly_stalled, 0, fmax(load->allowed * active - runnable, 0));
    double wanted = runnable + partly_stalled;
    double time_per_core = wanted > 0 ? active / wanted : 0;
    double behind_others = fmin(queued, load->others);
    double behind_recorder = fmin(queued - behind_others, load->recorder);
    double working = (used + queued - behind_others) * time_per_core;

    /* 0 for the work of one core of several, rising to 1 for that of all. */
    double at_once = capacity_work(&load->capacity, active > 0 ? wanted / active : 0);
    double saturation =
        most_work(load) > 1 ? CLAMP((at_once - 1) / (most_work(load) - 1), 0, 1) : 1;
    /* Where cores are idle, the time is serial whoever is at work. */
    double recorder = behind_recorder * time_per_core * saturation;
    return (Division){
        .saturated = working * saturation - recorder,
        .serial = working * (1 - saturation),
        .asleep = 1 - active - wholly_stalled,
        .stalled = wholly_stalled + partly_stalled * time_per_core,
        .neighbours = behind_others * time_per_core,
        .steal = stolen * time_per_core,
        .recorder = recorder,
    };
}

static Verdict judge(const Load *load, double duration_ns, Losses *lost)
{
    Division time = divide_time(load);
    double contention = time.neighbours + time.steal;
    /* Pressure also counts the time that a reclaiming process queues for a core. */
    double memory =
        fmax(time.stalled * load->paging_share, load->reclaiming_share * (1 - contention));
    double disk = fmax(time.stalled - memory, 0);
    /* Reclaim and compressed swap run on the build's cores, where they look like work. */
    double rest = time.saturated + time.serial + time.asleep + time.recorder;
    double kept = memory > time.stalled && rest > 0 ? 1 - (memory - time.stalled) / rest : 1;

    *lost =
        (Losses){llround(memory * duration_ns),     0,
                 llround(disk * duration_ns),       llround(time.neighbours * duration_ns),
                 llround(time.steal * duration_ns), llround(time.recorder * kept * duration_ns)};
    Verdict verdict = {.shares = {
                           [BOUND_CPU] = time.saturated * kept,
                           [BOUND_MEMORY] = memory,
                           [BOUND_DISK] = disk,
                           [BOUND_SERIAL] = time.serial * kept,
                           [BOUND_CONTENTION] = contention + time.recorder * kept,
                           [BOUND_WAITING] = time.asleep * kept,
                       }};
    memcpy(verdict.gains, verdict.shares, sizeof verdict.gains);
    verdict.gains[BOUND_CPU] *= CPU_GAIN;
    verdict.gains[BOUND_SERIAL] = serial_gain(verdict.shares[BOUND_SERIAL], most_work(load));
    /* buildstat's own cost is nothing that the build's owner has to relieve. */
    verdict.gains[BOUND_CONTENTION] = contention;
    verdict_normalise(&verdict);
    return verdict;
}

Verdict verdict_between(const Host *host, const Sample *before, const Sample *after)
{
    Load load = load_between(host, before, after);
    return judge(&load, 0, &(Losses){});
}

static Load load_around(const Host *host, const GArray *history, size_t slice)
{
    const Sample *samples = (const Sample *)history->data;
    const Sample *before = &samples[slice], *after = before + 1;
    for (int i = 0; i < MOST_SLICES_AROUND && after->time_ns - before->time_ns < SHORTEST_JUDGED_NS;
         i++) {
        before = MAX(before, samples + 1) - 1;
        after = MIN(after + 1, samples + history->len - 1);
    }
    return load_between(host, before, after);
}

static Slice slice_between(const Sample *before, const Sample *after, int64_t offset_ns)
{
    return (Slice){
        .start_ns = offset_ns + before->time_ns,
        .end_ns = offset_ns + after->time_ns,
        .cpu_ns = MAX(counter_growth(sample_cpu_ns(before), sample_cpu_ns(after)), 0),
        .memory_bytes = after->memory_bytes,
        .read_bytes = counter_growth(before->read_bytes, after->read_bytes),
        .write_bytes = counter_growth(before->write_bytes, after->write_bytes),
        .major_faults = counter_growth(before->major_faults, after->major_faults),
        .refaults = counter_growth(before->refaults, after->refaults),
        .oom_kills = counter_growth(before->oom_kills, after->oom_kills),
    };
}

/* A step is judged by its own samples, against its own host. */
static void add_step(Timeline *whole, const Step *step)
{
    g_autoptr(GArray) history = history_new(step->recording);
    g_autofree double *thrashed_ns = history_spread(history, step->recording, thrashing_ns);
    whole->slices = g_renew(Slice, whole->slices, whole->count + history->len - 1);
    for (size_t i = 0; i + 1 < history->len; i++) {
        Slice *slice = &whole->slices[whole->count++];
        const Sample *before = &g_array_index(history, Sample, i);
        *slice = slice_between(before, before + 1, step->start_ns);
        Load load = load_around(&step->recording->host, history, i);
        double thrashing = thrashed_ns[i] / fmax(slice_ns(slice), 1) / fmax(load.used, 1);
        if (load.paging_share > 0)
            load.reclaiming_share = CLAMP(thrashing, load.reclaiming_share, 1);
        slice->verdict = judge(&load, slice_ns(slice), &slice->lost);
        slice->others_cores = fmin(load.others, load.allowed);

        whole->steal_in_cpu_ns += llround(load.steal_in_cpu * (double)slice->cpu_ns);
        whole->lost.memory_ns += slice->lost.memory_ns;
        whole->lost.disk_ns += slice->lost.disk_ns;
        whole->lost.neighbours_ns += slice->lost.neighbours_ns;
        whole->lost.steal_ns += slice->lost.steal_ns;
        whole->lost.recorder_ns += slice->lost.recorder_ns;
    }
}

Timeline timeline_judge(const Recording *recording)
{
    Timeline timeline = {};
    for (size_t i = 0; i < recording_step_count(recording); i++) {
        Step step = recording_step(recording, i);
        add_step(&timeline, &step);
    }
    return timeline;
}
