/* Finds the drivers that run their children in slots. A driver's slots come from its command line,
 * from MAKEFLAGS, from a setting, or from how it behaved. */
#include "report/analysis/graph/steps.h"

#include <math.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/share.h"
#include "recording/model/words.h"
#include "report/analysis/graph/lines.h"
#include "toolchains/declared/job_settings.h"
#include "toolchains/declared/makefiles.h"

/* An unknown driver is a scheduler if it kept this many children running on average, */
constexpr double LEAST_MEAN_JOBS = 1.4;
/* and ran this many in each slot. */
constexpr int LEAST_JOBS_PER_SLOT = 2;
/* A script counts as a pool of one slot if its children hardly overlap, */
constexpr double MOST_SCRIPT_JOBS = 1.1;
/* if this many of them are more than a program's start and end, */
constexpr int LEAST_SCRIPT_STEPS = 3;
constexpr int64_t LEAST_STEP_NS = 10 * NS_PER_MS;
/* and if it lasts for enough of the build to matter. */
constexpr double LEAST_SCRIPT_SHARE = 0.05;

/* Of one invocation. */
typedef struct {
    int32_t count;
    int32_t step_count; /* of those that took LEAST_STEP_NS */
    int32_t builder_count;
    bool has_interface; /* one of them writes one */
    int32_t last;
    int32_t running;
    int32_t peak;
    double running_sum; /* over their starts, of how many ran then */
    int64_t from_ns;    /* the first start among them */
    int64_t until_ns;   /* the last end */
    double busy_ns;     /* the sum of their lives, held or not */
} Children;

typedef enum { SLOTS_NOT_USED, SLOTS_OWN, SLOTS_SHARED } SlotUse;

typedef struct {
    Graph *graph;
    const Children *children; /* by invocation */
    GHashTable *settings;     /* of JobLimit, by process: the number of a driver's slots, */
    GHashTable *overrides;    /* the most that it runs whatever that is, */
    GHashTable *loads;        /* and its limit on the load */
} PoolScan;

static Children *count_children(const Invocations *invocations)
{
    Children *all = g_new0(Children, invocations->count);
    g_auto(Heap) running = {};
    for (size_t rank = 0; rank < invocations->count; rank++) {
        int32_t i = invocations_launched(invocations, rank);
        const Invocation *child = &invocations->items[i];
        if (child->parent == NONE || child->is_background || child->is_module_compile)
            continue;
        Children *children = &all[child->parent];
        int64_t launch_ns = invocation_launch_ns(child);
        children->from_ns = children->count++ == 0 ? launch_ns : children->from_ns;
        children->until_ns = MAX(children->until_ns, child->end_ns);
        children->last = i;
        children->busy_ns += (double)(child->end_ns - launch_ns);
        children->step_count += invocation_wall_ns(child) >= LEAST_STEP_NS;
        children->builder_count += invocation_builds(child);
        children->has_interface |= child->side_output != nullptr;
        if (invocations->items[child->parent].role != ROLE_BUILD_TOOL)
            continue;
        while (heap_has_due(&running, (double)launch_ns))
            all[heap_pop(&running)].running--;
        heap_push(&running, (double)(child->end_ns - EXIT_LAG_NS), child->parent);
        children->running_sum += ++children->running;
        children->peak = MAX(children->peak, children->running);
    }
    return all;
}

static double mean_running(const Children *children)
{
    return children->busy_ns / (double)MAX(children->until_ns - children->from_ns, 1);
}

static void index_limits(PoolScan *scan)
{
    const Invocations *invocations = scan->graph->invocations;
    for (size_t i = invocations->recording->job_limit_count; i-- > 0;) {
        JobLimit *limit = &invocations->recording->job_limits[i];
        if (limit->pool != nullptr || limit->setting == nullptr || limit->slots <= 0)
            continue;
        GHashTable *table = g_str_equal(limit->setting, LOAD_SETTING)    ? scan->loads
                            : g_str_equal(limit->setting, SERIAL_TARGET) ? scan->overrides
                                                                         : scan->settings;
        g_hash_table_insert(table, GSIZE_TO_POINTER(limit->process), limit);
    }
}

static const JobLimit *limit_of(GHashTable *table, const Exec *driver)
{
    return g_hash_table_lookup(table, GSIZE_TO_POINTER(driver->process));
}

/* A shell's children overlap because of pipes and `&`, which no number of slots explains. */
static SlotUse observe_slots(const Invocation *driver, const Children *children, Pool *pool)
{
    double mean_jobs = mean_running(children);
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

static bool offers_jobserver(const Pool *outer)
{
    return outer != nullptr && outer->scheduler != nullptr && outer->scheduler->uses_jobserver;
}

static bool shares_slots(const Scheduler *scheduler, const Exec *flags, const Pool *outer)
{
    if (!offers_jobserver(outer))
        return false;
    if (flags->jobserver > 0)
        return flags->jobs == UNKNOWN || flags->jobs == outer->slots;
    /* One slot needs no jobserver, nor do unlimited ones. Another -j would bring one. */
    if (flags->jobs == 0)
        return outer->slots == SLOTS_UNLIMITED;
    return scheduler->default_slots == DEFAULT_SERIAL && flags->jobs <= 1 && outer->slots == 1;
}

/* A tool that sizes itself by the cores goes on without a jobserver that it cannot open, or that
 * its version does not know. Only how many jobs it ran shows whether it joined. */
static bool kept_own_slots(const Scheduler *scheduler, const Children *children, const Pool *outer,
                           double cpus)
{
    if (scheduler->default_slots != DEFAULT_CORES)
        return false;
    return children->peak > outer->slots ||
           (!scheduler->uses_jobserver &&
            children->peak == scheduler_slots_for_cores(scheduler, cpus));
}

/* Whether the pool's driver runs its children in slots, and in whose. For SLOTS_OWN it fills in the
 * rest of the pool. `outer` may be null. */
static SlotUse read_slots(const PoolScan *scan, char *const *argv, const Pool *outer, Pool *pool)
{
    const Invocations *invocations = scan->graph->invocations;
    const Children *children = &scan->children[pool->invocation];
    const Scheduler *scheduler = pool->scheduler;
    const Exec *exec = &invocations->recording->execs[invocations->items[pool->invocation].exec];
    double cpus = host_cpus(&invocations->recording->host);
    int32_t given = scheduler_slots_given(scheduler, argv);
    bool asks_for_cores = scheduler_asks_for_cores(scheduler, argv);
    bool is_serial = scheduler->default_slots == DEFAULT_SERIAL && !asks_for_cores;
    pool->slots = MAX(given, 0);
    if (given == 0 && (scheduler->uses_jobserver || scheduler->may_join_jobserver)) {
        const Exec *flags = makeflags_in_force(exec, first_exec_of(invocations, children->last));
        if ((scheduler->uses_jobserver || flags->jobserver > 0) &&
            shares_slots(scheduler, flags, outer) &&
            !kept_own_slots(scheduler, children, outer, cpus))
            return SLOTS_SHARED;
        if (is_serial)
            pool->slots = flags->jobs != UNKNOWN ? slots_from_count(flags->jobs) : 0;
        pool->lost_jobserver = is_serial && pool->slots <= 1 && offers_jobserver(outer) &&
                               outer->slots > 1 && children->count > 1;
    }
    const JobLimit *limit = limit_of(scan->settings, exec);
    if (limit != nullptr && !asks_for_cores && (given == 0 || given == limit->slots)) {
        pool->slots = slots_from_count(limit->slots);
        pool->setting = limit->setting;
        pool->setting_is_guess = given != 0;
    }
    if (pool->slots != 0)
        return SLOTS_OWN;
    if (scheduler->default_slots == DEFAULT_NO_SCHEDULER)
        return SLOTS_NOT_USED;
    pool->source = is_serial ? SLOTS_SERIAL : SLOTS_BY_CORES;
    pool->spare_cores = -given;
    pool->slots = is_serial ? 1 : MAX(scheduler_slots_for_cores(scheduler, cpus) + given, 1);
    return SLOTS_OWN;
}

/* The load is not recorded, so a limit on it is taken to admit as many jobs as usually ran. The
 * build alone cannot reach it with far fewer than its number. */
static int32_t read_cap(const PoolScan *scan, char *const *argv, const Pool *driver, int32_t slots)
{
    const Invocations *invocations = scan->graph->invocations;
    const Children *children = &scan->children[driver->invocation];
    const Exec *exec = &invocations->recording->execs[invocations->items[driver->invocation].exec];
    const JobLimit *limit = limit_of(scan->overrides, exec);
    if (limit != nullptr)
        return caps_add(scan->graph, (Cap){CAP_SETTING, slots_from_count(limit->slots),
                                           driver->invocation, limit->setting});
    limit = limit_of(scan->loads, exec);
    double load = scheduler_load_given(driver->scheduler, argv)
                      ?: limit != nullptr ? slots_from_count(limit->slots)
                                          : 0;
    int32_t admitted =
        (int32_t)fmax(round(children->running_sum / children->count), ceil(load) - 1);
    if (load == 0 || admitted > slots)
        return NONE;
    return caps_add(scan->graph,
                    (Cap){CAP_LOAD, MAX(admitted, 1), driver->invocation, LOAD_SETTING});
}

static void add_pool(Scheduling *scheduling, GArray *pools, const Pool *pool)
{
    scheduling->schedules = scheduling->holds_scheduler = true;
    scheduling->inner_pool = (int32_t)pools->len;
    g_array_append_vals(pools, pool, 1);
}

static const Scheduler *scheduler_of(const Invocation *driver)
{
    return driver->exec != NONE ? scheduler_named(driver->tool) : nullptr;
}

/* On entry, its inner_pool is that of its parent. */
static void read_driver(const PoolScan *scan, int32_t index, Scheduling *scheduling, GArray *pools)
{
    const Recording *recording = scan->graph->invocations->recording;
    const Invocation *driver = &scan->graph->invocations->items[index];
    Pool pool = {index, scheduler_of(driver), scheduling->inner_pool, .source = SLOTS_GIVEN};
    if (pool.scheduler == nullptr) {
        if (observe_slots(driver, &scan->children[index], &pool) == SLOTS_OWN)
            add_pool(scheduling, pools, &pool);
        return;
    }
    g_auto(Words) words = {};
    words_read(&words, recording, exec_arguments(&recording->execs[driver->exec]));
    const Pool *outer = pool.outer != NONE ? &g_array_index(pools, Pool, pool.outer) : nullptr;
    SlotUse use = read_slots(scan, words.argv, outer, &pool);
    if (use == SLOTS_NOT_USED)
        return;
    if (use == SLOTS_OWN)
        add_pool(scheduling, pools, &pool);
    scheduling->schedules = scheduling->holds_scheduler = true;
    scheduling->starts_each_line = pool.scheduler->starts_each_line;
    scheduling->cap =
        read_cap(scan, words.argv, &pool, g_array_index(pools, Pool, scheduling->inner_pool).slots);
}

static void mark_holders(const Invocations *invocations, Scheduling *all)
{
    for (size_t i = invocations->count; i-- > 0;) {
        if (all[i].holds_scheduler && invocations->items[i].parent != NONE)
            all[invocations->items[i].parent].holds_scheduler = true;
    }
}

/* Such a script stays one job with its compiler, whose interface lets other jobs start early. */
static bool wraps_compiler(const Invocation *script, const Children *children,
                           const Scheduling *all)
{
    return children->builder_count == 1 && children->has_interface && script->parent != NONE &&
           all[script->parent].schedules;
}

/* Where a scheduler lies beneath a script, it is that which runs jobs side by side. */
static void find_scripts(const PoolScan *scan, Scheduling *all, GArray *pools)
{
    const Invocations *invocations = scan->graph->invocations;
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *driver = &invocations->items[i];
        const Children *children = &scan->children[i];
        if (all[i].schedules)
            continue;
        int32_t outer = driver->parent != NONE ? all[driver->parent].inner_pool : NONE;
        all[i].inner_pool = outer;
        if (!all[i].holds_scheduler && !driver->is_enclosed && driver->role != ROLE_LIBTOOL &&
            children->step_count >= LEAST_SCRIPT_STEPS && !wraps_compiler(driver, children, all) &&
            mean_running(children) <= MOST_SCRIPT_JOBS &&
            share_of((int64_t)children->busy_ns, invocations->recording->run.wall_ns) >=
                LEAST_SCRIPT_SHARE)
            add_pool(&all[i], pools,
                     &(Pool){i, scheduler_of(driver), outer, 1, .source = SLOTS_SCRIPT});
    }
}

Scheduling *pools_find(Graph *graph)
{
    const Invocations *invocations = graph->invocations;
    g_autofree Children *children = count_children(invocations);
    g_autoptr(GHashTable) settings = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) overrides = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) loads = g_hash_table_new(nullptr, nullptr);
    PoolScan scan = {graph, children, settings, overrides, loads};
    index_limits(&scan);
    Scheduling *all = g_new(Scheduling, invocations->count);
    GArray *pools = g_array_new(false, false, sizeof(Pool));
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        int32_t parent = invocations->items[i].parent;
        all[i] = (Scheduling){parent != NONE ? all[parent].inner_pool : NONE, .cap = NONE};
        if (children[i].count > 0)
            read_driver(&scan, i, &all[i], pools);
    }
    mark_holders(invocations, all);
    find_scripts(&scan, all, pools);
    mark_holders(invocations, all);
    graph->pool_count = pools->len;
    graph->pools = (Pool *)g_array_free(pools, false);
    return all;
}
