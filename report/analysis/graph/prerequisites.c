/* The order that makefiles state: the lines of each recipe, and the recipes that each needs. */
#include "report/analysis/graph/steps.h"

#include "report/analysis/graph/lines.h"

/* With so many lines that build, a recipe is a script of its own. */
constexpr int LEAST_SCRIPT_BUILDERS = 3;

RecipeLine *prerequisites_find_lines(const Invocations *invocations, const Scheduling *scheduling)
{
    const Recording *recording = invocations->recording;
    RecipeLine *lines = g_new(RecipeLine, invocations->count);
    g_autofree int32_t *builder_counts = g_new0(int32_t, invocations->count);
    g_autofree int32_t *previous = lines_find_previous(invocations);
    for (int32_t i = 0; i < (int32_t)invocations->count; i++)
        lines[i] =
            (RecipeLine){previous[i] != NONE ? previous[i] : i, previous[i] != NONE, .last = i};
    for (size_t i = 0; i < recording->prerequisite_count; i++) {
        const Prerequisite *row = &recording->prerequisites[i];
        int32_t later, earlier;
        if (row->kind == PREREQUISITE_NO_MORE &&
            prerequisite_pair(invocations, row, &later, &earlier))
            lines[later].is_declared = true;
    }
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        int32_t first = lines[i].first = lines[lines[i].first].first;
        builder_counts[first] += invocation_builds(&invocations->items[i]);
        lines[first].last = i;
        lines[first].has_jobs |=
            scheduling[i].holds_scheduler || builder_counts[first] >= LEAST_SCRIPT_BUILDERS;
    }
    for (int32_t i = 0; i < (int32_t)invocations->count; i++)
        lines[i].has_jobs &= lines[i].first != lines[i].last;
    return lines;
}

/* The job that its make gave a slot to, or NONE. */
static int32_t recipe_of(const Graph *graph, int32_t line)
{
    int32_t make = graph->job_of_invocation[graph->invocations->items[line].parent];
    int32_t job = graph->job_of_invocation[line], above = graph->jobs[job].parent;
    if (above == make)
        return job;
    return above != NONE && graph->jobs[above].parent == make ? above : NONE;
}

void prerequisites_add_edges(Graph *graph)
{
    const Recording *recording = graph->invocations->recording;
    for (size_t i = 0; i < recording->prerequisite_count; i++) {
        const Prerequisite *row = &recording->prerequisites[i];
        int32_t later, earlier;
        if (!prerequisite_pair(graph->invocations, row, &later, &earlier))
            continue;
        int32_t waiter = recipe_of(graph, later), awaited = recipe_of(graph, earlier);
        if (waiter == NONE || awaited == NONE)
            continue;
        Job *job = &graph->jobs[waiter];
        const Job *needed = &graph->jobs[awaited];
        if (row->kind == PREREQUISITE_NO_MORE) {
            job->inputs = INPUTS_DECLARED;
        } else if (awaited < waiter && needed->end_ns < job->end_ns) {
            graph_add_edge(graph, awaited,
                           (Edge){waiter, JOB_ENDED, EDGE_DECLARED, .order = ORDER_LOOSE});
            job->needs_builder |= needed->builds;
            job->inputs_made_ns = MAX(job->inputs_made_ns, needed->end_ns);
        }
    }
}
