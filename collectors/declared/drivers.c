#include "collectors/declared/drivers.h"

#include <string.h>

#include "base/locks.h"
#include "base/worker.h"
#include "collectors/declared/driver_ops.h"
#include "collectors/declared/rule_files.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/strings.h"
#include "toolchains/declared/tools.h"

/* Jobs queue up while a manifest is read. Past this, nothing more is recorded, because a job that
 * was left out would make its successors' lists of prerequisites wrong. */
constexpr size_t MAX_QUEUED_BYTES = 32 << 20;
/* A manifest is freed at most this long after its driver has ended. */
constexpr int64_t ENDED_SEARCH_NS = NS_PER_S;

/* A job's outputs are looked at before it replaces them, so the first jobs wake the thread. An
 * incremental build has mostly shown its causes by then, and later jobs are read in batches. */
enum { URGENT_JOBS = 128 };
constexpr int64_t BATCH_NS = 20 * NS_PER_MS;

/* A running build tool. Only the reading thread frees it. */
typedef struct {
    RootedDriver rooted;
    const DeclaringTool *tool;
    LiveProcess process;
    GHashTable *jobs; /* the ids of the processes that were queued; the lock guards it */
    void *reader;     /* the state of tool->jobs */
    bool has_started; /* its first job has been read */
} RunningDriver;

typedef struct {
    RunningDriver *driver;
    Launch launch; /* empty where the driver is to be freed */
} QueuedJob;

struct Drivers {
    const CollectorContext *context;
    ReadDeadline deadline;
    Worker worker;       /* its lock guards the rest */
    GHashTable *running; /* the RunningDriver whose jobs are wanted, by the id of their process */
    GArray *queue;       /* of QueuedJob */
    size_t queued_bytes;
    size_t job_count;
    bool is_batching; /* the thread will wake soon in any case */
    bool has_given_up;
};

static Launch launch_of(const LiveProcess *process, const RawExec *exec)
{
    return (Launch){process->id,
                    MAX(exec->time_ns, process->start_ns),
                    g_strndup(exec->directory.data ?: "", exec->directory.size),
                    strings_split(exec->arguments),
                    exec->expanded.size > 0 ? strings_split(exec->expanded) : nullptr,
                    strings_split(exec->environment),
                    process->is_polled};
}

static void launch_clear(Launch *launch)
{
    g_free(launch->directory);
    g_free(launch->argv);
    g_free(launch->expanded);
    g_free(launch->environment);
}

static void running_driver_free(RunningDriver *running)
{
    if (running->reader != nullptr)
        running->tool->jobs->close(running->reader);
    driver_ops_finish(&running->rooted);
    launch_clear(&running->rooted.driver.launch);
    g_free(running->rooted.driver.job_directory);
    g_free((char *)running->rooted.root.path);
    g_hash_table_unref(running->jobs);
    g_free(running);
}

static void read_job(RunningDriver *running, const Launch *job)
{
    const Driver *driver = &running->rooted.driver;
    const DeclaringTool *tool = running->tool;
    if (!running->has_started) {
        running->has_started = true;
        tool->find_limits(driver, job);
        running->reader = tool->jobs != nullptr ? tool->jobs->open(driver) : nullptr;
    }
    if (running->reader != nullptr)
        tool->jobs->add_job(running->reader, job);
}

/* The static functions from here on are called with the lock held. This lets go of it meanwhile. */
static void read_queue(Drivers *drivers)
{
    g_autoptr(GArray) jobs = drivers->queue;
    drivers->queue = g_array_new(false, false, sizeof(QueuedJob));
    drivers->queued_bytes = 0;
    pthread_mutex_unlock(&drivers->worker.lock);
    for (guint i = 0; i < jobs->len; i++) {
        QueuedJob *job = &g_array_index(jobs, QueuedJob, i);
        if (job->launch.argv == nullptr)
            running_driver_free(job->driver);
        else if (!read_deadline_has_passed(&drivers->deadline))
            read_job(job->driver, &job->launch);
        launch_clear(&job->launch);
    }
    pthread_mutex_lock(&drivers->worker.lock);
}

static gboolean retire(void *, void *running, void *drivers)
{
    g_array_append_vals(((Drivers *)drivers)->queue, &(QueuedJob){.driver = running}, 1);
    return true;
}

static gboolean retire_if_ended(void *id, void *running, void *data)
{
    Drivers *drivers = data;
    const LiveProcess *process = &((RunningDriver *)running)->process;
    return process_table_find(drivers->context->processes, process->pid).id != process->id &&
           retire(id, running, drivers);
}

static void stop_following(Drivers *drivers, int64_t id)
{
    void *running;
    if (g_hash_table_steal_extended(drivers->running, &id, nullptr, &running))
        retire(nullptr, running, drivers);
}

static void *read_until_stopped(void *data)
{
    Drivers *drivers = data;
    Worker *worker = &drivers->worker;
    LOCK_FOR_SCOPE(&worker->lock);
    for (int64_t search_ns = clock_now_ns() + ENDED_SEARCH_NS;;) {
        if (clock_now_ns() >= search_ns) {
            g_hash_table_foreach_steal(drivers->running, retire_if_ended, drivers);
            search_ns = clock_now_ns() + ENDED_SEARCH_NS;
        }
        bool had_jobs = drivers->queue->len > 0;
        if (had_jobs)
            read_queue(drivers);
        else if (worker->stopping)
            return nullptr;
        drivers->is_batching = had_jobs && drivers->job_count > URGENT_JOBS;
        if (!worker->stopping && (drivers->is_batching || !had_jobs))
            cond_wait_until(&worker->changed, &worker->lock,
                            had_jobs ? clock_now_ns() + BATCH_NS : search_ns);
    }
}

static void follow(Drivers *drivers, const DeclaringTool *tool, const LiveProcess *process,
                   const RawExec *exec, const RootQuery *root)
{
    Worker *worker = &drivers->worker;
    worker->thread =
        worker->thread ?: g_thread_try_new("manifests", read_until_stopped, drivers, nullptr);
    if (worker->thread == nullptr)
        return;
    const CollectorContext *context = drivers->context;
    Driver driver = {.ops = &DRIVER_OPS,
                     .launch = launch_of(process, exec),
                     .started_unix_ns = clock_read_ns(CLOCK_REALTIME_COARSE),
                     .cores = (int32_t)host_cpus(&context->host),
                     .is_command = process->id == ROOT_PROCESS};
    RootQuery kept = root->path != nullptr ? *root : root_query_of(root->pid);
    kept.path = g_strdup(kept.path);
    RunningDriver *running = g_new(RunningDriver, 1);
    *running = (RunningDriver){.rooted = {driver, context, kept, .deadline = &drivers->deadline},
                               .tool = tool,
                               .process = *process,
                               .jobs = g_hash_table_new(nullptr, nullptr)};
    g_hash_table_insert(drivers->running, &running->process.id, running);
}

/* Only a job's first program is the one that its driver chose. */
static void queue_if_job(Drivers *drivers, const LiveProcess *process, const RawExec *exec)
{
    RunningDriver *parent = g_hash_table_lookup(drivers->running, &process->parent);
    if (parent == nullptr || !g_hash_table_add(parent->jobs, GSIZE_TO_POINTER(process->id)))
        return;
    /* A poll may come after the job has changed its directory. */
    if (g_hash_table_size(parent->jobs) == 1)
        parent->rooted.driver.job_directory =
            process->is_polled ? process_read_directory(parent->process.pid)
                               : g_strndup(exec->directory.data ?: "", exec->directory.size);
    RawExec kept = *exec;
    if (g_hash_table_size(parent->jobs) > 1 && !parent->tool->jobs->reads_environments)
        kept.environment = (Strings){};
    g_array_append_vals(drivers->queue, &(QueuedJob){parent, launch_of(process, &kept)}, 1);
    drivers->queued_bytes += kept.arguments.size + kept.expanded.size + kept.environment.size;
    drivers->has_given_up = drivers->queued_bytes > MAX_QUEUED_BYTES;
    if (parent->tool->jobs == nullptr)
        stop_following(drivers, process->parent);
    drivers->job_count++;
    if (!drivers->is_batching)
        pthread_cond_signal(&drivers->worker.changed);
}

/* Unlike those above, this takes the lock itself. */
static bool is_job(Drivers *drivers, const LiveProcess *process)
{
    LOCK_FOR_SCOPE(&drivers->worker.lock);
    const RunningDriver *parent = g_hash_table_lookup(drivers->running, &process->parent);
    return parent != nullptr && !g_hash_table_contains(parent->jobs, GSIZE_TO_POINTER(process->id));
}

void drivers_note_exec(Drivers *drivers, const LiveProcess *process, const RawExec *exec,
                       const RootQuery *root)
{
    Strings words = exec->arguments;
    if (drivers == nullptr || words.size == 0)
        return;
    if (drivers->context->files_wanted != WANT_FILES_NONE)
        rule_files_note_exec(drivers->context->recorder, exec, root, is_job(drivers, process));
    size_t second = strlen(words.data) + 1;
    const DeclaringTool *tool =
        declaring_tool(words.data, second < words.size ? words.data + second : "");
    LOCK_FOR_SCOPE(&drivers->worker.lock);
    if (drivers->has_given_up)
        return;
    queue_if_job(drivers, process, exec);
    stop_following(drivers, process->id);
    if (tool != nullptr)
        follow(drivers, tool, process, exec, root);
}

Drivers *drivers_new(const CollectorContext *context)
{
    Drivers *drivers = g_new0(Drivers, 1);
    drivers->context = context;
    drivers->running = g_hash_table_new(g_int64_hash, g_int64_equal);
    drivers->queue = g_array_new(false, false, sizeof(QueuedJob));
    return drivers;
}

void drivers_close(Drivers *drivers)
{
    drivers->deadline.build_ended = true;
    pthread_mutex_lock(&drivers->worker.lock);
    g_hash_table_foreach_steal(drivers->running, retire, drivers);
    pthread_mutex_unlock(&drivers->worker.lock);
    worker_stop(&drivers->worker);
    g_hash_table_unref(drivers->running);
    g_array_unref(drivers->queue);
    g_free(drivers);
}
