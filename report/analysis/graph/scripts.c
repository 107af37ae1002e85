/* A script starts its steps one by one, whether or not they need each other. This finds how far
 * they could move. One that runs build tools has no pool of its own, so a cap keeps them in turn.
 */
#include "report/analysis/graph/steps.h"

#include "base/clock.h"

/* A shorter step of a script is like mkdir or echo: it stands between compiles, and orders none. */
constexpr int64_t LEAST_BARRIER_NS = 20 * NS_PER_MS;
/* A tool that a script runs this often is taken to be in a loop. */
constexpr int LEAST_LOOP_ROUNDS = 3;

/* A build tool may change directory, so it is its jobs that show where it works. */
static const char *working_directory(const Graph *graph, const Job *job)
{
    for (int level = 0; job->child_count > 0 && level < MOST_CLIMBED_LEVELS; level++)
        job = job_last_child(graph, job);
    return invocation_directory(graph->invocations, job_invocation(graph, job));
}

/* Two builds in one folder may share anything. `folders` has those of the steps before it. */
static bool builds_apart(const Graph *graph, const Job *step, GHashTable *folders)
{
    return step->builds && (step->child_count == 0 ||
                            g_hash_table_add(folders, (char *)working_directory(graph, step)));
}

static void cap_steps(Graph *graph, const Job *script)
{
    g_autoptr(GHashTable) folders = g_hash_table_new(g_str_hash, g_str_equal);
    int32_t builders = 0;
    int64_t busy_until_ns = 0;
    const char *tool = nullptr;
    for (int32_t rank = 0; rank < script->child_count; rank++) {
        const Job *step = &graph->jobs[script->children[rank]];
        if (step->start_ns < busy_until_ns)
            return;
        busy_until_ns = step->end_ns;
        if (builds_apart(graph, step, folders) && step->child_count == 0) {
            builders++;
            tool = job_invocation(graph, step)->tool;
        }
    }
    bool runs_builds = g_hash_table_size(folders) > 1;
    if (!runs_builds && builders < LEAST_LOOP_ROUNDS)
        return;
    /* A recipe of several lines has no invocation but its first. */
    bool is_recipe = graph->jobs[script->children[0]].invocation == script->invocation;
    int32_t owner = is_recipe ? job_invocation(graph, script)->parent : script->invocation;
    int32_t cap = caps_add(graph, (Cap){CAP_SCRIPT, 1, owner, runs_builds ? nullptr : tool});
    for (int32_t rank = 0; rank < script->child_count; rank++)
        graph->jobs[script->children[rank]].cap = cap;
}

void scripts_assign_caps(Graph *graph)
{
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (!job->schedules && job->child_count > 1 && !job_invocation(graph, job)->is_enclosed)
            cap_steps(graph, job);
    }
}

static void *tool_of(const Graph *graph, int32_t job)
{
    return (void *)job_invocation(graph, &graph->jobs[job])->tool;
}

/* The runs of each of a script's tools. */
static GHashTable *count_runs(const Graph *graph, const Job *script)
{
    GHashTable *runs = g_hash_table_new(nullptr, nullptr);
    for (int32_t rank = 0; rank < script->child_count; rank++) {
        void *tool = tool_of(graph, script->children[rank]);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(runs, tool));
        g_hash_table_insert(runs, tool, GINT_TO_POINTER(count + 1));
    }
    return runs;
}

static void follow(Graph *graph, int32_t waiter, int32_t awaited, JobEvent event, Order order)
{
    if (awaited != NONE && awaited < waiter &&
        graph->jobs[awaited].end_ns <= graph->jobs[waiter].start_ns)
        graph_add_edge(
            graph, awaited,
            (Edge){waiter, event, EDGE_INFERRED, order, .is_guess = order > ORDER_LOOSE});
}

/* Compiles, links and builds of other folders need only their files, and so do the rounds of a loop
 * whose files were seen. Any other step may share more, so it stays after all before it, and before
 * the rest. Brief ones only stay in order among themselves. */
static void keep_order(Graph *graph, const Job *script)
{
    g_autoptr(GHashTable) runs = count_runs(graph, script);
    g_autoptr(GHashTable) folders = g_hash_table_new(g_str_hash, g_str_equal);
    bool saw_all = saw_all_files(graph->invocations->recording);
    int32_t barrier = NONE, brief = NONE;
    for (int32_t rank = 0; rank < script->child_count; rank++) {
        int32_t index = script->children[rank];
        int32_t previous = rank > 0 ? script->children[rank - 1] : NONE;
        const Job *job = &graph->jobs[index];
        int rounds = GPOINTER_TO_INT(g_hash_table_lookup(runs, tool_of(graph, index)));
        follow(graph, index, barrier, JOB_ENDED, ORDER_LOOSE);
        if (builds_apart(graph, job, folders)) {
            if (job->child_count > 0 && !saw_all)
                follow(graph, index, previous, JOB_AND_EARLIER_ENDED, ORDER_TIGHT);
        } else if (job_wall_ns(job) < LEAST_BARRIER_NS) {
            follow(graph, index, brief, JOB_ENDED, ORDER_LOOSE);
            brief = index;
        } else if (job->builds || rounds < LEAST_LOOP_ROUNDS || job->inputs < INPUTS_SEEN) {
            follow(graph, index, previous, JOB_AND_EARLIER_ENDED, ORDER_LOOSE);
            barrier = index;
        }
    }
}

void scripts_add_edges(Graph *graph)
{
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->child_count > 0 && is_script_step(graph, job_last_child(graph, job)))
            keep_order(graph, job);
    }
}
