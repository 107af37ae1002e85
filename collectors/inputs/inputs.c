#include "collectors/inputs/inputs.h"

#include <errno.h>

#include "base/fd.h"
#include "base/hash.h"
#include "base/locks.h"
#include "base/paths.h"
#include "base/recent_set.h"
#include "base/worker.h"
#include "collectors/files/change_time.h"
#include "collectors/inputs/header_times.h"
#include "collectors/inputs/include_walk.h"
#include "collectors/inputs/input_file.h"
#include "collectors/inputs/system_headers.h"
#include "collectors/strings.h"
#include "toolchains/compiler_inputs.h"

enum {
    /* Past any of these, a file waits for the next compile that reads it, and a trace is left. */
    MAX_QUEUED_BYTES = 2 << 20,
    MAX_BATCHES = 4096,
    MAX_BATCHES_WITH_ROOTS = 32, /* each holds two descriptors */
    MAX_TRACED_COMPILES = 4096,
    MAX_UNDECLARED_COMPILES = 256,
};

/* One C++ compile's headers take a twentieth of this. After it, a thread that a file system has
 * stalled is left behind. */
constexpr int64_t CLOSING_NS = NS_PER_S;
constexpr int64_t ENDED_SEARCH_NS = 50 * NS_PER_MS;

/* Files of one step that have yet to be read. */
typedef struct {
    StepRoot step;
    GString *files;
    GStrv search_path;
} Batch;

struct InputCollector {
    int64_t started_unix_ns;
    MountWatch *mounts; /* only the thread uses these four */
    SystemHeaders *system_headers;
    HeaderTimes *header_times;
    IncludeWalk *include_walk;

    Worker worker;                   /* its lock guards the rest, and is never held over a file */
    const CollectorContext *context; /* null once the thread has been left behind */
    RecentSet known;                 /* the versions of files that have been queued */
    RecentSet response_files;        /* by name */
    GQueue batches;
    size_t queued_bytes;
    GQueue traced;     /* of TracedCompile */
    GQueue undeclared; /* of UndeclaredCompile */
    bool is_reading;
    pthread_cond_t idle;
};

static void batch_free(void *data)
{
    Batch *batch = data;
    step_root_clear(&batch->step);
    g_string_free(batch->files, true);
    g_strfreev(batch->search_path);
    g_free(batch);
}

/* False once the thread has been left behind. */
static bool record(InputCollector *inputs, const RawInput *input)
{
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    if (inputs->context != nullptr)
        recorder_input(inputs->context->recorder, input);
    return inputs->context != nullptr;
}

static void forget(InputCollector *inputs, const char *listed)
{
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    recent_set_remove(&inputs->known, hash_text(HASH_START, listed));
}

/* A file that was listed without its figures has only had one version if it is older than the
 * build. */
static bool is_version_used(const InputCollector *inputs, RecordedFile used,
                            const struct stat *status)
{
    RecordedFile found = version_of(status);
    if (used.size_bytes == UNKNOWN)
        return !may_have_changed_since(status, inputs->started_unix_ns);
    return found.size_bytes == used.size_bytes && found.modified_unix_us == used.modified_unix_us;
}

static void read_file(InputCollector *inputs, const Batch *batch, const char *listed)
{
    RecordedFile used;
    const char *path = raw_file_parse(listed, &used);
    g_auto(Fd) fd = step_open_file(&batch->step, inputs->mounts, path);
    if (fd < 0 && errno == ESRCH)
        forget(inputs, listed);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !is_version_used(inputs, used, &status))
        return;
    g_autoptr(GString) includes = g_string_new(nullptr);
    RawInput input = {.gives_figures = used.size_bytes == UNKNOWN};
    if (!input_file_read(g_steal_fd(&fd), &status, path, includes, &input) ||
        !record(inputs, &input) || batch->search_path == nullptr)
        return;
    system_headers_start(inputs->system_headers, &batch->step, batch->search_path, &input);
    for (const RawInput *header;
         (header = system_headers_next(inputs->system_headers)) && record(inputs, header);)
        continue;
}

static void record_includable(InputCollector *inputs, const UndeclaredCompile *compile)
{
    include_walk_start(inputs->include_walk, compile);
    for (const RawInput *input;
         (input = include_walk_next(inputs->include_walk)) && record(inputs, input);)
        continue;
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    if (inputs->context != nullptr)
        recorder_files(inputs->context->recorder,
                       &(RawFiles){.process = compile->process,
                                   .time_ns = compile->start_ns,
                                   .access = ACCESS_INCLUDABLE,
                                   .is_declared = true,
                                   .by_toolchain = true,
                                   .files = include_walk_files(inputs->include_walk)});
}

/* The static functions from here on are called with the lock held. These three let go of it
 * meanwhile. */
static void read_batch(InputCollector *inputs, Batch *batch)
{
    const GString *files = batch->files;
    EACH_STRING (listed, files->str, files->len) {
        if (inputs->context == nullptr)
            break;
        pthread_mutex_unlock(&inputs->worker.lock);
        read_file(inputs, batch, listed);
        pthread_mutex_lock(&inputs->worker.lock);
    }
    inputs->queued_bytes -= files->len;
    batch_free(batch);
}

static void walk_includes(InputCollector *inputs, UndeclaredCompile *compile)
{
    pthread_mutex_unlock(&inputs->worker.lock);
    record_includable(inputs, compile);
    undeclared_compile_free(compile);
    pthread_mutex_lock(&inputs->worker.lock);
}

static void read_ended_traces(InputCollector *inputs)
{
    for (guint left = inputs->traced.length; left > 0 && inputs->context != nullptr; left--) {
        TracedCompile *compile = g_queue_pop_head(&inputs->traced);
        const LiveProcess *process = &compile->process;
        if (!inputs->worker.stopping &&
            process_table_find(inputs->context->processes, process->pid).id == process->id) {
            g_queue_push_tail(&inputs->traced, compile);
            continue;
        }
        pthread_mutex_unlock(&inputs->worker.lock);
        header_times_add(inputs->header_times, compile);
        traced_compile_free(compile);
        pthread_mutex_lock(&inputs->worker.lock);
        if (inputs->context != nullptr && header_times_are_full(inputs->header_times))
            header_times_record(inputs->header_times, inputs->context->recorder);
    }
}

static void *read_until_stopped(void *data)
{
    InputCollector *inputs = data;
    Worker *worker = &inputs->worker;
    LOCK_FOR_SCOPE(&worker->lock);
    for (int64_t search_ns = 0; inputs->context != nullptr;) {
        if (inputs->traced.length > 0 && (worker->stopping || clock_now_ns() >= search_ns)) {
            read_ended_traces(inputs);
            search_ns = clock_now_ns() + ENDED_SEARCH_NS;
        } else if (inputs->batches.length > 0) {
            read_batch(inputs, g_queue_pop_head(&inputs->batches));
        } else if (inputs->undeclared.length > 0) {
            walk_includes(inputs, g_queue_pop_head(&inputs->undeclared));
        } else {
            if (worker->stopping)
                header_times_record(inputs->header_times, inputs->context->recorder);
            inputs->is_reading = false;
            pthread_cond_broadcast(&inputs->idle);
            if (worker->stopping)
                break;
            if (inputs->traced.length > 0)
                cond_wait_until(&worker->changed, &worker->lock, search_ns);
            else
                pthread_cond_wait(&worker->changed, &worker->lock);
            inputs->is_reading = true;
        }
    }
    return nullptr;
}

static void wake(InputCollector *inputs)
{
    Worker *worker = &inputs->worker;
    worker->thread =
        worker->thread ?: g_thread_try_new("inputs", read_until_stopped, inputs, nullptr);
    inputs->is_reading = worker->thread != nullptr;
    pthread_cond_signal(&worker->changed);
}

static bool await_idle(InputCollector *inputs, int64_t deadline_ns)
{
    while (inputs->is_reading && cond_wait_until(&inputs->idle, &inputs->worker.lock, deadline_ns))
        continue;
    return !inputs->is_reading;
}

/* Null if too much is waiting. */
static Batch *batch_for(InputCollector *inputs, const StepRoot *step, char *const *search_path)
{
    Batch *batch = g_queue_peek_tail(&inputs->batches);
    if (inputs->queued_bytes > MAX_QUEUED_BYTES)
        return nullptr;
    if (batch != nullptr && batch->step.query.pid == step->query.pid &&
        batch->step.query.inode == step->query.inode &&
        batch->step.query.user.uid == step->query.user.uid)
        return batch;
    if (inputs->batches.length >= (step->held.directory < 0 ? MAX_BATCHES : MAX_BATCHES_WITH_ROOTS))
        return nullptr;
    batch = g_new(Batch, 1);
    *batch = (Batch){step_root_copy(step), g_string_new(nullptr), g_strdupv((GStrv)search_path)};
    g_queue_push_tail(&inputs->batches, batch);
    wake(inputs);
    return batch;
}

static void add_file(InputCollector *inputs, const StepRoot *step, const char *listed,
                     char *const *search_path)
{
    uint64_t key = hash_text(HASH_START, listed);
    const char *path = strchr(listed, '/');
    if (path == nullptr || !recent_set_add(&inputs->known, key) || !may_be_source(path) ||
        recent_set_has(&inputs->response_files, hash_text(HASH_START, path_name(path))))
        return;
    Batch *batch = batch_for(inputs, step, search_path);
    if (batch == nullptr) {
        recent_set_remove(&inputs->known, key);
        return;
    }
    g_string_append_len(batch->files, listed, (gssize)strlen(listed) + 1);
    inputs->queued_bytes += strlen(listed) + 1;
}

void inputs_add(InputCollector *inputs, const StepRoot *step, Strings files,
                char *const *search_path)
{
    if (inputs == nullptr)
        return;
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    EACH_STRING (listed, files.data, files.size)
        add_file(inputs, step, listed, search_path);
}

/* Their words are stored, so a digest would confirm a guess at those that are masked. */
static void note_response_files(InputCollector *inputs, Strings words)
{
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    EACH_STRING (word, words.data, words.size) {
        if (*word == '@')
            recent_set_add(&inputs->response_files, hash_text(HASH_START, path_name(word + 1)));
    }
}

/* Frees it if too many are waiting. */
static void enqueue(InputCollector *inputs, GQueue *queue, guint most, void *compile,
                    GDestroyNotify destroy)
{
    if (compile == nullptr)
        return;
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    if (queue->length < most)
        g_queue_push_tail(queue, compile);
    else
        destroy(compile);
    wake(inputs);
}

void inputs_note_exec(InputCollector *inputs, const LiveProcess *process, const RawExec *exec,
                      const RootQuery *root)
{
    if (inputs == nullptr || exec->arguments.size == 0)
        return;
    if (memchr(exec->arguments.data, '@', exec->arguments.size) != nullptr)
        note_response_files(inputs, exec->arguments);
    enqueue(inputs, &inputs->traced, MAX_TRACED_COMPILES,
            traced_compile_new(inputs->context, process, exec, root),
            (GDestroyNotify)traced_compile_free);
    enqueue(inputs, &inputs->undeclared, MAX_UNDECLARED_COMPILES,
            undeclared_compile_new(inputs->context, process, exec),
            (GDestroyNotify)undeclared_compile_free);
}

void inputs_drain(InputCollector *inputs, int64_t deadline_ns)
{
    if (inputs == nullptr)
        return;
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    await_idle(inputs, deadline_ns);
}

InputCollector *inputs_new(const CollectorContext *context)
{
    if (context->files_wanted == WANT_FILES_NONE)
        return nullptr;
    MountWatch *mounts = mount_watch_new();
    InputCollector inputs = {.started_unix_ns = clock_read_ns(CLOCK_REALTIME),
                             .mounts = mounts,
                             .system_headers = system_headers_new(mounts),
                             .header_times = header_times_new(mounts),
                             .include_walk = include_walk_new(mounts),
                             .context = context,
                             .known = recent_set_new(),
                             .response_files = recent_set_new()};
    return g_memdup2(&inputs, sizeof inputs);
}

/* False if the thread had to be left behind. */
static bool stop_reading(InputCollector *inputs)
{
    LOCK_FOR_SCOPE(&inputs->worker.lock);
    inputs->worker.stopping = true;
    if (inputs->worker.thread != nullptr)
        wake(inputs);
    if (await_idle(inputs, clock_now_ns() + CLOSING_NS))
        return true;
    inputs->context = nullptr;
    g_thread_unref(inputs->worker.thread);
    return false;
}

void inputs_close(InputCollector *inputs)
{
    if (inputs == nullptr || !stop_reading(inputs))
        return;
    worker_stop(&inputs->worker);
    g_queue_clear_full(&inputs->batches, batch_free);
    g_queue_clear_full(&inputs->traced, (GDestroyNotify)traced_compile_free);
    g_queue_clear_full(&inputs->undeclared, (GDestroyNotify)undeclared_compile_free);
    include_walk_free(inputs->include_walk);
    recent_set_clear(&inputs->known);
    recent_set_clear(&inputs->response_files);
    header_times_free(inputs->header_times);
    system_headers_free(inputs->system_headers);
    mount_watch_free(inputs->mounts);
    g_free(inputs);
}
