/* The caps that a job meets once it runs: a lock, or a server that is part of the build. The time
 * for which it waited for a lock is taken out of the job, since the replay makes its own. */
#include "report/analysis/graph/steps.h"

#include "base/heap.h"
#include "base/order.h"
#include "base/paths.h"
#include "base/share.h"
#include "recording/model/words.h"

/* A command's lock file stands among its first few words. */
constexpr size_t LOCKING_WORDS = 12;
/* A job that holds a lock for less of its work than this is replayed without it. */
constexpr double LEAST_LOCKED_SHARE = 0.01;
/* Samples miss some of a hold's start and end, so this much of a job stands for all of it. */
constexpr double WHOLLY_LOCKED_SHARE = 0.75;
/* A driver is replayed with its lock from start to end, or else without it. */
constexpr double LEAST_DRIVER_SHARE = 0.5;

/* A job's use of the first lock or server that it met. */
typedef struct {
    int32_t lock; /* among LockScan.locks, from 1; 0 for none */
    bool is_sampled;
    int64_t waited_ns;
    int64_t held_ns;
    int64_t held_until_ns;
} LockUse;

typedef struct {
    Cap cap;
    int32_t number; /* among the graph's caps, from 1; 0 until it has one */
    int32_t job_count;
    int32_t holder_count; /* the jobs that were seen to hold it, */
    double share_sum;     /* and the sum of their locked shares */
    Heap clients;         /* of a server, by the end of their wait */
} Lock;

typedef struct {
    Graph *graph;
    LockUse *uses;       /* by job; null until there is one */
    GHashTable *numbers; /* of the locks, from 1, by server and name */
    GArray *locks;
} LockScan;

static Lock *lock_of(const LockScan *scan, const LockUse *use)
{
    return &g_array_index(scan->locks, Lock, use->lock - 1);
}

/* Null where the job has another lock already. */
static LockUse *use_lock(LockScan *scan, int32_t job, Cap cap)
{
    char *key = g_strdup_printf("%d %s", cap.invocation, cap.name);
    int32_t number = GPOINTER_TO_INT(g_hash_table_lookup(scan->numbers, key));
    if (number == 0) {
        cap.name = g_intern_string(cap.name);
        number = (int32_t)g_array_append_val(scan->locks, ((Lock){.cap = cap}))->len;
    }
    g_hash_table_insert(scan->numbers, key, GINT_TO_POINTER(number));
    scan->uses = scan->uses ?: g_new0(LockUse, scan->graph->job_count);
    LockUse *use = &scan->uses[job];
    if (use->lock == 0) {
        use->lock = number;
        lock_of(scan, use)->job_count++;
    }
    return use->lock == number ? use : nullptr;
}

/* Holds must come in order of their start. */
static void note_hold(LockUse *use, int64_t from_ns, int64_t until_ns)
{
    use->held_ns += MAX(until_ns - MAX(from_ns, use->held_until_ns), 0);
    use->held_until_ns = MAX(use->held_until_ns, until_ns);
}

/* A command that locks a file is a wrapper, and starts what it wraps once it has the lock. */
static void scan_commands(LockScan *scan)
{
    const Invocations *invocations = scan->graph->invocations;
    const Recording *recording = invocations->recording;
    g_auto(Words) words = {};
    g_autoptr(GString) path = g_string_new(nullptr);
    for (int32_t i = 0; i < (int32_t)recording->exec_count; i++) {
        const Invocation *invocation = &invocations->items[invocations->of_exec[i]];
        if (invocation->exec <= i)
            continue;
        const Exec *exec = &recording->execs[i], *wrapped = &recording->execs[invocation->exec];
        words_read_first(&words, recording, exec->command, LOCKING_WORDS);
        char *const *operands = command_lock_operands(words.argv);
        if (operands == nullptr || operands[1] == nullptr)
            continue;
        LockUse *use =
            use_lock(scan, scan->graph->job_of_invocation[invocations->of_exec[i]],
                     (Cap){CAP_LOCK, 1, NONE, path_resolve(path, exec->directory, operands[0])});
        if (use == nullptr)
            continue;
        use->waited_ns += MAX(wrapped->time_ns - exec->time_ns, 0);
        note_hold(use, wrapped->time_ns, invocation->end_ns);
    }
}

/* A sampled wait can seem to outlast its process. */
static int64_t wait_end_ns(const LockScan *scan, const Wait *wait)
{
    const Process *process = &scan->graph->invocations->recording->processes[wait->process];
    return MAX(MIN(wait->time_ns, process->end_ns), wait->start_ns);
}

static void note_lock(LockScan *scan, const Wait *wait, int32_t job, bool holds)
{
    LockUse *use = use_lock(scan, job, (Cap){CAP_LOCK, 1, NONE, wait->object});
    if (use == nullptr)
        return;
    use->is_sampled = true;
    if (holds)
        note_hold(use, wait->start_ns, wait_end_ns(scan, wait));
    else
        use->waited_ns += wait_end_ns(scan, wait) - wait->start_ns;
}

/* A server is taken to serve as many at once as were seen to wait for it. */
static void note_server_wait(LockScan *scan, const Wait *wait, int32_t client, int32_t server)
{
    const Invocation *invocation = &scan->graph->invocations->items[server];
    const Job *job = &scan->graph->jobs[client];
    /* What a cache's server or a daemon runs is its clients' own work. See servers.c. */
    if (job->child_count > 0 || job->is_background || invocation->role == ROLE_BUILD_TOOL ||
        invocation->is_server)
        return;
    LockUse *use = use_lock(scan, client, (Cap){CAP_SERVER, 1, server, invocation->tool});
    if (use == nullptr)
        return;
    Lock *lock = lock_of(scan, use);
    while (heap_has_due(&lock->clients, (double)wait->start_ns))
        heap_pop(&lock->clients);
    heap_push(&lock->clients, (double)wait->time_ns, client);
    lock->cap.slots = MAX(lock->cap.slots, (int32_t)lock->clients.count);
    note_hold(use, wait->start_ns, wait->time_ns);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE((*(const Wait *const *)a)->start_ns, (*(const Wait *const *)b)->start_ns);
}

/* A wait for something outside the build stays a sleep. */
static void scan_waits(LockScan *scan)
{
    const Invocations *invocations = scan->graph->invocations;
    const int32_t *job_of = scan->graph->job_of_invocation;
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    for (size_t i = 0; i < invocations->recording->wait_count; i++) {
        Wait *wait = &invocations->recording->waits[i];
        if (wait->peer != UNKNOWN || wait->kind == WAIT_LOCK_HELD)
            g_ptr_array_add(waits, wait);
    }
    g_ptr_array_sort(waits, by_start);
    for (size_t i = 0; i < waits->len; i++) {
        const Wait *wait = waits->pdata[i];
        int32_t job = job_of[invocation_at(invocations, wait->process, wait->time_ns)];
        bool holds = wait->kind == WAIT_LOCK_HELD;
        int32_t peer = holds ? NONE : invocation_at(invocations, wait->peer, wait->time_ns);
        if (!holds && job == job_of[peer])
            continue;
        if ((holds || wait->kind == WAIT_LOCK) && wait->object != nullptr)
            note_lock(scan, wait, job, holds);
        else if (wait->kind == WAIT_SOCKET || wait->kind == WAIT_PIPE)
            note_server_wait(scan, wait, job, peer);
    }
}

static bool locks_descriptor(const Invocations *invocations, const Invocation *invocation,
                             Words *words)
{
    if (invocation->role != ROLE_WRAPPER || invocation->parent == NONE)
        return false;
    words_read_first(words, invocations->recording, invocation_command(invocations, invocation),
                     LOCKING_WORDS);
    char *const *operands = command_lock_operands(words->argv);
    return operands != nullptr && operands[1] == nullptr;
}

/* A command that locks a descriptor gives the exact times, but not which lock. A job that the
 * samples missed is taken to use the one that other such jobs were seen to share. */
static void scan_descriptor_commands(LockScan *scan)
{
    const Invocations *invocations = scan->graph->invocations;
    const Process *processes = invocations->recording->processes;
    g_auto(Words) words = {};
    g_autoptr(GArray) lockers = g_array_new(false, false, sizeof(int32_t));
    int32_t shared = 0;
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        if (!locks_descriptor(invocations, &invocations->items[i], &words))
            continue;
        g_array_append_val(lockers, i);
        LockUse *use = &scan->uses[scan->graph->job_of_invocation[i]];
        *use = (LockUse){.lock = use->lock};
        if (use->lock > 0 && lock_of(scan, use)->job_count > 1)
            shared = use->lock;
    }
    for (size_t i = 0; i < lockers->len; i++) {
        int32_t index = g_array_index(lockers, int32_t, i);
        const Invocation *locker = &invocations->items[index];
        LockUse *use = &scan->uses[scan->graph->job_of_invocation[index]];
        use->lock = use->lock ?: shared;
        use->waited_ns += invocation_wall_ns(locker);
        /* The shell that opened the descriptor keeps it until it ends. */
        int64_t shell = MAX(processes[locker->process].parent, 0);
        note_hold(use, locker->end_ns, processes[shell].end_ns);
    }
}

static double locked_share(const Job *job, const LockUse *use)
{
    return MIN(share_of(use->held_ns, MAX(job_wall_ns(job) - use->waited_ns, use->held_ns)), 1);
}

/* A job that only waited, like the last in a queue, is taken to be like those that were seen to
 * hold the lock. */
static void give_lock(Graph *graph, Job *job, const LockUse *use, Lock *lock)
{
    double share =
        use->held_ns > 0 ? locked_share(job, use) : lock->share_sum / MAX(lock->holder_count, 1);
    if (job->child_count > 0)
        share = share >= LEAST_DRIVER_SHARE;
    else if (use->is_sampled && share >= WHOLLY_LOCKED_SHARE)
        share = 1;
    if (lock->job_count < 2 || share < LEAST_LOCKED_SHARE)
        return;
    lock->number = lock->number ?: caps_add(graph, lock->cap) + 1;
    job->lock = lock->number - 1;
    job->locked_share = (float)share;
    job->lock_wait_ns = CLAMP(job_wall_ns(job) - use->held_ns, 0, use->waited_ns);
}

/* The replay could never end if a holder's jobs needed a lock, or the slot of a job that waits. */
static void give_locks(LockScan *scan)
{
    Graph *graph = scan->graph;
    for (size_t i = 0; i < graph->job_count; i++) {
        const LockUse *use = &scan->uses[i];
        if (use->lock > 0 && use->held_ns > 0) {
            lock_of(scan, use)->holder_count++;
            lock_of(scan, use)->share_sum += locked_share(&graph->jobs[i], use);
        }
    }
    g_autofree bool *is_locked = g_new0(bool, graph->job_count);
    g_autofree int64_t *unspent_ns = g_new0(int64_t, graph->job_count);
    for (size_t i = 1; i < graph->job_count; i++) {
        Job *job = &graph->jobs[i];
        bool has_slot = job->pool != NONE || job->child_count == 0 ||
                        graph->jobs[job->parent].inner_pool == NONE;
        if (scan->uses[i].lock > 0 && has_slot && !is_locked[job->parent])
            give_lock(graph, job, &scan->uses[i], lock_of(scan, &scan->uses[i]));
        is_locked[i] = is_locked[job->parent] || job->lock != NONE;
        /* A driver's wait came before its jobs, and passed for the time that it took to start them.
         */
        unspent_ns[i] = job->lock_wait_ns;
        int64_t spent_ns = MIN(unspent_ns[job->parent], job->dispatch_ns);
        unspent_ns[job->parent] -= spent_ns;
        job->dispatch_ns -= spent_ns;
    }
}

static void clear_lock(void *lock)
{
    heap_clear(&((Lock *)lock)->clients);
}

void locks_find(Graph *graph)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GArray) locks = g_array_new(false, false, sizeof(Lock));
    g_array_set_clear_func(locks, clear_lock);
    LockScan scan = {graph, nullptr, numbers, locks};
    /* Commands come first, because their times are exact and those of waits only sampled. */
    scan_commands(&scan);
    scan_waits(&scan);
    if (scan.uses == nullptr)
        return;
    scan_descriptor_commands(&scan);
    give_locks(&scan);
    g_free(scan.uses);
}
