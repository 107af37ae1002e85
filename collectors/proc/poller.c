#include "collectors/proc/poller.h"

#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/worker.h"
#include "collectors/allowance.h"
#include "collectors/declared/dependency_files.h"
#include "collectors/execs.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/proc/listing.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/proc/usage.h"
#include "toolchains/caches.h"

constexpr int64_t SHORTEST_POLL_INTERVAL_NS = 10 * NS_PER_MS;
/* The sleep after a poll is this many times its cost, so polling takes 2% of a core. */
enum { SLEEP_PER_COST = 50 };

struct ProcPoller {
    const CollectorContext *context;
    pid_t tracer;
    ExecReader *reader;
    DependencyFiles *dependencies;
    GHashTable *listed; /* the set of pids that /proc had at the last poll */
    Worker worker;
};

static guint hash_arguments(const RawExec *exec)
{
    return (guint)hash_bytes(HASH_START, exec->arguments.data, exec->arguments.size);
}

/* Whether the tracer has the process, or had it until it died. */
static bool is_traced(const ProcPoller *poller, pid_t pid)
{
    if (poller->tracer == 0)
        return false;
    ProcPath directory = process_directory(pid);
    int64_t tracer = proc_field(directory.path, "status", "TracerPid");
    return tracer == UNKNOWN || tracer == pid_in_proc(poller->tracer) ||
           !proc_read_stat(directory.path).is_running;
}

/* Adds a new process to the table, if it is the build's and nobody else will. */
static void adopt(const ProcPoller *poller, const ProcStat *stat)
{
    const CollectorContext *context = poller->context;
    pid_t pid = pid_from_proc(stat->pid), parent_pid = pid_from_proc(stat->parent);
    LiveProcess parent = process_table_find(context->processes, parent_pid);
    bool is_orphan = poller->tracer == 0 && parent_pid == getppid() && parent_pid != 0;
    /* The order matters: the tracer adds a process to the table before it lets go of it. */
    if (pid == 0 || (!parent.is_polled && !is_orphan) || is_traced(poller, pid) ||
        process_table_find(context->processes, pid).id != NONE)
        return;
    int64_t start_ns = recorder_time_ns(context->recorder, proc_started_ns(stat));
    LiveProcess process = process_table_add(
        context->processes, parent.is_polled ? parent.id : ROOT_PROCESS, pid, start_ns);
    process.is_polled = true;
    process_table_update(context->processes, &process);
}

/* A cache's server forks and leaves its parent before a poll can see the exec. */
static bool is_orphaned_server(const LiveProcess *process, const ProcStat *stat)
{
    const CompilerCache *cache = compiler_cache_named(stat->name);
    return cache != nullptr && cache->has_server && process->parent == ROOT_PROCESS;
}

static void record_any_exec(const ProcPoller *poller, LiveProcess *process, const ProcStat *stat)
{
    if ((!stat->has_execed && !is_orphaned_server(process, stat)) ||
        g_str_hash(stat->name) == process->name_hash)
        return;
    /* The first program counts from the process's start, so that its children are its own. */
    bool is_first = process->arguments_hash == 0;
    RawExec exec = {.process = process->id, .time_ns = is_first ? 0 : process->seen_ns};
    exec_reader_read(poller->reader, process->pid, &exec);
    if (exec.arguments.size == 0)
        return;
    process->name_hash = g_str_hash(stat->name);
    dependency_files_expect(poller->dependencies, process, &exec);
    if (hash_arguments(&exec) == process->arguments_hash)
        return;
    process->arguments_hash = hash_arguments(&exec);
    /* Before its first exec, the command was buildstat. */
    if (process->id != ROOT_PROCESS || !is_first) {
        exec.prior_peak_rss_bytes = process->usage.peak_rss_bytes;
        exec.prior_cpu_ns = process->usage.cpu_ns;
    }
    process->usage.peak_rss_bytes = process->usage.file_rss_bytes = UNKNOWN;
    exec_report(poller->context, process, &exec, &(RootQuery){.pid = process->pid}, true);
}

static void poll_process(ProcPoller *poller, LiveProcess *process, int64_t now_ns)
{
    ProcessTable *table = poller->context->processes;
    ProcStat stat = process_table_read_stat(table, process);
    if (stat.state == 0) {
        /* Its pid may already be another process's, which must then count as new. */
        g_hash_table_remove(poller->listed, GINT_TO_POINTER(pid_in_proc(process->pid)));
    } else if (process_cpu_ns(process->pid) != process->usage.cpu_ns ||
               process->arguments_hash == 0) {
        record_any_exec(poller, process, &stat);
        Usage usage = process_read_usage(process->pid);
        usage_raise(&process->usage, &usage);
    }
    if (stat.is_running) {
        process->seen_ns = now_ns;
        process_table_update(table, process);
        return;
    }
    int64_t end_ns = process->id == ROOT_PROCESS ? now_ns : (process->seen_ns + now_ns) / 2;
    dependency_files_collect(poller->dependencies, process, process->seen_ns);
    process_table_end(table, process->id, end_ns, UNKNOWN, &process->usage);
}

/* False if there was no process to poll. */
static bool poll_all(ProcPoller *poller)
{
    g_autoptr(GArray) stats = proc_list_new(&poller->listed);
    for (guint i = 0; i < stats->len; i++)
        adopt(poller, &g_array_index(stats, ProcStat, i));

    g_autoptr(GArray) live = process_table_list(poller->context->processes);
    int64_t now_ns = recorder_now_ns(poller->context->recorder);
    bool any = false;
    for (guint i = 0; i < live->len; i++) {
        LiveProcess *process = &g_array_index(live, LiveProcess, i);
        if (process->is_polled)
            poll_process(poller, process, now_ns);
        any |= process->is_polled;
    }
    return any;
}

static void *poll_until_stopped(void *data)
{
    ProcPoller *poller = data;
    int64_t sleep_ns = SHORTEST_POLL_INTERVAL_NS;
    while (worker_sleep(&poller->worker, sleep_ns)) {
        int64_t before_ns = allowance_clock_ns();
        if (!poll_all(poller))
            worker_await_wake(&poller->worker);
        sleep_ns =
            MAX(SHORTEST_POLL_INTERVAL_NS, (allowance_clock_ns() - before_ns) * SLEEP_PER_COST);
    }
    poll_all(poller);
    return nullptr;
}

ProcPoller *proc_poller_new(const CollectorContext *context, pid_t tracer, GError **error)
{
    ProcPoller *poller = g_new(ProcPoller, 1);
    *poller = (ProcPoller){.context = context,
                           .tracer = tracer,
                           .reader = exec_reader_new(),
                           .dependencies = dependency_files_new(context, SEEN_POLLED)};
    /* What exists already is never adopted, even if it is a child of the command's parent. */
    g_array_unref(proc_list_new(&poller->listed));
    poller->worker.thread = g_thread_try_new("poller", poll_until_stopped, poller, error);
    if (poller->worker.thread == nullptr)
        g_clear_pointer(&poller, proc_poller_free);
    return poller;
}

void proc_poller_add(ProcPoller *poller, LiveProcess process, const RawExec *exec)
{
    process.is_polled = true;
    process.seen_ns = recorder_now_ns(poller->context->recorder);
    process.arguments_hash = exec != nullptr ? hash_arguments(exec) : 0;
    process.usage.cpu_ns = process_cpu_ns(process.pid);
    process_table_update(poller->context->processes, &process);
    worker_wake(&poller->worker);
}

void proc_poller_free(void *state)
{
    ProcPoller *poller = state;
    worker_stop(&poller->worker);
    dependency_files_free(poller->dependencies);
    exec_reader_free(poller->reader);
    g_hash_table_unref(poller->listed);
    g_free(poller);
}

static void *open_polling(CollectorContext *context, GError **error)
{
    if (context->files_wanted == WANT_FILES_ALL) {
        fail(error, "--files all needs bpf or ptrace capture");
        return nullptr;
    }
    ProcPoller *poller = proc_poller_new(context, 0, error);
    if (poller == nullptr)
        return nullptr;
    proc_poller_add(poller, context->command, nullptr);
    context->files = context->files_wanted == WANT_FILES_NONE ? FILES_NONE : FILES_DECLARED;
    return poller;
}

/* The method of last resort: it sees only the processes that are alive at a poll. */
const CollectorOps SAMPLE_CAPTURE = {
    .name = "sample", .open = open_polling, .close = proc_poller_free, .needs_subreaper = true};
