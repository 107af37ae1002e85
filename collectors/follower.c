#include "collectors/follower.h"

#include <libproc2/pids.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/locks.h"
#include "collectors/capture.h"
#include "collectors/kernel_text.h"
#include "collectors/pid_namespace.h"
#include "collectors/process_files.h"
#include "collectors/procps_leak.h"

constexpr int64_t MIN_INTERVAL_NS = 10 * NS_PER_MS;
enum {
    /* The pause after a tick is this many times its cost, so sampling takes 2% of a core. */
    PAUSE_PER_COST = 50,
    SELECT_LIMIT = 255, /* libproc2's */
};

enum { ITEM_PID, ITEM_PARENT, ITEM_BEGAN, ITEM_FLAGS, ITEM_STATE, ITEM_THREADS, ITEM_NAME };
static enum pids_item ITEMS[] = {PIDS_ID_PID, PIDS_ID_PPID, PIDS_TICS_BEGAN, PIDS_FLAGS,
                                 PIDS_STATE,  PIDS_NLWP,    PIDS_CMD};

typedef struct {
    pid_t listed_pid; /* as /proc numbers it */
    pid_t pid;
    pid_t parent;
    int64_t began_ticks;
    bool has_execed;
    bool ended;
    guint name_hash;
} Sighting;

typedef struct {
    int64_t id;
    int64_t began_ticks; /* tells it from a later process with the same pid */
    int64_t seen_ns;
    guint name_hash;
    guint arguments_hash;
    Usage usage;
} Followed;

struct Follower {
    Recorder *recorder;
    Adoption adoption;
    struct pids_info *pids;
    ExecReader *reader;
    GHashTable *strangers; /* listed pids that were seen and are not the build's */
    GHashTable *followed;  /* Followed by pid */
    GThread *thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wake;
    GArray *requests; /* of Request */
    bool closing;
};

typedef struct {
    pid_t pid;
    Followed process;
} Request;

static guint hash_strings(Strings strings)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(strings.data, strings.size);
    return g_bytes_hash(bytes);
}

static void select_sightings(Follower *follower, unsigned *pids, guint count, GArray *sightings)
{
    struct pids_fetch *fetch =
        TOLERATING_PROCPS_LEAK(procps_pids_select(follower->pids, pids, count, PIDS_SELECT_PID));
    for (int i = 0; fetch != nullptr && i < fetch->counts->total; i++) {
        const struct pids_result *item = fetch->stacks[i]->head;
        Sighting sighting = {
            .listed_pid = item[ITEM_PID].result.s_int,
            .pid = pid_from_proc(item[ITEM_PID].result.s_int),
            .parent = pid_from_proc(item[ITEM_PARENT].result.s_int),
            .began_ticks = (int64_t)item[ITEM_BEGAN].result.ull_int,
            .has_execed = (item[ITEM_FLAGS].result.ul_int & PF_FORKNOEXEC) == 0,
            .ended = item[ITEM_STATE].result.s_ch == 'Z' && item[ITEM_THREADS].result.s_int <= 1,
            .name_hash = g_str_hash(item[ITEM_NAME].result.str ?: ""),
        };
        g_array_append_val(sightings, sighting);
    }
}

static int oldest_first(const void *a, const void *b)
{
    const Sighting *x = a, *y = b;
    if (x->began_ticks != y->began_ticks)
        return x->began_ticks < y->began_ticks ? -1 : 1;
    return x->pid - y->pid;
}

/* Lists /proc, and reads only the processes that are new or followed: a host may have thousands. */
static GArray *look(Follower *follower)
{
    g_autoptr(GHashTable) strangers = g_steal_pointer(&follower->strangers);
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, nullptr);
    follower->strangers = g_hash_table_new(nullptr, nullptr);
    for (const char *name; proc != nullptr && (name = g_dir_read_name(proc)) != nullptr;) {
        int pid = (int)kernel_number(name);
        if (g_hash_table_contains(strangers, GINT_TO_POINTER(pid)))
            g_hash_table_add(follower->strangers, GINT_TO_POINTER(pid));
        else if (pid > 0)
            g_array_append_val(pids, pid);
    }
    GArray *sightings = g_array_new(false, false, sizeof(Sighting));
    for (guint at = 0; at < pids->len; at += SELECT_LIMIT)
        select_sightings(follower, &g_array_index(pids, unsigned, at),
                         MIN(pids->len - at, SELECT_LIMIT), sightings);
    g_array_sort(sightings, oldest_first);
    return sightings;
}

static int64_t began_ns(const Follower *follower, const Sighting *sighting)
{
    int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
    int64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - sighting->began_ticks * tick_ns - tick_ns / 2;
    return recorder_time_ns(follower->recorder, clock_now_ns() - MAX(age_ns, 0));
}

/* Returns whether the thread is to end. */
static bool take_requests(Follower *follower)
{
    pthread_mutex_lock(&follower->lock);
    g_autoptr(GArray) requests = follower->requests;
    follower->requests = g_array_new(false, false, sizeof(Request));
    bool closing = follower->closing;
    pthread_mutex_unlock(&follower->lock);
    for (guint i = 0; i < requests->len; i++) {
        const Request *request = &g_array_index(requests, Request, i);
        g_hash_table_remove(follower->strangers, GINT_TO_POINTER(pid_in_proc(request->pid)));
        g_hash_table_insert(follower->followed, GINT_TO_POINTER(request->pid),
                            g_memdup2(&request->process, sizeof(Followed)));
    }
    return closing;
}

/* Whether the tracer has it, had it until it died, or has asked us to follow it. The order matters:
 * the tracer asks before it detaches. */
static bool is_the_tracers(Follower *follower, const Sighting *sighting)
{
    if (follower->adoption.tracer == 0)
        return false;
    char status[512];
    kernel_read(process_directory(sighting->pid).path, "status", status, sizeof status);
    int64_t tracer = kernel_field(status, "TracerPid");
    if (tracer == UNKNOWN || tracer == pid_in_proc(follower->adoption.tracer) ||
        strstr(status, "\nState:\tZ") != nullptr)
        return true;
    LOCK_FOR_SCOPE(&follower->lock);
    bool requested = false;
    for (guint i = 0; i < follower->requests->len; i++)
        requested |= g_array_index(follower->requests, Request, i).pid == sighting->pid;
    return requested;
}

static Followed *adopt(Follower *follower, const Sighting *sighting)
{
    const Followed *parent =
        g_hash_table_lookup(follower->followed, GINT_TO_POINTER(sighting->parent));
    bool is_orphan = sighting->parent == follower->adoption.reaper && sighting->parent != 0;
    if ((parent == nullptr && !is_orphan) || is_the_tracers(follower, sighting)) {
        g_hash_table_add(follower->strangers, GINT_TO_POINTER(sighting->listed_pid));
        return nullptr;
    }
    Followed *process = g_new0(Followed, 1);
    process->seen_ns = began_ns(follower, sighting);
    process->id = recorder_fork(follower->recorder, parent != nullptr ? parent->id : ROOT_PROCESS,
                                sighting->pid, process->seen_ns);
    process->usage = USAGE_UNKNOWN;
    g_hash_table_insert(follower->followed, GINT_TO_POINTER(sighting->pid), process);
    return process;
}

static void note_exec(Follower *follower, Followed *process, const Sighting *sighting)
{
    /* The first program counts from the process's start, so that its children are its own. */
    RawExec exec = {.process = process->id,
                    .time_ns = process->arguments_hash != 0 ? process->seen_ns : 0};
    exec_reader_read(follower->reader, sighting->pid, &exec);
    if (exec.arguments.size == 0)
        return;
    if (hash_strings(exec.arguments) != process->arguments_hash) {
        /* Before its first exec, the command was buildstat. */
        if (process->id != ROOT_PROCESS || process->arguments_hash != 0) {
            exec.prior_peak_rss_bytes = process->usage.peak_rss_bytes;
            exec.prior_cpu_ns = process->usage.cpu_ns;
        }
        process->usage.peak_rss_bytes = UNKNOWN;
        recorder_exec(follower->recorder, &exec);
    }
    process->arguments_hash = hash_strings(exec.arguments);
    process->name_hash = sighting->name_hash;
}

static void update(Follower *follower, Followed *process, const Sighting *sighting)
{
    process->began_ticks = sighting->began_ticks;
    /* A process that has not run has nothing new to tell. */
    if (process_cpu_ns(sighting->pid) == process->usage.cpu_ns && process->arguments_hash != 0)
        return;
    if (sighting->has_execed && sighting->name_hash != process->name_hash)
        note_exec(follower, process, sighting);
    /* Counters only grow; a lower reading means that a thread or the whole process has gone. */
    Usage usage = process_read_usage(sighting->pid);
#define X(field, ...) process->usage.field = MAX(process->usage.field, usage.field);
    USAGE_FIELDS(X)
#undef X
}

static void end(Follower *follower, const Followed *process, int64_t now_ns)
{
    int64_t end_ns = process->id == ROOT_PROCESS ? now_ns : (process->seen_ns + now_ns) / 2;
    recorder_exit(follower->recorder, process->id, end_ns, UNKNOWN, &process->usage);
}

static void tick(Follower *follower)
{
    int64_t now_ns = recorder_now_ns(follower->recorder);
    g_autoptr(GArray) sightings = look(follower);
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        Followed *process = g_hash_table_lookup(follower->followed, GINT_TO_POINTER(sighting->pid));
        if (process != nullptr && process->began_ticks != 0 &&
            process->began_ticks != sighting->began_ticks)
            continue;
        process = process ?: adopt(follower, sighting);
        if (process == nullptr)
            continue;
        update(follower, process, sighting);
        if (sighting->ended)
            g_hash_table_add(follower->strangers, GINT_TO_POINTER(sighting->listed_pid));
        process->seen_ns = sighting->ended ? MIN(process->seen_ns, now_ns - 1) : now_ns;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, follower->followed);
    for (void *process; g_hash_table_iter_next(&each, nullptr, &process);) {
        if (((Followed *)process)->seen_ns != now_ns) {
            end(follower, process, now_ns);
            g_hash_table_iter_remove(&each);
        }
    }
}

/* While there is nobody to follow, the time does not count. */
static void sleep_until(Follower *follower, int64_t time_ns)
{
    LOCK_FOR_SCOPE(&follower->lock);
    while (!follower->closing && follower->requests->len == 0 &&
           g_hash_table_size(follower->followed) == 0)
        pthread_cond_wait(&follower->wake, &follower->lock);
    while (!follower->closing && cond_wait_until(&follower->wake, &follower->lock, time_ns))
        continue;
}

static void *follow(void *data)
{
    Follower *follower = data;
    int64_t pause_ns = MIN_INTERVAL_NS;
    for (bool closing = false; !closing;) {
        sleep_until(follower, clock_now_ns() + pause_ns);
        closing = take_requests(follower);
        int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        tick(follower);
        int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
        pause_ns = MAX(MIN_INTERVAL_NS, cost_ns * PAUSE_PER_COST);
    }
    return nullptr;
}

/* What exists before the build starts is not the build, even if it is buildstat's child. */
static void mark_everyone_a_stranger(Follower *follower)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, nullptr);
    for (const char *name; proc != nullptr && (name = g_dir_read_name(proc)) != nullptr;) {
        if (kernel_number(name) > 0)
            g_hash_table_add(follower->strangers, GINT_TO_POINTER(kernel_number(name)));
    }
}

Follower *follower_new(Recorder *recorder, Adoption adoption, GError **error)
{
    Follower *follower = g_new0(Follower, 1);
    follower->recorder = recorder;
    follower->adoption = adoption;
    follower->reader = exec_reader_new();
    follower->strangers = g_hash_table_new(nullptr, nullptr);
    follower->followed = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    follower->requests = g_array_new(false, false, sizeof(Request));
    pthread_mutex_init(&follower->lock, nullptr);
    pthread_cond_init(&follower->wake, nullptr);
    mark_everyone_a_stranger(follower);
    if (procps_pids_new(&follower->pids, ITEMS, G_N_ELEMENTS(ITEMS)) < 0)
        fail(error, "libproc2 cannot read /proc");
    else
        follower->thread = g_thread_try_new("follower", follow, follower, error);
    if (follower->thread == nullptr)
        g_clear_pointer(&follower, follower_free);
    return follower;
}

void follower_add(Follower *follower, pid_t pid, int64_t process, const RawExec *exec)
{
    Request request = {pid,
                       {.id = process,
                        .seen_ns = recorder_now_ns(follower->recorder),
                        .arguments_hash = exec != nullptr ? hash_strings(exec->arguments) : 0,
                        .usage = USAGE_UNKNOWN}};
    request.process.usage.cpu_ns = process_cpu_ns(pid);
    pthread_mutex_lock(&follower->lock);
    g_array_append_val(follower->requests, request);
    pthread_cond_signal(&follower->wake);
    pthread_mutex_unlock(&follower->lock);
}

void follower_free(Follower *follower)
{
    if (follower->thread != nullptr) {
        pthread_mutex_lock(&follower->lock);
        follower->closing = true;
        pthread_cond_signal(&follower->wake);
        pthread_mutex_unlock(&follower->lock);
        g_thread_join(follower->thread);
    }
    procps_pids_unref(&follower->pids);
    exec_reader_free(follower->reader);
    g_hash_table_unref(follower->strangers);
    g_hash_table_unref(follower->followed);
    g_array_unref(follower->requests);
    g_free(follower);
}
