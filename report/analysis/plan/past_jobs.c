/* The governor sees a job begin before it knows what that will start. So any process may be the
 * first of one, and each is measured with all its descendants. */
#include "report/analysis/plan/past_jobs.h"

#include <signal.h>

#include "base/heap.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/plan/growth.h"

/* A pipeline seldom has so many programs of this size, so one that runs them at once is a driver.
 */
enum { DRIVER_CHILDREN = 3 };
constexpr int64_t SIZEABLE_BYTES = 4 << 20;

/* A process with its descendants. Process 0 is nobody's child, so 0 stands for none. */
typedef struct {
    int32_t first_child, next_sibling;
    int64_t peak_bytes;
    int64_t growth_bytes, ramp_ns; /* as in Expectation */
    int64_t cpu_ns, cpu_wait_ns;
    int64_t held_ns; /* of the process alone */
    int64_t length_ns;
    bool runs_program; /* it is more than plain forks */
    bool is_driver;
    bool was_killed;
} Subtree;

/* Samples are all there is of a process whose end was not recorded. */
static void measure_processes(Subtree *subtrees, const Recording *recording)
{
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        Subtree *own = &subtrees[i];
        own->peak_bytes = usage_own_peak_bytes(&process->usage);
        for (uint32_t later = 1; later < process->exec_count; later++) {
            Usage replaced = exec_usage(recording, (int32_t)(process->first_exec + later - 1));
            own->peak_bytes = MAX(own->peak_bytes, usage_own_peak_bytes(&replaced));
        }
        own->cpu_ns = MAX(process->usage.cpu_ns, 0);
        own->cpu_wait_ns = MAX(process->usage.cpu_wait_ns, 0);
        own->runs_program = process->exec_count > 0;
        own->was_killed = process->wait_status == SIGKILL;
    }
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        int64_t *peak_bytes = &subtrees[sample->process].peak_bytes;
        if (recording->processes[sample->process].usage.peak_rss_bytes == UNKNOWN)
            *peak_bytes = MAX(*peak_bytes, sample->bytes);
    }
    for (size_t i = 0; i < recording->hold_count; i++) {
        const Hold *hold = &recording->holds[i];
        const Process *process = &recording->processes[hold->process];
        int64_t *held_ns = &subtrees[hold->process].held_ns;
        *held_ns =
            MIN(*held_ns + hold->time_ns - hold->start_ns, process->end_ns - process->start_ns);
    }
}

/* What a server runs for a client is the client's work. A daemon is nobody's. */
static int32_t owner_of(const Invocations *invocations, int32_t index)
{
    const Recording *recording = invocations->recording;
    int32_t client = invocations->client_exec[index];
    int64_t owner =
        client != NONE ? recording->execs[client].process : recording->processes[index].parent;
    bool is_within = owner != NONE && owner < index &&
                     recording->processes[index].end_ns <= recording->processes[owner].end_ns;
    return is_within ? (int32_t)owner : NONE;
}

static bool could_be_job(const Subtree *child)
{
    return child->runs_program && child->peak_bytes >= SIZEABLE_BYTES;
}

/* Children that overlap are taken to reach their peaks together. Only the one that grows the most
 * is taken to grow; the rest have their peaks at once. */
static void add_children(Subtree *subtrees, const Invocations *invocations, int32_t index)
{
    const Process *processes = invocations->recording->processes;
    Subtree *own = &subtrees[index];
    const Subtree *grower = own;
    for (int32_t i = own->first_child; i != 0; i = subtrees[i].next_sibling)
        grower = subtrees[i].growth_bytes > grower->growth_bytes ? &subtrees[i] : grower;

    g_auto(Heap) running = {};
    int64_t bytes = 0, most_bytes = 0, sizeable = 0;
    int64_t growing_bytes = 0, most_first_bytes = 0;
    bool is_toolchain_run = is_toolchain(invocations->items[invocations->of_process[index]].role);
    for (int32_t i = own->first_child; i != 0; i = subtrees[i].next_sibling) {
        while (heap_has_due(&running, (double)processes[i].start_ns)) {
            const Subtree *ended = &subtrees[heap_pop(&running)];
            bytes -= ended->peak_bytes;
            growing_bytes -= ended == grower ? ended->growth_bytes : 0;
            sizeable -= could_be_job(ended);
        }
        const Subtree *child = &subtrees[i];
        heap_push(&running, (double)processes[i].end_ns, i);
        bytes += child->peak_bytes;
        growing_bytes += child == grower ? child->growth_bytes : 0;
        sizeable += could_be_job(child);
        most_bytes = MAX(most_bytes, bytes);
        most_first_bytes = MAX(most_first_bytes, bytes - growing_bytes);
        own->cpu_ns += child->cpu_ns;
        own->cpu_wait_ns += child->cpu_wait_ns;
        own->is_driver |= child->is_driver || (sizeable >= DRIVER_CHILDREN && !is_toolchain_run);
        own->runs_program |= child->runs_program;
        own->was_killed |= child->was_killed;
    }
    own->peak_bytes += most_bytes;
    if (grower != own) {
        own->growth_bytes = most_bytes - most_first_bytes;
        own->ramp_ns = grower->ramp_ns;
    }
}

/* Without its queueing for a core, which several threads may have done at once. */
static int64_t unqueued_ns(const Subtree *own, const Process *process)
{
    double wall_ns = (double)MAX(process->end_ns - process->start_ns - own->held_ns, 1);
    double threads = MAX((double)(own->cpu_ns + own->cpu_wait_ns) / wall_ns, 1);
    return MAX((int64_t)(wall_ns - (double)own->cpu_wait_ns / threads), 1);
}

static Subtree *measure_subtrees(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    Subtree *subtrees = g_new0(Subtree, recording->process_count);
    measure_processes(subtrees, recording);
    g_autofree Growth *growths = growths_measure(recording);
    for (int32_t i = (int32_t)recording->process_count - 1; i > 0; i--) {
        const Invocation *invocation = &invocations->items[invocations->of_process[i]];
        subtrees[i].is_driver = invocation->role == ROLE_BUILD_TOOL || invocation->is_server;
        subtrees[i].growth_bytes = growths[i].bytes;
        subtrees[i].ramp_ns =
            (int64_t)(growths[i].ramp_share *
                      (double)unqueued_ns(&subtrees[i], &recording->processes[i]));
        add_children(subtrees, invocations, i);
        subtrees[i].length_ns = unqueued_ns(&subtrees[i], &recording->processes[i]);
        int32_t owner = owner_of(invocations, i);
        if (owner == NONE)
            continue;
        subtrees[i].next_sibling = subtrees[owner].first_child;
        subtrees[owner].first_child = i;
    }
    return subtrees;
}

/* A new array with each job's length: that of its recipe's lines together. */
static int64_t *measure_jobs(const Graph *graph, const Subtree *subtrees)
{
    const Invocations *invocations = graph->invocations;
    const Recording *recording = invocations->recording;
    int64_t *lengths_ns = g_new0(int64_t, graph->job_count);
    for (size_t i = 1; i < recording->process_count; i++) {
        int32_t job = graph->job_of_invocation[invocations->of_process[i]];
        int64_t parent = MAX(recording->processes[i].parent, 0);
        if (graph->job_of_invocation[invocations->of_process[parent]] != job)
            lengths_ns[job] += subtrees[i].length_ns;
    }
    for (size_t i = 0; i < graph->job_count; i++) {
        if (graph->jobs[i].child_count > 0)
            lengths_ns[i] = job_wall_ns(&graph->jobs[i]);
    }
    return lengths_ns;
}

/* A new array with, for each job, its length and that of the longest chain of those that need it.
 */
static int64_t *measure_chains(const Graph *graph, const Subtree *subtrees)
{
    int64_t *chains_ns = measure_jobs(graph, subtrees);
    /* What follows any of a job's children that has yet to be met, which ended earlier. */
    g_autofree int64_t *after_ns = g_new0(int64_t, graph->job_count);
    for (size_t i = graph->job_count; i-- > 0;) {
        int32_t index = graph->by_end[i];
        const Job *job = &graph->jobs[index];
        if (job->parent == NONE)
            continue;
        int64_t *shared_ns = &after_ns[job->parent], own_ns = 0;
        for (const Edge *edge = edge_at(graph, job->first_edge); edge != nullptr;
             edge = edge_at(graph, edge->next)) {
            int64_t *longest_ns = edge->event == JOB_AND_EARLIER_ENDED ? shared_ns : &own_ns;
            if (!edge->is_guess && edge->order != ORDER_TIGHT)
                *longest_ns = MAX(*longest_ns, chains_ns[edge->waiter]);
        }
        after_ns[index] = MAX(own_ns, *shared_ns);
        chains_ns[index] = MIN(chains_ns[index] + after_ns[index], MAX_FIGURE);
    }
    return chains_ns;
}

/* A toolchain's helpers never begin a job, unless it turned out to be a driver. */
static bool is_helper(const Invocations *invocations, const Subtree *subtrees, size_t index)
{
    int32_t forking = invocations->forking_exec[index], own = invocations->of_process[index];
    if (forking == NONE || !is_toolchain(invocations->items[own].role))
        return false;
    const Recording *recording = invocations->recording;
    g_auto(Words) words = {};
    words_read_first(&words, recording, recording->execs[forking].command, 1);
    return !subtrees[recording->execs[forking].process].is_driver && words.count > 0 &&
           is_toolchain(program_identify(words.argv).tool->role);
}

void plan_add_recording(Plan *plan, const Recording *recording)
{
    g_autoptr(Invocations) invocations = invocations_build(recording);
    Graph *graph = graph_build(invocations);
    g_autofree Subtree *subtrees = measure_subtrees(invocations);
    g_autofree int64_t *chains_ns = measure_chains(graph, subtrees);
    g_auto(Words) words = {};
    plan_begin_build(plan);
    for (size_t i = 1; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        const Subtree *own = &subtrees[i];
        int32_t invocation = invocations->of_process[i];
        /* A hit in a cache says nothing of what a miss will need. */
        if (invocation_compiled_nothing(&invocations->items[invocation]) ||
            is_helper(invocations, subtrees, i))
            continue;
        Expectation figures = {
            .peak_bytes = own->peak_bytes,
            .length_ns = own->length_ns,
            .chain_ns = MAX(chains_ns[graph->job_of_invocation[invocation]], own->length_ns),
            .cores = (double)own->cpu_ns / (double)own->length_ns,
            .is_sure = process->wait_status == 0 && !own->was_killed,
            .growth_bytes = own->growth_bytes,
            .ramp_ns = own->ramp_ns};
        for (uint32_t e = process->first_exec; e < process->first_exec + process->exec_count; e++) {
            const Exec *exec = &recording->execs[e];
            words_read(&words, recording, exec->command);
            plan_add(plan, job_keys(words.argv, exec->directory, recording->run.directory),
                     (PlannedJob){figures, own->is_driver});
        }
    }
    graph_free(graph);
}
