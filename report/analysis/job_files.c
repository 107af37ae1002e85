/* Finds the jobs that read what an earlier job wrote, going by the files that commands name. */
#include <string.h>

#include "recording/words.h"
#include "report/analysis/job_passes.h"

/* A writer and a reader further apart in the tree than this are left to the evidence of timing. */
enum { MOST_CLIMBED_LEVELS = 64 };

#define FNV_OFFSET UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

typedef struct {
    const char *start;
    size_t length;
} Span;

typedef struct {
    int32_t job;
    int32_t needs;
} Edge;

/* A file is known by a 64-bit hash of its path, so that no path is built or kept. */
typedef struct {
    JobGraph *graph;
    GHashTable *writers; /* the latest job to write each file, plus one */
    GHashTable *namers;  /* the first unknown program to name it, which may have written it */
    GArray *edges;
    int32_t job;
    const char *directory;
    Span subdirectory; /* where a script has said `cd` */
} Scan;

static bool span_is(Span span, const char *text)
{
    return strlen(text) == span.length && memcmp(span.start, text, span.length) == 0;
}

/* Hashes names from the last to the first, so that ".." only has to skip the next. */
static void hash_names(Span path, uint64_t *hash, size_t *skips)
{
    for (const char *end = path.start + path.length; end > path.start;) {
        const char *slash = memrchr(path.start, '/', (size_t)(end - path.start));
        const char *start = slash != NULL ? slash + 1 : path.start;
        Span name = {start, (size_t)(end - start)};
        end = slash ?: path.start;
        if (name.length == 0 || span_is(name, "."))
            continue;
        if (span_is(name, "..")) {
            ++*skips;
        } else if (*skips > 0) {
            --*skips;
        } else {
            for (size_t i = 0; i < name.length; i++)
                *hash = (*hash ^ (unsigned char)name.start[i]) * FNV_PRIME;
            *hash = (*hash ^ '/') * FNV_PRIME;
        }
    }
}

static Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static void *file_key(const Scan *scan, Span path)
{
    uint64_t hash = FNV_OFFSET;
    size_t skips = 0;
    hash_names(path, &hash, &skips);
    if (path.start[0] != '/') {
        hash_names(scan->subdirectory, &hash, &skips);
        if (scan->subdirectory.start[0] != '/')
            hash_names(span_of(scan->directory), &hash, &skips);
    }
    return GSIZE_TO_POINTER(hash);
}

/* Only the driver that is above both can have kept them in order, so the edge joins two of its
 * jobs. A parent has a lower index than its children. */
static void add_edge(Scan *scan, int32_t writer)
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
    if (writer < reader && jobs[writer].end_ns <= jobs[reader].start_ns &&
        jobs[writer].end_ns < jobs[reader].end_ns && jobs[jobs[reader].parent].schedules)
        g_array_append_val(scan->edges, ((Edge){reader, writer}));
}

static bool read_from(Scan *scan, GHashTable *table, void *file)
{
    int32_t writer = GPOINTER_TO_INT(g_hash_table_lookup(table, file)) - 1;
    if (writer != NONE)
        add_edge(scan, writer);
    return writer != NONE;
}

static void note_write(Scan *scan, Span path)
{
    if (strncmp(path.start, "/dev/", strlen("/dev/")) != 0)
        g_hash_table_insert(scan->writers, file_key(scan, path), GINT_TO_POINTER(scan->job + 1));
}

static void note_mention(Scan *scan, Span path)
{
    void *file = file_key(scan, path);
    if (!read_from(scan, scan->writers, file) && memchr(path.start, '.', path.length) != NULL &&
        !g_hash_table_contains(scan->namers, file))
        g_hash_table_insert(scan->namers, file, GINT_TO_POINTER(scan->job + 1));
}

/* How far one simple command has been read. */
typedef struct {
    Span program;
    Span last_operand;
    bool output_follows;
} Sentence;

static bool writes_last_operand(Span program)
{
    return span_is(program, "cp") || span_is(program, "mv") || span_is(program, "ln") ||
           span_is(program, "install") || span_is(program, "objcopy");
}

static void end_sentence(Scan *scan, Sentence *sentence)
{
    if (sentence->last_operand.length > 0 && writes_last_operand(sentence->program))
        note_write(scan, sentence->last_operand);
    *sentence = (Sentence){0};
}

static void scan_token(Scan *scan, Sentence *sentence, Span token)
{
    if (token.start[0] == '-') {
        sentence->output_follows = span_is(token, "-o") || span_is(token, "--output");
    } else if (sentence->output_follows || span_is(sentence->program, "touch")) {
        sentence->output_follows = false;
        note_write(scan, token);
    } else if (sentence->program.length == 0) {
        const char *slash = memrchr(token.start, '/', token.length);
        const char *name = slash != NULL ? slash + 1 : token.start;
        sentence->program = (Span){name, (size_t)(token.start + token.length - name)};
        if (slash != NULL)
            read_from(scan, scan->writers, file_key(scan, token));
    } else if (span_is(sentence->program, "cd")) {
        scan->subdirectory = token;
    } else if (!span_is(sentence->program, "rm")) {
        sentence->last_operand = token;
        note_mention(scan, token);
    }
}

/* No shell parser: it only has to find file names, and a wrong one matches nothing. */
static void scan_word(Scan *scan, Sentence *sentence, const char *text)
{
    while (*text != '\0') {
        size_t length = strcspn(text, " \t\"'=<>;&|()`\n");
        if (length > 0)
            scan_token(scan, sentence, (Span){text, length});
        else if (*text == '>')
            sentence->output_follows = true;
        else if (strchr(";&|()`\n", *text) != NULL)
            end_sentence(scan, sentence);
        text += MAX(length, 1);
    }
}

static void scan_command(Scan *scan, const Recording *recording, const Exec *exec, Words *words)
{
    words_read(words, recording, exec_arguments(exec));
    scan->directory = exec->directory;
    Sentence sentence = {0};
    for (size_t i = 0; i < words->count; i++) {
        scan_word(scan, &sentence, words->argv[i]);
        if (i == 1 && words->argv[i][0] == '-' && g_str_has_suffix(words->argv[i], "c") &&
            g_str_has_suffix(words->argv[0], "sh"))
            end_sentence(scan, &sentence);
    }
    end_sentence(scan, &sentence);
    scan->subdirectory = span_of("");
}

static void scan_invocation(Scan *scan, const Profile *profile, int32_t index, Words *words)
{
    const Invocation *invocation = &profile->invocations[index];
    const Recording *recording = profile->recording;
    scan->job = scan->graph->job_of_invocation[index];
    const Job *job = &scan->graph->jobs[scan->job];
    for (uint32_t i = 0; i < invocation->input_count; i++) {
        void *file = file_key(scan, span_of(invocation->inputs[i]));
        if (!read_from(scan, scan->writers, file) && invocation_builds(invocation))
            read_from(scan, scan->namers, file);
    }
    if (invocation->output != NULL)
        note_write(scan, span_of(invocation->output));
    /* A recipe's own text holds its redirections, which no program sees in its arguments. */
    const Process *process = &recording->processes[invocation->process];
    bool is_line =
        job->parent != NONE && invocation->parent == scan->graph->jobs[job->parent].invocation;
    if (is_line && !job->builds && job->child_count == 0 && process->exec_count > 0)
        scan_command(scan, recording, &recording->execs[process->first_exec], words);
    else if (invocation->exec != NONE && writes_last_operand(span_of(invocation->tool)))
        scan_command(scan, recording, &recording->execs[invocation->exec], words);
}

static void file_edges(JobGraph *graph, const GArray *edges)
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
    graph->needs = g_new(int32_t, total);
    for (size_t i = 0; i < edges->len; i++) {
        Job *job = &graph->jobs[all[i].job];
        graph->needs[job->first_need + job->need_count++] = all[i].needs;
    }
}

void jobs_link_files(JobGraph *graph, const Profile *profile)
{
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) namers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_auto(Words) words = {0};
    Scan scan = {graph, writers, namers, edges, .directory = "", .subdirectory = span_of("")};
    for (size_t i = 0; graph->pool_count > 0 && i < profile->invocation_count; i++)
        scan_invocation(&scan, profile, (int32_t)i, &words);
    file_edges(graph, edges);
}
