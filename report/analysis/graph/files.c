/* Finds the jobs that read what an earlier job wrote, going by the files that commands name. */
#include "report/analysis/graph/steps.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "recording/model/words.h"
#include "toolchains/build_names.h"
#include "toolchains/shell_file_refs.h"

/* Bounds the time for each edge. A writer and a reader further apart in the tree get none. */
constexpr int MOST_CLIMBED_LEVELS = 64;
/* No command names the headers that it includes, so a compile is taken to need those that its
 * driver generated before it. A few of the latest stand for them all. */
constexpr int MOST_HEADER_EDGES = 8;
/* A quick job with a long script is bookkeeping, as when Kbuild saves a compiler's command. Such
 * scripts are most of a recording's text, and order nothing that takes time. */
constexpr int64_t QUICK_JOB_NS = 50 * NS_PER_MS;
constexpr size_t LONG_SCRIPT_BYTES = 256;

/* The jobs that may have made a file. Either can be NONE. */
typedef struct {
    int32_t writer;      /* the latest */
    int32_t first_namer; /* the first to pass it to a program that nothing is known about */
} File;

/* Of one job. Job 0 has no siblings, so 0 stands for none. */
typedef struct {
    int32_t latest_header_writer; /* among its own jobs */
    int32_t header_writer_before; /* among its siblings */
    bool has_started_a_job;
} JobNotes;

typedef struct {
    Graph *graph;
    GArray *files;
    GHashTable *file_numbers; /* from 1, by the hash of the path */
    JobNotes *notes;
    int32_t job;           /* whose commands are being read */
    const char *directory; /* in which the command started */
    GString *cd, *path;    /* where its script has changed to, if anywhere; and a buffer */
} FileScan;

/* Valid until the next call. Null for an unknown file, unless `add`. */
static File *find_file(FileScan *scan, const char *path, bool add)
{
    void *key = GSIZE_TO_POINTER(hash_text(HASH_START, path));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(scan->file_numbers, key));
    if (number == 0 && add) {
        number = g_array_append_val(scan->files, ((File){NONE, NONE}))->len;
        g_hash_table_insert(scan->file_numbers, key, GUINT_TO_POINTER(number));
    }
    return number > 0 ? &g_array_index(scan->files, File, number - 1) : nullptr;
}

/* Only the driver that is above both can have kept them in order, so the edge joins two of its
 * jobs. A parent has a lower index than its children. */
static void add_edge(FileScan *scan, int32_t writer, JobEvent event, EdgeSource source)
{
    Job *jobs = scan->graph->jobs;
    int32_t reader = scan->job;
    if (writer == NONE)
        return;
    for (int level = 0; jobs[reader].parent != jobs[writer].parent; level++) {
        if (level == MOST_CLIMBED_LEVELS)
            return;
        if (jobs[reader].parent > jobs[writer].parent)
            reader = jobs[reader].parent;
        else
            writer = jobs[writer].parent;
    }
    if (reader != scan->job || jobs[writer].child_count > 0)
        event = JOB_ENDED;
    bool has_ended =
        jobs[writer].end_ns <= jobs[reader].start_ns && jobs[writer].end_ns < jobs[reader].end_ns;
    if (writer >= reader || (event == JOB_ENDED && !has_ended) ||
        !jobs[jobs[reader].parent].schedules)
        return;
    graph_add_edge(scan->graph, writer, (Edge){reader, event, source, .order = ORDER_LOOSE});
    jobs[reader].inputs_made_ns = MAX(jobs[reader].inputs_made_ns, jobs[writer].end_ns);
}

static int32_t writer_of(FileScan *scan, const char *path)
{
    const File *file = find_file(scan, path, false);
    return file != nullptr ? file->writer : NONE;
}

static void note_input(FileScan *scan, const Invocation *invocation, const char *path)
{
    const File *file = find_file(scan, path, false);
    if (file != nullptr && file->writer != NONE) {
        add_edge(scan, file->writer, JOB_ENDED, EDGE_NAMED);
    } else if (g_str_has_suffix(path, INTERFACE_SUFFIX)) {
        g_string_truncate(g_string_assign(scan->path, path),
                          strlen(path) - strlen(INTERFACE_SUFFIX));
        g_string_append(scan->path, INTERFACE_OWNER_SUFFIX);
        add_edge(scan, writer_of(scan, scan->path->str), JOB_WROTE_INTERFACE, EDGE_NAMED);
    } else if (file != nullptr && invocation_builds(invocation)) {
        add_edge(scan, file->first_namer, JOB_ENDED, EDGE_NAMED);
    }
}

static void note_output(FileScan *scan, const char *path)
{
    if (g_str_has_prefix(path, "/dev/"))
        return;
    find_file(scan, path, true)->writer = scan->job;
    int32_t parent = scan->graph->jobs[scan->job].parent;
    if (parent != NONE && scan->notes[parent].latest_header_writer < scan->job &&
        is_listed(path_extension(path), HEADER_EXTENSIONS)) {
        scan->notes[scan->job].header_writer_before = scan->notes[parent].latest_header_writer;
        scan->notes[parent].latest_header_writer = scan->job;
    }
}

static void note_file_ref(void *data, FileRef ref, const char *name)
{
    FileScan *scan = data;
    if (ref == FILE_REF_DIRECTORY) {
        path_resolve(scan->cd, scan->directory, name);
        return;
    }
    const char *path =
        path_resolve(scan->path, scan->cd->len > 0 ? scan->cd->str : scan->directory, name);
    if (ref == FILE_REF_WRITTEN) {
        note_output(scan, path);
        return;
    }
    /* A word without a dot is seldom a file that a compiler reads. */
    File *file = find_file(scan, path, strchr(name, '.') != nullptr);
    if (file != nullptr && file->writer != NONE)
        add_edge(scan, file->writer, JOB_ENDED, EDGE_NAMED);
    else if (file != nullptr && file->first_namer == NONE)
        file->first_namer = scan->job;
}

static bool is_bookkeeping(const Recording *recording, const Job *job, Command command)
{
    if (job_wall_ns(job) >= QUICK_JOB_NS)
        return false;
    size_t bytes = 0;
    for (uint32_t i = 0; i < command.count && bytes <= LONG_SCRIPT_BYTES; i++)
        bytes += recording->fragments[command.fragments[i]].length;
    return bytes > LONG_SCRIPT_BYTES;
}

static void scan_command(FileScan *scan, const Exec *exec, Words *words)
{
    words_read(words, scan->graph->invocations->recording, exec_arguments(exec));
    scan->directory = exec->directory;
    g_string_truncate(scan->cd, 0);
    shell_file_refs_visit(words->argv, note_file_ref, scan);
}

static const char *configured_file(FileScan *scan, const Invocation *invocation)
{
    return path_resolve(scan->path, invocation_directory(scan->graph->invocations, invocation),
                        CONFIGURED_FILE);
}

/* The files that nobody names: generated headers, and the makefile that configure leaves. A
 * scheduler may change directory, so it is its first job that shows which makefile it read. */
static void scan_implied(FileScan *scan, const Invocation *invocation, int32_t parent)
{
    JobNotes *driver = &scan->notes[parent];
    if (!driver->has_started_a_job && scan->graph->jobs[parent].schedules)
        add_edge(scan, writer_of(scan, configured_file(scan, invocation)), JOB_ENDED,
                 EDGE_INFERRED);
    driver->has_started_a_job = true;
    if (invocation->kind == KIND_DRIVER && invocation->configures)
        note_output(scan, configured_file(scan, invocation));
    int32_t writer = invocation->kind == KIND_COMPILE ? driver->latest_header_writer : 0;
    for (int i = 0; writer != 0 && i < MOST_HEADER_EDGES; i++) {
        add_edge(scan, writer, JOB_ENDED, EDGE_INFERRED);
        writer = scan->notes[writer].header_writer_before;
    }
}

static void scan_invocation(FileScan *scan, int32_t index, Words *words)
{
    const Graph *graph = scan->graph;
    const Invocation *invocation = &graph->invocations->items[index];
    const Recording *recording = graph->invocations->recording;
    scan->job = graph->job_of_invocation[index];
    const Job *job = &graph->jobs[scan->job];
    if (job->parent != NONE)
        scan_implied(scan, invocation, job->parent);
    for (uint32_t i = 0; i < invocation->input_count; i++)
        note_input(scan, invocation, invocation->inputs[i]);
    if (invocation->output != nullptr)
        note_output(scan, invocation->output);

    /* A recipe's own text holds its redirections, which no program sees in its arguments. */
    const Exec *first = first_exec_of(graph->invocations, index);
    bool is_line = job->parent != NONE && invocation->parent == graph->jobs[job->parent].invocation;
    if (is_line && !job->builds && job->child_count == 0 && first != nullptr &&
        !is_bookkeeping(recording, job, first->command))
        scan_command(scan, first, words);
    else if (invocation->exec != NONE && copies_files(invocation->tool))
        scan_command(scan, &recording->execs[invocation->exec], words);
}

void files_add_edges(Graph *graph)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(File));
    g_autoptr(GHashTable) file_numbers = g_hash_table_new(nullptr, nullptr);
    g_autofree JobNotes *notes = g_new0(JobNotes, graph->job_count);
    g_autoptr(GString) cd = g_string_new(""), path = g_string_new("");
    g_auto(Words) words = {};
    FileScan scan = {graph, files, file_numbers, notes, .cd = cd, .path = path};
    for (size_t i = 0; graph->pool_count > 0 && i < graph->invocations->count; i++)
        scan_invocation(&scan, (int32_t)i, &words);
}
