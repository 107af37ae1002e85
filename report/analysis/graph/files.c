/* Orders jobs by the files that one made for another. */
#include "report/analysis/graph/steps.h"

/* Where its headers are unknown, a compile is taken to need those that its driver generated before
 * it. A few of the latest stand for them all. */
constexpr int MOST_HEADER_EDGES = 8;
/* rustc has its metadata out before it generates code. This stands in for the file's own time. */
constexpr double INTERFACE_SHARE = 0.5;

/* Of one job. Job 0 has no siblings, so 0 stands for none. */
typedef struct {
    int32_t latest_header_writer; /* among its own jobs */
    int32_t header_writer_before; /* among its siblings */
    bool has_started_a_job;
} JobNotes;

typedef struct {
    Graph *graph;
    JobNotes *notes;
    GHashTable *lifted;     /* the pairs of jobs that the jobs beneath them have ordered */
    GHashTable *configured; /* for a directory, the job that last configured it */
} FileScan;

/* Only the driver that is above both can have kept them in order, so the edge joins two of its
 * jobs. A parent has a lower index than its children. */
static void add_edge(FileScan *scan, int32_t writer, Edge edge)
{
    Job *jobs = scan->graph->jobs;
    int32_t reader = edge.waiter;
    int level = 0;
    for (; jobs[reader].parent != jobs[writer].parent; level++) {
        if (level == MOST_CLIMBED_LEVELS)
            return;
        if (jobs[reader].parent > jobs[writer].parent)
            reader = jobs[reader].parent;
        else
            writer = jobs[writer].parent;
    }
    edge.event = level > 0 ? JOB_ENDED : edge.event;
    edge.waiter = reader;
    bool has_ended =
        jobs[writer].end_ns <= jobs[reader].start_ns && jobs[writer].end_ns < jobs[reader].end_ns;
    if (writer >= reader || (edge.event == JOB_ENDED && !has_ended) ||
        !can_start_sooner(scan->graph, &jobs[reader]))
        return;
    uint64_t pair = hash_pair(reader, 2U * writer + edge.is_guess);
    if (level > 0 && !g_hash_table_add(scan->lifted, GSIZE_TO_POINTER(pair)))
        return;
    graph_add_edge(scan->graph, writer, edge);
    jobs[reader].needs_builder |= jobs[writer].builds;
    jobs[reader].inputs_made_ns = MAX(jobs[reader].inputs_made_ns, jobs[writer].end_ns);
}

static void add_needs(FileScan *scan, size_t invocation, int32_t reader)
{
    const Graph *graph = scan->graph;
    size_t count;
    const Need *needs = needs_of(graph->needs, invocation, &count);
    for (size_t i = 0; i < count; i++) {
        int32_t writer = graph->job_of_invocation[needs[i].maker];
        bool is_guess = needs[i].source == EDGE_INFERRED;
        bool is_early = needs[i].is_interface && graph->jobs[writer].child_count == 0;
        const Invocation *maker = &graph->invocations->items[needs[i].maker];
        if (is_early)
            graph->jobs[writer].interface_ns =
                graph->needs->interface_ns[needs[i].maker]
                    ?: maker->start_ns +
                           (int64_t)(INTERFACE_SHARE * (double)invocation_wall_ns(maker));
        bool is_ruled_out = graph->jobs[reader].inputs == INPUTS_DECLARED &&
                            graph->jobs[reader].parent == graph->jobs[writer].parent;
        if (!is_guess || !is_ruled_out)
            add_edge(scan, writer,
                     (Edge){reader, is_early ? JOB_WROTE_INTERFACE : JOB_ENDED, needs[i].source,
                            ORDER_LOOSE, .is_guess = is_guess});
    }
}

/* A scheduler needs the makefile that configure left. It may change directory, so it is its first
 * job that shows which one it read. */
static void add_configure_edge(FileScan *scan, const Invocation *invocation, int32_t job)
{
    const Graph *graph = scan->graph;
    int32_t parent = graph->jobs[job].parent;
    const char *directory = invocation_directory(graph->invocations, invocation);
    if (!scan->notes[parent].has_started_a_job && graph->jobs[parent].schedules)
        add_edge(scan, GPOINTER_TO_INT(g_hash_table_lookup(scan->configured, directory)),
                 (Edge){job, JOB_ENDED, EDGE_INFERRED, .order = ORDER_LOOSE});
    scan->notes[parent].has_started_a_job = true;
    if (invocation->kind == KIND_DRIVER && invocation->configures)
        g_hash_table_insert(scan->configured, (char *)directory, GINT_TO_POINTER(job));
}

static void guess_header_edges(FileScan *scan, size_t invocation, int32_t job)
{
    const Graph *graph = scan->graph;
    JobNotes *driver = &scan->notes[graph->jobs[job].parent];
    Inputs inputs = MAX(graph->needs->inputs[invocation], graph->jobs[job].inputs);
    bool may_include =
        graph->invocations->items[invocation].kind == KIND_COMPILE && inputs < INPUTS_DECLARED;
    int32_t writer = may_include ? driver->latest_header_writer : 0;
    for (int i = 0; writer != 0 && i < MOST_HEADER_EDGES; i++) {
        /* A dependency file leaves out a precompiled header. */
        if (inputs < INPUTS_LISTED || graph->jobs[writer].builds)
            add_edge(scan, writer,
                     (Edge){job, JOB_ENDED, EDGE_INFERRED, ORDER_LOOSE, .is_guess = true});
        writer = scan->notes[writer].header_writer_before;
    }
    if (graph->needs->wrote_header[invocation] && driver->latest_header_writer < job) {
        scan->notes[job].header_writer_before = driver->latest_header_writer;
        driver->latest_header_writer = job;
    }
}

void files_add_edges(Graph *graph)
{
    g_autofree JobNotes *notes = g_new0(JobNotes, graph->job_count);
    g_autoptr(GHashTable) lifted = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) configured = g_hash_table_new(g_str_hash, g_str_equal);
    FileScan scan = {graph, notes, lifted, configured};
    bool saw_all = saw_all_files(graph->invocations->recording);
    for (size_t i = 0; i < graph->job_count; i++)
        graph->jobs[i].inputs = graph->needs->tree_inputs[graph->jobs[i].invocation];
    prerequisites_add_edges(graph);
    for (size_t rank = 0; rank < graph->invocations->count; rank++) {
        size_t i = invocations_launched(graph->invocations, rank);
        int32_t job = graph->job_of_invocation[i];
        if (job == 0)
            continue;
        const Invocation *invocation = &graph->invocations->items[i];
        /* A recipe whose first line only prints is known by its builder. */
        if (invocation_builds(invocation) && graph->jobs[job].inputs == INPUTS_UNKNOWN)
            graph->jobs[job].inputs = graph->needs->inputs[i];
        add_needs(&scan, i, job);
        if (!saw_all) {
            add_configure_edge(&scan, invocation, job);
            guess_header_edges(&scan, i, job);
        }
    }
}
