/* The verdict on one stretch of time. CPU time says exactly how much of its cores the build left
 * unused; the other counters only have to say why. */
#include <math.h>

#include "report/analysis/verdict/load.h"

const char *const BOUND_NAMES[BOUND_COUNT] = {"cpu",    "memory",     "disk",
                                              "serial", "contention", "waiting"};

/* A build is bound by what would gain most if relieved. A stall or a neighbour can be removed
 * altogether, while twice the CPU removes only half of the rest. So the two gain the same where a
 * third of the time is lost, and this weight makes their shares equal there. */
constexpr double LOSS_WEIGHT = 1.5;

void verdict_add(Verdict *total, const Verdict *part, double weight)
{
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        total->shares[bound] += part->shares[bound] * weight;
}

Bound verdict_largest(const Verdict *verdict)
{
    Bound largest = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (verdict->shares[bound] > verdict->shares[largest])
            largest = bound;
    }
    return largest;
}

void verdict_settle(Verdict *verdict)
{
    double sum = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        /* Rounding can leave a share just under zero. */
        verdict->shares[bound] = fmax(verdict->shares[bound], 0);
        sum += verdict->shares[bound];
    }
    if (!(sum > 0)) {
        *verdict = (Verdict){BOUND_SERIAL, {[BOUND_SERIAL] = 1}};
        return;
    }
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        verdict->shares[bound] /= sum;
    verdict->bound = verdict_largest(verdict);
}

/* 0 for one busy core of several, rising to 1 for all of them. */
static double saturation(double cores, double allowed)
{
    return allowed > 1 ? CLAMP((cores - 1) / (allowed - 1), 0, 1) : 1;
}

/* Reclaim and compressed swap run on the build's cores, where they look like work. */
static void raise_memory_share(Verdict *verdict, double share)
{
    double *memory = &verdict->shares[BOUND_MEMORY], old = *memory;
    if (share <= old)
        return;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        verdict->shares[bound] *= (1 - share) / (1 - old);
    *memory = share;
}

void load_judge(const Load *load, Slice *slice)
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
    double lost_to_stalls = partly_stalled * time_per_core;
    double lost_to_neighbours = fmin(queued, load->others) * time_per_core;
    double lost_to_steal = stolen * time_per_core;

    double lost = lost_to_stalls + lost_to_neighbours + lost_to_steal;
    double weight = lost > 0 ? fmin(LOSS_WEIGHT, active / lost) : 0;
    double stalled = wholly_stalled + lost_to_stalls * weight;
    double working = fmax(active - lost * weight, 0);
    double saturated = active > 0 ? saturation(wanted / active, load->allowed) : 0;
    slice->verdict = (Verdict){.shares = {
                                   [BOUND_CPU] = working * saturated,
                                   [BOUND_SERIAL] = working * (1 - saturated),
                                   [BOUND_MEMORY] = stalled * load->paging_share,
                                   [BOUND_DISK] = stalled * (1 - load->paging_share),
                                   [BOUND_CONTENTION] = (lost - lost_to_stalls) * weight,
                                   [BOUND_WAITING] = 1 - active - wholly_stalled,
                               }};
    raise_memory_share(&slice->verdict, fmin(load->reclaiming_share * LOSS_WEIGHT, 1));
    verdict_settle(&slice->verdict);

    double duration_ns = (double)(slice->end_ns - slice->start_ns);
    double stall_ns = (wholly_stalled + lost_to_stalls) * duration_ns;
    /* Pressure also counts the time that a reclaiming process queues for a core. */
    double reclaiming = load->reclaiming_share * (1 - lost_to_neighbours - lost_to_steal);
    double memory_ns = fmax(stall_ns * load->paging_share, reclaiming * duration_ns);
    slice->lost = (Losses){
        .memory_ns = llround(memory_ns),
        .disk_ns = llround(fmax(stall_ns - memory_ns, 0)),
        .neighbours_ns = llround(lost_to_neighbours * duration_ns),
        .steal_ns = llround(lost_to_steal * duration_ns),
    };
}

Verdict verdict_between(const Host *host, const Sample *before, const Sample *after)
{
    Load load = load_between(host, before, after);
    Slice slice = {.start_ns = before->time_ns, .end_ns = after->time_ns};
    load_judge(&load, &slice);
    return slice.verdict;
}
