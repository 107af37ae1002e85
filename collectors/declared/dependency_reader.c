#include "collectors/declared/dependency_reader.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/locks.h"
#include "base/paths.h"
#include "base/worker.h"
#include "collectors/declared/make_rules.h"
#include "collectors/declared/read_deadline.h"
#include "collectors/files/change_time.h"
#include "collectors/inputs/inputs.h"
#include "collectors/strings.h"

enum {
    /* The largest compiles list some thousands of headers, in a few hundred KiB. */
    MAX_FILE_BYTES = 8 << 20,
    /* Each holds up to three descriptors, and most must stay free for the other collectors. */
    MAX_WAITING_COMPILES = 256,
    DESCRIPTORS_PER_WAITING_COMPILE = 16,
};

/* A reader that has not run for so long waits for a file system, whose server we may have stopped.
 */
constexpr int64_t DRAIN_TIMEOUT_NS = 2 * NS_PER_S;

struct DependencyReader {
    Recorder *recorder;
    InputCollector *inputs;
    guint capacity;
    ReadDeadline deadline;
    Worker worker;  /* its lock guards the rest */
    GQueue waiting; /* of Compile; the first stays while it is being read */
    pthread_cond_t emptied;
    bool has_clock;
    clockid_t clock; /* of the thread's CPU time */
};

void compile_free(Compile *compile)
{
    if (compile->fd >= 0)
        close(compile->fd);
    root_close(compile->root);
    dependency_file_clear(&compile->file);
    g_free(compile->directory);
    g_strfreev(compile->search_path);
    g_free(compile);
}

/* The lists of one compile, as they are filled. */
typedef struct {
    const Compile *compile;
    ReadDeadline *deadline;
    GHashTable *seen; /* names, since several rules may have the same prerequisites */
    GString *read;
    GString *written;
    GString *path;
    size_t rule_count;
} Lists;

/* Leaves the file's absolute path in lists->path. */
static bool look_up(Lists *lists, const char *name, struct stat *status)
{
    const Compile *compile = lists->compile;
    g_autofree char *typed = path_join(compile->directory, name);
    path_resolve(lists->path, compile->directory, name);
    if (!root_stat(compile->root, typed, status))
        return false;
    /* After a link, ".." leads elsewhere than the text suggests. */
    struct stat plain;
    if (strstr(typed, "/../") != nullptr &&
        (!root_stat(compile->root, lists->path->str, &plain) || plain.st_ino != status->st_ino))
        root_real_path(compile->root, typed, lists->path);
    return S_ISREG(status->st_mode);
}

static void add_prerequisite(Lists *lists, const char *name)
{
    if (read_deadline_has_passed(lists->deadline) || !g_hash_table_add(lists->seen, g_strdup(name)))
        return;
    struct stat status;
    /* One that has been changed since is not as the compiler read it. */
    if (look_up(lists, name, &status) &&
        !was_rewritten_after(&status, lists->compile->started_unix_ns))
        raw_files_append(lists->read, lists->path->str, status.st_size,
                         ns_of(status.st_mtim) / NS_PER_US);
    else
        raw_files_append(lists->read, lists->path->str, UNKNOWN, UNKNOWN);
}

/* A rule's target is any text that the build chose, so it counts only if that file is new. */
static void add_target(Lists *lists, const char *name)
{
    struct stat status;
    if (!read_deadline_has_passed(lists->deadline) && look_up(lists, name, &status) &&
        may_have_changed_since(&status, lists->compile->started_unix_ns))
        raw_files_append(lists->written, lists->path->str, status.st_size,
                         ns_of(status.st_mtim) / NS_PER_US);
}

static void count_rule(void *data, Strings, Strings)
{
    ((Lists *)data)->rule_count++;
}

static void add_rule(void *data, Strings targets, Strings prerequisites)
{
    Lists *lists = data;
    const DependencyFile *file = &lists->compile->file;
    if (lists->rule_count > 1 &&
        strcmp(path_name(prerequisites.data), path_name(file->source)) != 0)
        return;
    EACH_STRING (name, prerequisites.data, prerequisites.size)
        add_prerequisite(lists, name);
    EACH_STRING (name, targets.data, targets.size) {
        if (file->makes_targets && strcmp(path_name(name), path_name(file->path)) != 0)
            add_target(lists, name);
    }
}

/* Null if it is too long, or another compile has begun to overwrite it. */
static char *read_text(const Compile *compile)
{
    off_t size = compile->status.st_size - compile->offset;
    if (size > MAX_FILE_BYTES)
        return nullptr;
    g_autofree char *text = g_malloc0((size_t)size + 1);
    struct stat after;
    if (pread(compile->fd, text, (size_t)size, compile->offset) != size ||
        fstat(compile->fd, &after) != 0)
        return nullptr;
    bool is_same = after.st_size == compile->status.st_size &&
                   ns_of(after.st_mtim) == ns_of(compile->status.st_mtim);
    return is_same || compile->file.source != nullptr ? g_steal_pointer(&text) : nullptr;
}

static void record_list(Recorder *recorder, const Compile *compile, FileAccess access,
                        const GString *files)
{
    recorder_files(recorder, &(RawFiles){.process = compile->process,
                                         .time_ns = access == ACCESS_READ ? compile->start_ns
                                                                          : compile->end_ns,
                                         .access = access,
                                         .is_declared = true,
                                         .by_toolchain = compile->file.by_toolchain,
                                         .files = {files->str, files->len}});
}

static void offer_inputs(InputCollector *inputs, const Compile *compile, const GString *files)
{
    StepRoot step = {compile->root_query, .is_declared = true,
                     .held = compile->root_query.is_ours ? NO_ROOT : compile->root};
    if (compile->file.by_toolchain)
        inputs_add(inputs, &step, (Strings){files->str, files->len}, compile->search_path);
}

/* False if its files are lost. */
static bool record_compile(DependencyReader *reader, Compile *compile)
{
    g_autofree char *text =
        read_deadline_has_passed(&reader->deadline) ? nullptr : read_text(compile);
    close(compile->fd);
    compile->fd = -1;
    if (text == nullptr)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GString) read = g_string_new(nullptr), written = g_string_new(nullptr);
    g_autoptr(GString) path = g_string_new(nullptr);
    Lists lists = {compile, &reader->deadline, seen, read, written, path, 0};
    if (compile->file.output != nullptr)
        add_target(&lists, compile->file.output);
    if (compile->file.source != nullptr)
        make_rules_parse(text, count_rule, &lists);
    make_rules_parse(text, add_rule, &lists);
    if (read_deadline_has_passed(&reader->deadline))
        return false;
    if (!compile->may_have_failed || written->len > 0) {
        record_list(reader->recorder, compile, ACCESS_READ, read);
        record_list(reader->recorder, compile, ACCESS_WROTE, written);
        offer_inputs(reader->inputs, compile, read);
    }
    return true;
}

/* Null once the reader is to stop and nothing is left. */
static Compile *await_compile(DependencyReader *reader)
{
    Worker *worker = &reader->worker;
    LOCK_FOR_SCOPE(&worker->lock);
    while (reader->waiting.length == 0 && !worker->stopping)
        pthread_cond_wait(&worker->changed, &worker->lock);
    return g_queue_peek_head(&reader->waiting);
}

static void *read_until_stopped(void *data)
{
    DependencyReader *reader = data;
    pthread_mutex_lock(&reader->worker.lock);
    reader->has_clock = pthread_getcpuclockid(pthread_self(), &reader->clock) == 0;
    pthread_mutex_unlock(&reader->worker.lock);
    for (Compile *compile; (compile = await_compile(reader)) != nullptr;) {
        if (!record_compile(reader, compile))
            recorder_lose_file_events(reader->recorder, 1);
        compile_free(compile);
        LOCK_FOR_SCOPE(&reader->worker.lock);
        g_queue_pop_head(&reader->waiting);
        if (reader->waiting.length == 0)
            pthread_cond_signal(&reader->emptied);
    }
    return nullptr;
}

DependencyReader *dependency_reader_new(const CollectorContext *context)
{
    struct rlimit descriptors = {};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    DependencyReader *reader = g_new0(DependencyReader, 1);
    reader->recorder = context->recorder;
    reader->inputs = context->inputs;
    reader->capacity =
        MIN(descriptors.rlim_cur / DESCRIPTORS_PER_WAITING_COMPILE, MAX_WAITING_COMPILES);
    return reader;
}

void dependency_reader_free(DependencyReader *reader)
{
    reader->deadline.build_ended = true;
    worker_stop(&reader->worker);
    g_free(reader);
}

static bool enqueue(DependencyReader *reader, Compile *compile)
{
    Worker *worker = &reader->worker;
    worker->thread =
        worker->thread ?: g_thread_try_new("dependencies", read_until_stopped, reader, nullptr);
    LOCK_FOR_SCOPE(&worker->lock);
    if (worker->thread == nullptr || reader->waiting.length >= reader->capacity)
        return false;
    g_queue_push_tail(&reader->waiting, compile);
    pthread_cond_signal(&worker->changed);
    return true;
}

void dependency_reader_add(DependencyReader *reader, Compile *compile)
{
    if (enqueue(reader, compile))
        return;
    recorder_lose_file_events(reader->recorder, 1);
    compile_free(compile);
}

static int64_t used_cpu_ns(const DependencyReader *reader)
{
    return reader->has_clock ? clock_read_ns(reader->clock) : 0;
}

void dependency_reader_drain(DependencyReader *reader)
{
    pthread_mutex_lock(&reader->worker.lock);
    for (int64_t used_ns = UNKNOWN; reader->waiting.length > 0 && used_cpu_ns(reader) != used_ns;) {
        used_ns = used_cpu_ns(reader);
        int64_t deadline_ns = clock_now_ns() + DRAIN_TIMEOUT_NS;
        while (reader->waiting.length > 0 &&
               cond_wait_until(&reader->emptied, &reader->worker.lock, deadline_ns))
            continue;
    }
    pthread_mutex_unlock(&reader->worker.lock);
    inputs_drain(reader->inputs, clock_now_ns() + DRAIN_TIMEOUT_NS);
}
