/* Finds the jobs that read what an earlier job wrote, going by the files that commands name. */
#include <string.h>

#include "base/clock.h"
#include "recording/model/words.h"
#include "report/analysis/graph/file_keys.h"
#include "report/analysis/graph/passes.h"

/* A writer and a reader further apart in the tree than this are left to the evidence of timing. */
enum { MOST_CLIMBED_LEVELS = 64 };
/* No command names the headers that it includes, so a compile is taken to need those that its
 * driver generated before it. A few of the latest stand for them all. */
enum { MOST_HEADER_NEEDS = 8 };
static const char *const HEADER_ENDINGS[] = {".h", ".hh", ".hpp", ".inc", ".def"};

/* A quick job with a long script is bookkeeping, as when Kbuild saves a compiler's command. Such
 * scripts are most of a recording's text, and order nothing that takes time. */
constexpr int64_t QUICK_JOB_NS = 50 * NS_PER_MS;
enum { LONG_SCRIPT_BYTES = 256 };

typedef struct {
    int32_t job;
    Need need;
} Edge;

/* What is kept of each job. All are job numbers, for which 0 can mean none. */
typedef struct {
    int32_t latest_header_writer; /* among its own jobs */
    int32_t header_writer_before; /* among its siblings */
    int32_t first_child;
} Notes;

typedef struct {
    Graph *graph;
    GHashTable *writers; /* the latest job to write each file, plus one */
    GHashTable *namers;  /* the first unknown program to name it, which may have written it */
    GArray *edges;
    Notes *notes;
    int32_t job;
    Place place;
} Scan;

static void *key_of(const Scan *scan, Span path)
{
    return GSIZE_TO_POINTER(file_key(&scan->place, path));
}

/* Only the driver that is above both can have kept them in order, so the edge joins two of its
 * jobs. A parent has a lower index than its children. */
static void add_edge(Scan *scan, int32_t writer, bool interface)
{
    const Job *jobs = scan->graph->jobs;
    int32_t reader = scan->job;
    for (int level = 0; jobs[reader].parent != jobs[writer].parent; level++) {
        if (level == MOST_CLIMBED_LEVELS)
            return;
        if (jobs[reader].parent > jobs[writer].parent)
            reader = jobs[reader].parent;
        else
            writer = jobs[writer].parent;
    }
    interface &= reader == scan->job && jobs[writer].child_count == 0;
    bool has_ended =
        jobs[writer].end_ns <= jobs[reader].start_ns && jobs[writer].end_ns < jobs[reader].end_ns;
    if (writer < reader && (has_ended || interface) && jobs[jobs[reader].parent].schedules)
        g_array_append_val(scan->edges, ((Edge){reader, {writer, interface}}));
}

static int32_t job_for(GHashTable *table, void *file)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, file)) - 1;
}

static bool read_from(Scan *scan, GHashTable *table, void *file)
{
    int32_t writer = job_for(table, file);
    if (writer != NONE)
        add_edge(scan, writer, false);
    return writer != NONE;
}

/* rustc writes libx.rmeta on its way to libx.rlib. */
static void read_crate_interface(Scan *scan, const char *path)
{
    g_autofree char *library = g_strdup(path);
    strcpy(library + strlen(library) - strlen("rmeta"), "rlib");
    int32_t writer = job_for(scan->writers, key_of(scan, span_of(library)));
    if (writer != NONE)
        add_edge(scan, writer, true);
}

static bool is_header(Span path)
{
    const char *dot = memrchr(path.start, '.', path.length);
    for (size_t i = 0; dot != nullptr && i < G_N_ELEMENTS(HEADER_ENDINGS); i++) {
        if (span_is((Span){dot, (size_t)(path.start + path.length - dot)}, HEADER_ENDINGS[i]))
            return true;
    }
    return false;
}

static void note_write(Scan *scan, Span path)
{
    if (strncmp(path.start, "/dev/", strlen("/dev/")) == 0)
        return;
    g_hash_table_insert(scan->writers, key_of(scan, path), GINT_TO_POINTER(scan->job + 1));
    int32_t parent = scan->graph->jobs[scan->job].parent;
    if (parent != NONE && is_header(path) && scan->notes[parent].latest_header_writer < scan->job) {
        scan->notes[scan->job].header_writer_before = scan->notes[parent].latest_header_writer;
        scan->notes[parent].latest_header_writer = scan->job;
    }
}

static void note_file_ref(void *data, FileRef ref, Span path)
{
    Scan *scan = data;
    if (ref == FILE_REF_DIRECTORY) {
        scan->place.subdirectory = path;
    } else if (ref == FILE_REF_WRITTEN) {
        note_write(scan, path);
    } else {
        void *file = key_of(scan, path);
        if (!read_from(scan, scan->writers, file) &&
            memchr(path.start, '.', path.length) != nullptr &&
            !g_hash_table_contains(scan->namers, file))
            g_hash_table_insert(scan->namers, file, GINT_TO_POINTER(scan->job + 1));
    }
}

static bool is_bookkeeping(const Recording *recording, const Job *job, Command command)
{
    if (job->end_ns - job->start_ns >= QUICK_JOB_NS)
        return false;
    size_t bytes = 0;
    for (uint32_t i = 0; i < command.count && bytes <= LONG_SCRIPT_BYTES; i++)
        bytes += recording->fragments[command.fragments[i]].length;
    return bytes > LONG_SCRIPT_BYTES;
}

static void scan_command(Scan *scan, const Recording *recording, const Exec *exec, Words *words)
{
    words_read(words, recording, exec_arguments(exec));
    place_enter(&scan->place, exec->directory);
    shell_file_refs_visit(words->argv, note_file_ref, scan);
}

/* The files that nobody names: generated headers, and the makefile that configure leaves. */
static void scan_implied(Scan *scan, const Invocation *invocation)
{
    int32_t parent = scan->graph->jobs[scan->job].parent;
    if (parent == NONE)
        return;
    Notes *driver = &scan->notes[parent];
    if (driver->first_child == 0 && scan->graph->jobs[parent].schedules)
        read_from(scan, scan->writers, key_of(scan, span_of("Makefile")));
    driver->first_child = driver->first_child ?: scan->job;
    if (invocation->kind == KIND_DRIVER && invocation->configures)
        note_write(scan, span_of("Makefile"));
    int32_t writer = invocation->kind == KIND_COMPILE ? driver->latest_header_writer : 0;
    for (int i = 0; writer != 0 && i < MOST_HEADER_NEEDS; i++) {
        add_edge(scan, writer, false);
        writer = scan->notes[writer].header_writer_before;
    }
}

static void scan_invocation(Scan *scan, const Profile *profile, int32_t index, Words *words)
{
    const Invocation *invocation = &profile->invocations->items[index];
    const Recording *recording = profile->recording;
    scan->job = scan->graph->job_of_invocation[index];
    const Job *job = &scan->graph->jobs[scan->job];
    place_enter(&scan->place, invocation_directory(profile->invocations, invocation));
    scan_implied(scan, invocation);
    for (uint32_t i = 0; i < invocation->input_count; i++) {
        void *file = key_of(scan, span_of(invocation->inputs[i]));
        if (read_from(scan, scan->writers, file) || !invocation_builds(invocation))
            continue;
        if (g_str_has_suffix(invocation->inputs[i], ".rmeta"))
            read_crate_interface(scan, invocation->inputs[i]);
        else
            read_from(scan, scan->namers, file);
    }
    if (invocation->output != nullptr)
        note_write(scan, span_of(invocation->output));

    /* A recipe's own text holds its redirections, which no program sees in its arguments. */
    const Exec *first = invocation_first_exec(profile, invocation);
    const Job *driver = job->parent != NONE ? &scan->graph->jobs[job->parent] : nullptr;
    bool is_line = driver != nullptr && invocation->parent == driver->invocation;
    if (is_line && !job->builds && job->child_count == 0 && first != nullptr &&
        !is_bookkeeping(recording, job, first->command))
        scan_command(scan, recording, first, words);
    else if (invocation->exec != NONE && copies_files(span_of(invocation->tool)))
        scan_command(scan, recording, &recording->execs[invocation->exec], words);
}

static void file_edges(Graph *graph, const GArray *edges)
{
    const Edge *all = (const Edge *)edges->data;
    for (size_t i = 0; i < edges->len; i++)
        graph->jobs[all[i].job].need_count++;
    uint32_t total = 0;
    for (size_t i = 0; i < graph->job_count; i++) {
        graph->jobs[i].first_need = total;
        total += graph->jobs[i].need_count;
        graph->jobs[i].need_count = 0;
    }
    graph->needs = g_new(Need, total);
    for (size_t i = 0; i < edges->len; i++) {
        Job *job = &graph->jobs[all[i].job];
        graph->needs[job->first_need + job->need_count++] = all[i].need;
    }
}

void jobs_link_files(Graph *graph, const Profile *profile)
{
    g_autoptr(GHashTable) writers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) namers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(Edge));
    g_auto(Words) words = {};
    g_autofree Notes *notes = g_new0(Notes, graph->job_count);
    Scan scan = {graph, writers, namers, edges, .notes = notes};
    for (size_t i = 0; graph->pool_count > 0 && i < profile->invocations->count; i++)
        scan_invocation(&scan, profile, (int32_t)i, &words);
    file_edges(graph, edges);
}
