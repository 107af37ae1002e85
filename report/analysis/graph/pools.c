/* Finds the drivers that run their children in slots. A driver's slots come from its command line,
 * from MAKEFLAGS, or from how it behaved. */
#include "report/analysis/graph/steps.h"

#include <math.h>

#include "recording/model/words.h"

/* An unknown driver is a scheduler if it kept this many children running on average, */
constexpr double LEAST_MEAN_JOBS = 1.4;
/* and ran this many in each slot. */
constexpr int LEAST_JOBS_PER_SLOT = 2;

/* Of one invocation. */
typedef struct {
    int32_t count;
    int32_t last;
    int64_t from_ns;  /* the first start among them */
    int64_t until_ns; /* the last end */
    double busy_ns;   /* the sum of their wall times */
} Children;

typedef enum { SLOTS_NOT_USED, SLOTS_OWN, SLOTS_SHARED } SlotUse;

static Children *count_children(const Invocations *invocations)
{
    Children *all = g_new0(Children, invocations->count);
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *child = &invocations->items[i];
        if (child->parent == NONE || child->is_background)
            continue;
        Children *children = &all[child->parent];
        children->from_ns = children->count++ == 0 ? child->start_ns : children->from_ns;
        children->until_ns = MAX(children->until_ns, child->end_ns);
        children->last = (int32_t)i;
        children->busy_ns += (double)(child->end_ns - child->start_ns);
    }
    return all;
}

/* A shell's children overlap because of pipes and `&`, which no number of slots explains. */
static SlotUse observe_slots(const Invocation *driver, const Children *children, Pool *pool)
{
    double mean_jobs = children->busy_ns / (double)MAX(children->until_ns - children->from_ns, 1);
    if (mean_jobs < LEAST_MEAN_JOBS || children->count < LEAST_JOBS_PER_SLOT * ceil(mean_jobs) ||
        driver->role == ROLE_SHELL)
        return SLOTS_NOT_USED;
    pool->slots = (int32_t)ceil(mean_jobs);
    pool->source = SLOTS_OBSERVED;
    return SLOTS_OWN;
}

/* The MAKEFLAGS that a make handed down show what it really did: a makefile can add a -j, and an
 * inherited jobserver can turn out to be closed. */
static const Exec *makeflags_in_force(const Exec *own, const Exec *child)
{
    return child != nullptr && (child->jobs != UNKNOWN || child->jobserver > 0) ? child : own;
}

static bool shares_slots(const Scheduler *scheduler, const Exec *flags, const Pool *outer)
{
    if (outer == nullptr || outer->scheduler == nullptr || !outer->scheduler->uses_jobserver)
        return false;
    if (flags->jobserver > 0)
        return flags->jobs == UNKNOWN || flags->jobs == outer->slots;
    /* One slot needs no jobserver, nor do unlimited ones. Another -j would bring one. */
    if (flags->jobs == 0)
        return outer->slots == SLOTS_UNLIMITED;
    return scheduler->default_slots == DEFAULT_SERIAL && flags->jobs <= 1 && outer->slots == 1;
}

/* Whether the pool's driver runs its children in slots, and in whose. For SLOTS_OWN it fills in the
 * rest of the pool. `outer` may be null. */
static SlotUse read_slots(const Invocations *invocations, const Children *children,
                          const Pool *outer, Pool *pool)
{
    const Recording *recording = invocations->recording;
    const Invocation *driver = &invocations->items[pool->invocation];
    const Scheduler *scheduler = driver->exec != NONE ? scheduler_named(driver->tool) : nullptr;
    if (scheduler == nullptr)
        return observe_slots(driver, children, pool);

    const Exec *exec = &recording->execs[driver->exec];
    g_auto(Words) words = {};
    words_read(&words, recording, exec_arguments(exec));
    pool->scheduler = scheduler;
    pool->slots = scheduler_slots_given(scheduler, words.argv);
    bool is_serial = scheduler->default_slots == DEFAULT_SERIAL;
    if (pool->slots == 0 && scheduler->uses_jobserver) {
        const Exec *flags = makeflags_in_force(exec, first_exec_of(invocations, children->last));
        if (shares_slots(scheduler, flags, outer))
            return SLOTS_SHARED;
        pool->slots = flags->jobs != UNKNOWN ? slots_from_count(flags->jobs) : 0;
        pool->lost_jobserver = is_serial && pool->slots <= 1 && outer != nullptr &&
                               outer->slots > 1 && children->count > 1;
    }
    if (pool->slots != 0)
        return SLOTS_OWN;
    if (scheduler->default_slots == DEFAULT_NO_SCHEDULER)
        return SLOTS_NOT_USED;
    pool->source = is_serial ? SLOTS_SERIAL : SLOTS_BY_CORES;
    pool->slots = is_serial ? 1 : scheduler_slots_for_cores(scheduler, host_cpus(&recording->host));
    return SLOTS_OWN;
}

Scheduling *pools_find(Graph *graph)
{
    const Invocations *invocations = graph->invocations;
    g_autofree Children *children = count_children(invocations);
    Scheduling *all = g_new0(Scheduling, invocations->count);
    GArray *pools = g_array_new(false, false, sizeof(Pool));
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        int32_t parent = invocations->items[i].parent;
        int32_t outer = all[i].inner_pool = parent != NONE ? all[parent].inner_pool : NONE;
        if (children[i].count == 0)
            continue;
        Pool pool = {.invocation = i, .outer = outer, .source = SLOTS_GIVEN};
        SlotUse use =
            read_slots(invocations, &children[i],
                       outer != NONE ? &g_array_index(pools, Pool, outer) : nullptr, &pool);
        all[i].schedules = all[i].holds_scheduler = use != SLOTS_NOT_USED;
        all[i].starts_each_line = pool.scheduler != nullptr && pool.scheduler->starts_each_line;
        if (use == SLOTS_OWN) {
            all[i].inner_pool = (int32_t)pools->len;
            g_array_append_val(pools, pool);
        }
    }
    for (size_t i = invocations->count; i-- > 0;) {
        if (all[i].holds_scheduler && invocations->items[i].parent != NONE)
            all[invocations->items[i].parent].holds_scheduler = true;
    }
    graph->pool_count = pools->len;
    graph->pools = (Pool *)g_array_free(pools, false);
    return all;
}
