/* Groups the invocations into jobs and pools, then has their order worked out. */
#include "base/clock.h"
#include "base/heap.h"
#include "report/analysis/graph/passes.h"

/* Long enough for the end of a pipeline to drain. */
constexpr int64_t COMPANION_GAP_NS = 500 * NS_PER_MS;

/* What is known of each invocation before there are jobs. */
typedef struct {
    bool *schedules;
    bool *holds_scheduler; /* it is one, or has one beneath it */
    int32_t *inner_pool;   /* the pool that its children run in */
} Drivers;

static void drivers_clear(Drivers *drivers)
{
    g_free(drivers->schedules);
    g_free(drivers->holds_scheduler);
    g_free(drivers->inner_pool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Drivers, drivers_clear)

static Children *count_children(const Profile *profile)
{
    Children *all = g_new0(Children, profile->invocations->count);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *child = &profile->invocations->items[i];
        if (child->parent == NONE)
            continue;
        Children *children = &all[child->parent];
        children->from_ns = children->count++ == 0 ? child->start_ns : children->from_ns;
        children->until_ns = MAX(children->until_ns, child->end_ns);
        children->last = (int32_t)i;
        children->busy_ns += (double)(child->end_ns - child->start_ns);
    }
    return all;
}

static Drivers find_pools(Graph *graph, const Profile *profile)
{
    size_t count = profile->invocations->count;
    g_autofree Children *children = count_children(profile);
    Drivers drivers = {g_new0(bool, count), g_new0(bool, count), g_new(int32_t, count)};
    GArray *pools = g_array_new(false, false, sizeof(Pool));
    for (size_t i = 0; i < count; i++) {
        int32_t parent = profile->invocations->items[i].parent;
        int32_t outer = parent != NONE ? drivers.inner_pool[parent] : NONE;
        drivers.inner_pool[i] = outer;
        if (children[i].count == 0)
            continue;
        Pool pool;
        SlotUse use =
            slots_read(profile, (int32_t)i, &children[i],
                       outer != NONE ? &g_array_index(pools, Pool, outer) : nullptr, &pool);
        drivers.schedules[i] = drivers.holds_scheduler[i] = use != SLOTS_NOT_USED;
        if (use == SLOTS_OWN) {
            pool.outer = outer;
            drivers.inner_pool[i] = (int32_t)pools->len;
            g_array_append_val(pools, pool);
        }
    }
    for (size_t i = count; i-- > 0;) {
        if (drivers.holds_scheduler[i] && profile->invocations->items[i].parent != NONE)
            drivers.holds_scheduler[profile->invocations->items[i].parent] = true;
    }
    graph->pool_count = pools->len;
    graph->pools = (Pool *)g_array_free(pools, false);
    return drivers;
}

/* `busy_until_ns` is the latest end among the jobs that the parent has started so far. */
static int32_t add_job(Graph *graph, const Profile *profile, const Drivers *drivers, int32_t index,
                       int32_t parent, int64_t *busy_until_ns)
{
    const Invocation *invocation = &profile->invocations->items[index];
    Job job = {
        .invocation = index,
        .parent = parent,
        .pool = NONE,
        .inner_pool = drivers->inner_pool[index],
        .schedules = drivers->schedules[index],
        .end_ns = profile->recording->run.wall_ns,
    };
    if (parent != NONE) {
        Job *driver = &graph->jobs[parent];
        driver->child_count++;
        job.start_ns = invocation->start_ns;
        job.end_ns = MIN(invocation->end_ns, driver->end_ns);
        job.accompanies = invocation->end_ns > driver->end_ns;
        /* A script has one slot. What it runs beside the job in it, like `| tee`, takes none. */
        if (driver->schedules || job.start_ns >= *busy_until_ns)
            job.pool = driver->inner_pool;
        *busy_until_ns = MAX(*busy_until_ns, job.end_ns);
    }
    graph->jobs[graph->job_count] = job;
    return (int32_t)graph->job_count++;
}

static void form_jobs(Graph *graph, const Profile *profile, const Drivers *drivers)
{
    size_t count = profile->invocations->count;
    g_autofree int32_t *previous_line = recipes_find(profile, drivers->schedules);
    g_autofree int64_t *busy_until_ns = g_new0(int64_t, count);
    int32_t *job_of = graph->job_of_invocation = g_new(int32_t, count);
    graph->jobs = g_new(Job, count);
    job_of[0] = add_job(graph, profile, drivers, 0, NONE, nullptr);
    for (int32_t i = 1; i < (int32_t)count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        int32_t starter = MAX(invocation->parent, 0), parent = job_of[starter];
        const Job *driver = &graph->jobs[parent];
        int32_t line = previous_line[i];
        /* What a daemon starts later counts as the job's own. Doubles, as order_by_end sees it. */
        bool late = (double)invocation->start_ns >= (double)driver->end_ns;
        if (driver->invocation != starter || !drivers->holds_scheduler[starter] || late) {
            job_of[i] = parent;
        } else if (line != NONE && !drivers->holds_scheduler[line] &&
                   !drivers->holds_scheduler[i] && job_of[line] != parent) {
            job_of[i] = job_of[line];
            graph->jobs[job_of[i]].end_ns = MIN(invocation->end_ns, driver->end_ns);
        } else {
            job_of[i] = add_job(graph, profile, drivers, i, parent, &busy_until_ns[parent]);
        }
        graph->jobs[job_of[i]].builds |= invocation_builds(invocation);
    }
    graph->jobs = g_renew(Job, graph->jobs, graph->job_count);
}

static void order_by_end(Graph *graph)
{
    g_auto(Heap) running = {};
    g_autofree int32_t *last_ended = g_new(int32_t, graph->job_count);
    graph->by_end = g_new(int32_t, graph->job_count);
    for (size_t next = 0, ended = 0; ended < graph->job_count;) {
        if (next < graph->job_count &&
            !heap_has_due(&running, (double)graph->jobs[next].start_ns)) {
            last_ended[next] = NONE;
            heap_push(&running, (double)graph->jobs[next].end_ns, (int32_t)next);
            next++;
            continue;
        }
        int32_t index = graph->by_end[ended++] = heap_pop(&running);
        Job *job = &graph->jobs[index];
        job->ended_before = NONE;
        if (job->parent != NONE) {
            job->ended_before = last_ended[job->parent];
            last_ended[job->parent] = index;
            graph->jobs[job->parent].builds |= job->builds;
        }
    }
}

/* A script's job that ends just after a scheduler that ran beside it was reading its output. */
static void mark_companions(Graph *graph)
{
    for (size_t i = 0; i < graph->job_count; i++) {
        Job *job = &graph->jobs[graph->by_end[i]];
        if (job->ended_before == NONE || graph->jobs[job->parent].schedules)
            continue;
        Job *before = &graph->jobs[job->ended_before];
        if (before->end_ns <= job->start_ns || job->end_ns - before->end_ns > COMPANION_GAP_NS)
            continue;
        job->accompanies |= before->child_count > 0 || before->accompanies;
        before->accompanies |= job->child_count > 0; /* both ends can show in either order */
    }
}

/* A pool weighs what its jobs took in CPU time and in wall time, since some jobs only sleep. */
static void choose_main_pool(Graph *graph, const Profile *profile, const Drivers *drivers)
{
    g_autofree double *weights = g_new0(double, graph->pool_count + 1);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (drivers->inner_pool[i] != NONE)
            graph->pools[drivers->inner_pool[i]].cpu_ns +=
                MAX(profile->invocations->items[i].usage.cpu_ns, 0);
    }
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->pool != NONE && job->child_count == 0) {
            graph->pools[job->pool].job_count++;
            weights[job->pool] += (double)(job->end_ns - job->start_ns);
        }
    }
    graph->main_pool = NONE;
    for (int32_t i = 0; i < (int32_t)graph->pool_count; i++) {
        /* The -j that a user sets is that of the make whose jobserver was lost. */
        const Pool *pool = &graph->pools[i];
        int32_t owner = pool->lost_jobserver ? pool->outer : i;
        double weight = weights[i] + (double)pool->cpu_ns;
        weights[owner] = owner == i ? weight : weights[owner] + weight;
        if (graph->main_pool == NONE || weights[owner] > weights[graph->main_pool])
            graph->main_pool = owner;
    }
}

void jobs_form(Profile *profile)
{
    Graph *graph = profile->graph = g_new0(Graph, 1);
    graph->critical_path = g_array_new(false, false, sizeof(int32_t));
    g_auto(Drivers) drivers = find_pools(graph, profile);
    form_jobs(graph, profile, &drivers);
    order_by_end(graph);
    mark_companions(graph);
    choose_main_pool(graph, profile, &drivers);
}

void jobs_analyse(Profile *profile)
{
    jobs_form(profile);
    Graph *graph = profile->graph;
    jobs_link_files(graph, profile);
    jobs_infer_order(graph, profile);
    critical_path_find(graph, profile, profile->graph->critical_path);
}

void graph_free(Graph *graph)
{
    if (graph == nullptr)
        return;
    g_free(graph->jobs);
    g_free(graph->by_end);
    g_free(graph->needs);
    g_free(graph->job_of_invocation);
    g_free(graph->pools);
    g_array_unref(graph->critical_path);
    g_free(graph);
}
