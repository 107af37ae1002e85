/* Which pools have the build's -j: the one that the user gives, and that a prediction changes. */
#include "report/analysis/graph/steps.h"

#include "recording/model/words.h"

/* The -j that a user sets is not a script's, nor that of a make whose jobserver was lost. */
static bool has_own_slots(const Pool *pool)
{
    return pool->source != SLOTS_SCRIPT && !pool->lost_jobserver;
}

/* It runs several builders that have slots of their own, and so decides how many of them run. */
static bool runs_builders(const Pool *pool)
{
    return pool->nested_count > 1 && has_own_slots(pool) &&
           (pool->source == SLOTS_GIVEN || pool->source == SLOTS_BY_CORES);
}

/* Whether the user who changes "the -j" changes that of the outer one. A makefile that only starts
 * Ninja has none worth changing. */
static bool yields_to(const Pool *pool, const Pool *outer)
{
    bool is_fixed = pool->source == SLOTS_GIVEN && pool->setting == nullptr;
    bool is_held = pool->source == SLOTS_SERIAL ||
                   (is_fixed && (pool->slots == 1 || outer->source == SLOTS_GIVEN));
    return !has_own_slots(pool) || runs_builders(outer) || (is_held && outer->scheduler != nullptr);
}

/* As in "-j8", "JOBS=8" or `build.sh 8`. */
static bool command_has_number(const Recording *recording, int32_t number)
{
    g_autofree char *pattern = g_strdup_printf("(^|[ =]|-[a-z]*[jpP])%d($|[ ;])", number);
    g_auto(Words) words = {};
    words_read(&words, recording, recording->run.command);
    g_autofree char *command = g_strjoinv(" ", words.argv);
    return g_regex_match_simple(pattern, command, G_REGEX_RAW, 0);
}

/* Other programs, such as `cmake --build`, pass on the -j that they are given. */
static bool is_started_by_a_script(const Graph *graph, const Pool *pool)
{
    return pool->outer != NONE || script_above(graph->invocations, pool->invocation) != nullptr;
}

static void mark_inner_pools(Graph *graph)
{
    const Pool *main = &graph->pools[MAX(graph->main_pool, 0)];
    bool is_typed = graph->main_pool != NONE &&
                    (!is_started_by_a_script(graph, main) || main->setting != nullptr ||
                     (main->source != SLOTS_SERIAL && main->source != SLOTS_BY_CORES &&
                      command_has_number(graph->invocations->recording, main->slots)));
    for (Pool *pool = graph->pools; pool < graph->pools + graph->pool_count; pool++)
        pool->is_inner =
            has_own_slots(pool) &&
            (pool_follows_main(graph, pool) ? !is_typed : is_started_by_a_script(graph, pool));
}

/* A new array with each pool's work: its jobs' CPU time plus their wall time, since some only
 * sleep. */
static double *sum_work_ns(const Graph *graph, const Scheduling *scheduling)
{
    double *work_ns = g_new0(double, graph->pool_count + 1);
    for (size_t i = 0; i < graph->invocations->count; i++) {
        int64_t cpu_ns = graph->invocations->items[i].usage.cpu_ns;
        if (scheduling[i].inner_pool != NONE)
            work_ns[scheduling[i].inner_pool] += (double)MAX(cpu_ns, 0);
    }
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->pool != NONE && job->child_count == 0)
            work_ns[job->pool] += (double)job_wall_ns(job);
    }
    return work_ns;
}

void pools_choose_main(Graph *graph, const Scheduling *scheduling)
{
    Pool *pools = graph->pools;
    g_autofree double *work_ns = sum_work_ns(graph, scheduling);
    for (size_t i = 0; i < graph->pool_count; i++) {
        if (pools[i].outer != NONE && has_own_slots(&pools[i]))
            pools[pools[i].outer].nested_count++;
    }
    graph->main_pool = NONE;
    /* A pool comes after the one around it. */
    for (int32_t i = (int32_t)graph->pool_count; i-- > 0;) {
        int32_t outer = pools[i].outer;
        if (outer != NONE && yields_to(&pools[i], &pools[outer]))
            work_ns[outer] += work_ns[i];
        else if (has_own_slots(&pools[i]) &&
                 (graph->main_pool == NONE || work_ns[i] >= work_ns[graph->main_pool]))
            graph->main_pool = i;
    }
    mark_inner_pools(graph);
}

bool pool_follows_main(const Graph *graph, const Pool *pool)
{
    if (graph->main_pool == NONE)
        return false;
    const Pool *main = &graph->pools[graph->main_pool];
    return pool->slots == main->slots && pool->source == main->source &&
           (pool->outer == main->outer || (pool->slots > 1 && !runs_builders(main)));
}
