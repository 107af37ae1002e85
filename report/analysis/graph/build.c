/* Groups invocations into jobs, and runs the steps that work out their order. */
#include "base/heap.h"
#include "base/side_task.h"
#include "report/analysis/graph/steps.h"

/* `busy_until_ns` is the latest end among the jobs that the parent has started so far. */
static int32_t add_job(Graph *graph, const Scheduling *scheduling, int32_t index, int32_t parent,
                       int64_t *busy_until_ns)
{
    const Invocation *invocation = &graph->invocations->items[index];
    Job job = {
        .invocation = index,
        .parent = parent,
        .pool = NONE,
        .inner_pool = scheduling[index].inner_pool,
        .cap = NONE,
        .lock = NONE,
        .first_edge = NONE,
        .schedules = scheduling[index].schedules,
        .end_ns = graph->invocations->recording->run.wall_ns,
        .inputs_made_ns = UNKNOWN,
    };
    if (parent != NONE) {
        Job *driver = &graph->jobs[parent];
        driver->child_count++;
        job.start_ns = invocation_launch_ns(invocation);
        job.held_ns = invocation_held_ns(invocation);
        job.end_ns = MIN(invocation->end_ns, driver->end_ns);
        job.is_background = invocation->is_background || invocation->end_ns > driver->end_ns;
        /* A script has one slot. What it runs beside the job in it, like `| tee`, takes none. */
        if (!invocation->is_background || driver->schedules || scheduling[index].holds_scheduler) {
            if (!invocation->is_server && (driver->schedules || job.start_ns >= *busy_until_ns))
                job.pool = driver->inner_pool;
            *busy_until_ns = MAX(*busy_until_ns, job.end_ns);
        }
    }
    graph->jobs[graph->job_count] = job;
    return (int32_t)graph->job_count++;
}

/* Its lines are its jobs, as a script's commands are. */
static int32_t add_recipe(Graph *graph, const Scheduling *scheduling, const RecipeLine *first,
                          int32_t parent, int64_t *busy_until_ns)
{
    int32_t index = add_job(graph, scheduling, first->first, parent, busy_until_ns);
    Job *recipe = &graph->jobs[index];
    recipe->inner_pool = graph->jobs[parent].inner_pool;
    recipe->schedules = recipe->is_background = false;
    int64_t last_end_ns = graph->invocations->items[first->last].end_ns;
    recipe->end_ns = CLAMP(last_end_ns, recipe->end_ns, graph->jobs[parent].end_ns);
    return index;
}

/* What a daemon starts after its job has ended is part of that job. The times are compared as
 * doubles, because order_by_end's heap does so. */
static bool is_late(const Invocation *invocation, const Job *driver)
{
    return (double)invocation_launch_ns(invocation) >= (double)driver->end_ns;
}

static void form_jobs(Graph *graph, const Scheduling *scheduling)
{
    size_t count = graph->invocations->count;
    g_autofree int32_t *previous_line = recipes_find(graph->invocations, scheduling);
    g_autofree RecipeLine *lines = prerequisites_find_lines(graph->invocations, scheduling);
    g_autofree int32_t *recipe_of = g_new0(int32_t, count); /* by first line */
    size_t most_jobs = count + graph->invocations->recording->prerequisite_count;
    g_autofree int64_t *busy_until_ns = g_new0(int64_t, most_jobs);
    int32_t *job_of = graph->job_of_invocation = g_new(int32_t, count);
    graph->jobs = g_new(Job, most_jobs);
    job_of[0] = add_job(graph, scheduling, 0, NONE, nullptr);
    for (size_t rank = 1; rank < count; rank++) {
        int32_t i = invocations_launched(graph->invocations, rank);
        const Invocation *invocation = &graph->invocations->items[i];
        int32_t starter = MAX(invocation->parent, 0), parent = job_of[starter];
        const Job *driver = &graph->jobs[parent];
        int32_t first = lines[i].first, line = lines[i].is_declared ? first : previous_line[i];
        if (driver->invocation != starter || !scheduling[starter].holds_scheduler ||
            is_late(invocation, driver) || invocation->is_module_compile) {
            job_of[i] = parent;
        } else if (lines[first].has_jobs) {
            int32_t recipe = recipe_of[first] =
                recipe_of[first]
                    ?: add_recipe(graph, scheduling, &lines[first], parent, &busy_until_ns[parent]);
            job_of[i] = is_late(invocation, &graph->jobs[recipe])
                            ? recipe
                            : add_job(graph, scheduling, i, recipe, &busy_until_ns[recipe]);
        } else if (line != NONE && line != i && !scheduling[line].holds_scheduler &&
                   !scheduling[i].holds_scheduler && !lines[lines[line].first].has_jobs &&
                   job_of[line] != parent) {
            job_of[i] = job_of[line];
            graph->jobs[job_of[i]].end_ns = MIN(invocation->end_ns, driver->end_ns);
            graph->jobs[job_of[i]].held_ns += invocation_held_ns(invocation);
        } else {
            job_of[i] = add_job(graph, scheduling, i, parent, &busy_until_ns[parent]);
        }
        graph->jobs[job_of[i]].builds |= invocation_builds(invocation);
        graph->jobs[job_of[i]].configures |= invocation->configures && invocation->encloses;
    }
    graph->jobs = g_renew(Job, graph->jobs, graph->job_count);
}

static void order_by_end(Graph *graph)
{
    g_auto(Heap) running = {};
    g_autofree int32_t *ended_counts = g_new0(int32_t, graph->job_count);
    int32_t *unused = graph->children = g_new(int32_t, graph->job_count);
    graph->by_end = g_new(int32_t, graph->job_count);
    for (size_t next = 0, ended = 0; ended < graph->job_count;) {
        if (next < graph->job_count &&
            !heap_has_due(&running, (double)graph->jobs[next].start_ns)) {
            graph->jobs[next].children = unused;
            unused += graph->jobs[next].child_count;
            heap_push(&running, (double)graph->jobs[next].end_ns, (int32_t)next);
            next++;
            continue;
        }
        int32_t index = graph->by_end[ended++] = heap_pop(&running);
        Job *job = &graph->jobs[index];
        if (job->parent == NONE)
            continue;
        Job *driver = &graph->jobs[job->parent];
        driver->children[ended_counts[job->parent]++] = index;
        driver->builds |= job->builds;
    }
}

static Graph *graph_new(const Invocations *invocations)
{
    Graph *graph = g_new0(Graph, 1);
    graph->invocations = invocations;
    graph->edges = g_array_new(false, false, sizeof(Edge));
    graph->caps = g_array_new(false, false, sizeof(Cap));
    graph->critical_path = g_array_new(false, false, sizeof(int32_t));
    return graph;
}

static void find_jobs(Graph *graph)
{
    g_autofree Scheduling *scheduling = pools_find(graph);
    form_jobs(graph, scheduling);
    order_by_end(graph);
    pools_choose_main(graph, scheduling);
    caps_assign(graph, scheduling);
    scripts_assign_caps(graph);
}

static void find_needs(void *data)
{
    Graph *graph = data;
    graph->needs = needs_find(graph->invocations);
}

Graph *graph_build_jobs(const Invocations *invocations)
{
    Graph *graph = graph_new(invocations);
    find_jobs(graph);
    return graph;
}

Graph *graph_build(const Invocations *invocations)
{
    Graph *graph = graph_new(invocations);
    SideTask *needs = side_task_start(find_needs, graph);
    find_jobs(graph);
    side_task_finish(needs);
    files_add_edges(graph);
    scripts_add_edges(graph);
    g_autofree Timing *timings = timing_measure(graph);
    caps_explain_waits(graph, timings);
    locks_find(graph);
    servers_find_caps(graph);
    waits_add_edges(graph, timings);
    critical_path_find(graph);
    return graph;
}

void graph_free(Graph *graph)
{
    g_clear_pointer(&graph->needs, needs_free);
    g_free(graph->jobs);
    g_free(graph->by_end);
    g_free(graph->children);
    g_array_unref(graph->edges);
    g_free(graph->job_of_invocation);
    g_free(graph->pools);
    g_array_unref(graph->caps);
    g_array_unref(graph->critical_path);
    g_free(graph);
}
