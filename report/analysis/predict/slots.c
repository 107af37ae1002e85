#include "report/analysis/predict/slots.h"

#include <math.h>

/* A number that filled the recorded cores was probably chosen to. */
static int32_t follow_cores(const Profile *profile, int32_t slots, double cpus)
{
    double recorded_cpus = host_cpus(&profile->recording->host);
    double cores = recorded_cpus - capacity_of_host(&profile->recording->host).twins;
    return slots >= floor(cores) && cpus > recorded_cpus ? MAX(slots, (int32_t)ceil(cpus)) : slots;
}

int32_t slots_on(const Profile *profile, const Pool *pool, double cpus)
{
    if (pool->source == SLOTS_BY_CORES && cpus != host_cpus(&profile->recording->host))
        return MAX(scheduler_slots_for_cores(pool->scheduler, cpus) - pool->spare_cores, 1);
    /* No -j at all says nothing of the cores, nor does the -j1 that a makefile hands down. */
    if (pool->source == SLOTS_SERIAL || pool->source == SLOTS_SCRIPT || pool->lost_jobserver ||
        (pool->slots == 1 && !pool_follows_main(profile->graph, pool)))
        return pool->slots;
    return follow_cores(profile, pool->slots, cpus);
}

bool pools_are_alike(const Graph *graph, const Pool *a, const Pool *b)
{
    if (a == nullptr || b == nullptr)
        return false;
    if (a->lost_jobserver || b->lost_jobserver)
        return a->lost_jobserver == b->lost_jobserver;
    const Invocation *x = &graph->invocations->items[a->invocation];
    const Invocation *y = &graph->invocations->items[b->invocation];
    return a->slots == b->slots && a->source == b->source && x->tool == y->tool &&
           pool_follows_main(graph, a) == pool_follows_main(graph, b) &&
           (a->source != SLOTS_SCRIPT || invocation_file(x) == invocation_file(y));
}

int32_t *slots_of_pools(const Profile *profile, const Machine *machine)
{
    const Graph *graph = profile->graph;
    int32_t *slots = g_new(int32_t, graph->pool_count + 1);
    for (size_t i = 0; i < graph->pool_count; i++) {
        const Pool *pool = &graph->pools[i];
        if (pools_are_alike(graph, pool, machine->raised.pool))
            slots[i] = machine->raised_slots;
        else if (pool_follows_main(graph, pool))
            slots[i] = machine->slots;
        else
            slots[i] = slots_on(profile, pool, machine->cpus);
    }
    return slots;
}

static int32_t cap_slots(const Profile *profile, const Machine *machine, Order order,
                         const Cap *cap)
{
    const Cap *raised = machine->raised.cap;
    if (raised != nullptr && raised->kind == cap->kind && raised->name == cap->name)
        return MAX(machine->raised_slots, cap->slots);
    /* A server may be able to serve more than it was seen to. */
    if (cap->kind == CAP_SERVER && order == ORDER_LOOSE)
        return SLOTS_UNLIMITED;
    bool is_bound_by_cores = cap->kind == CAP_LOAD || (cap->kind == CAP_SERVER &&
                                                       profile->verdicts->whole.bound == BOUND_CPU);
    return is_bound_by_cores ? follow_cores(profile, cap->slots, machine->cpus) : cap->slots;
}

int32_t *slots_of_caps(const Profile *profile, const Machine *machine, Order order)
{
    const Graph *graph = profile->graph;
    int32_t *slots = g_new(int32_t, graph->caps->len + 1);
    for (int32_t i = 0; i < (int32_t)graph->caps->len; i++)
        slots[i] = cap_slots(profile, machine, order, cap_at(graph, i));
    return slots;
}
