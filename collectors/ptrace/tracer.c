/* Every stop goes through on_stop, which ends by resuming the task. What comes before can only
 * change how, or put it off for a bounded time or at a governor's order. So a stop that nobody
 * foresaw costs data, and not the build. */
#include "collectors/ptrace/tracer.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/paths.h"
#include "collectors/daemons/news.h"
#include "collectors/declared/dependency_files.h"
#include "collectors/declared/drivers.h"
#include "collectors/inputs/inputs.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/proc/poller.h"
#include "collectors/ptrace/file_stops.h"
#include "collectors/ptrace/holding.h"
#include "collectors/ptrace/interrupted_calls.h"
#include "collectors/ptrace/tracees.h"
#include "toolchains/markers.h"
#include "toolchains/programs.h"

/* A system call makes two stops, of some microseconds each. */
enum {
    /* From fork to exec, the runtimes of C, Go and Python make up to 150 calls. Python makes about
     * as many again if it first loads ctypes. */
    CHILD_CALL_STOPS = 2 * 1000,
    /* gdb makes about 2,000 calls before it attaches. */
    TRACER_CALL_STOPS = 2 * 10000,
    /* The kernel reports the first stopped task on its list, so those that make call after call
     * would starve the rest, even one that they spin for. After this many stops, they are deferred
     * until the rest have been served. */
    CALL_STOPS_PER_ROUND = 64,
};

/* For a task to come to a stop so that it can be detached. One in a disk wait may never do so. */
constexpr int64_t RELEASE_TIMEOUT_NS = 500 * NS_PER_MS;

static const char *const RELEASE_REASONS[PROGRAM_KIND_COUNT] = {
    [PROGRAM_SANITIZED] = "uses a sanitizer",
    [PROGRAM_SEEKS_DEBUGGER] = "looks for a debugger",
    [PROGRAM_INTERRUPTIBLE] = "waits in calls that a tracer would interrupt",
    [PROGRAM_SERVES_FILES] = "serves a file system",
    [PROGRAM_PRIVILEGED] = "needs its privileges",
};

typedef struct {
    pid_t tid;
    int signal;         /* to deliver */
    bool job_control;   /* it would have stopped without us too */
    bool cannot_detach; /* a later stop will serve better */
    bool dies_untraced; /* it is to be detached, though its other threads are not */
    bool is_first;      /* of a task that may not be known yet */
    bool yields;        /* to the other tasks that are stopped */
    bool may_last;      /* it has nothing to deliver, and is in no call that has yet to end */
    pid_t awaited;      /* a task that must be detached first, or 0 */
    int64_t deadline_ns;
} Stop;

typedef struct {
    const CollectorContext *context;
    Tracees tracees;
    DependencyFiles *dependencies;
    FileStops *file_stops;     /* null unless every call is watched for its files */
    ProcPoller *poller;        /* started when first needed */
    pid_t new_task;            /* in its first stop, while we look at one more event */
    GHashTable *unknown_tasks; /* that have been resumed once, before we knew whose they are */
    GArray *deferred;          /* of Stop: those that are resumed a moment later */
    int call_stops;            /* for files, since a wait last found no task stopped */
    Holding holding;
} Tracer;

static Tracee *find(const Tracer *tracer, pid_t tid)
{
    return tracees_find(&tracer->tracees, tid);
}

static void stop_watching_files(Tracer *tracer, const Tracee *tracee)
{
    dependency_files_forget(tracer->dependencies, &tracee->process);
    if (tracer->file_stops != nullptr)
        file_stops_end(tracer->file_stops, &tracee->process);
}

/* Without `usage`, it runs on untraced. */
static void tell_holder_of_end(const Tracer *tracer, const Tracee *tracee, const Usage *usage)
{
    const Holder *holder = tracer->holding.holder;
    if (holder != nullptr)
        holder->note_end(holder->state, tracee->process.pid, usage);
}

/* Before its first thread is detached: has it polled from now on, or measures it if the build is
 * over. `exec` is the one that it has just made, or null. */
static void hand_over(Tracer *tracer, Tracee *tracee, const RawExec *exec)
{
    if (tracee->handed_over)
        return;
    tracee->handed_over = true;
    stop_watching_files(tracer, tracee);
    if (tracer->tracees.command_ended) {
        process_table_measure_survivor(tracer->context->processes, &tracee->process);
        return;
    }
    tell_holder_of_end(tracer, tracee, nullptr);
    if (tracer->file_stops != nullptr)
        recorder_lose_file_events(tracer->context->recorder, 1);
    tracer->poller = tracer->poller ?: proc_poller_new(tracer->context, gettid(), nullptr);
    if (tracer->poller != nullptr)
        proc_poller_add(tracer->poller, tracee->process, exec);
}

/* New tasks. */

static Tracee *add_process(Tracer *tracer, Tracee *parent, pid_t pid)
{
    int64_t parent_id = parent != nullptr ? parent->process.id : ROOT_PROCESS;
    int64_t now_ns = recorder_now_ns(tracer->context->recorder);
    Tracee tracee = {.process =
                         process_table_add(tracer->context->processes, parent_id, pid, now_ns),
                     .program = {PROGRAM_UNKNOWN, "A program", NONE},
                     .account = account_new()};
    if (parent != nullptr) {
        tracee.parent_pid = parent->process.pid;
        tracee.program = parent->program;
        tracee.dies_untraced = parent->program.kind == PROGRAM_TRUSTS_PIDFD;
        account_fork(&parent->account);
    }
    tracee.call_stops_left = tracee.program.kind != PROGRAM_PLAIN ? CHILD_CALL_STOPS : 0;
    if (tracer->tracees.command_ended || (parent != nullptr && parent->state == TRACEE_RELEASING))
        tracee.state = TRACEE_RELEASING;
    const Holder *holder = tracer->holding.holder;
    if (holder != nullptr)
        holder->note_fork(holder->state, tracee.parent_pid, pid);
    return tracees_add_process(&tracer->tracees, &tracee);
}

/* For a task that reports before its creator's fork does. Holding it until then would hang it,
 * should the creator be killed first. Null for a thread of a process that was let go. */
static Tracee *add_unknown_task(Tracer *tracer, pid_t tid)
{
    if (task_is_thread_of(tid, tid))
        return add_process(tracer, find(tracer, task_parent(tid)), tid);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracer->tracees.by_tid);
    for (void *key, *tracee; g_hash_table_iter_next(&each, &key, &tracee);) {
        pid_t pid = ((Tracee *)tracee)->process.pid;
        if (GPOINTER_TO_INT(key) == pid && task_is_thread_of(tid, pid)) {
            tracees_add_thread(&tracer->tracees, tracee, tid);
            return tracee;
        }
    }
    return nullptr;
}

static void on_fork(Tracer *tracer, Tracee *creator, pid_t tid)
{
    pid_t child = task_new_child(tid);
    /* It may have been added already, and even have come and gone. */
    if (child == 0 || find(tracer, child) != nullptr || !task_is_traced(child))
        return;
    Tracee *tracee = creator;
    if (task_is_thread_of(child, creator->process.pid))
        tracees_add_thread(&tracer->tracees, creator, child);
    else
        tracee = add_process(tracer, creator, child);
    if (tracee->state == TRACEE_RELEASING)
        task_interrupt(child);
}

/* Programs, and the calls that they make. */

static void become_tracer(Tracee *tracee)
{
    tracee->program.kind = PROGRAM_TRACER;
    if (tracee->program.outer_tracer == NONE)
        tracee->program.outer_tracer = tracee->process.id;
    tracee->call_stops_left = TRACER_CALL_STOPS;
}

static void note_tracer(Tracer *tracer, const Tracee *tracee)
{
    recorder_blind_spot(tracer->context->recorder,
                        "%s uses ptrace itself, so some processes were sampled, not traced.",
                        tracee->program.name);
}

static void note_release(Tracer *tracer, const Tracee *tracee, ProgramKind kind)
{
    recorder_blind_spot(tracer->context->recorder,
                        "%s %s, so it and its children were sampled, not traced.",
                        tracee->program.name, RELEASE_REASONS[kind]);
}

/* For one whose program did not show it. */
static void release_file_server(Tracer *tracer, Tracee *server)
{
    if (server == nullptr)
        return;
    note_release(tracer, server, PROGRAM_SERVES_FILES);
    tracees_release(&tracer->tracees, server);
}

/* Read while it is stopped: it may change directory or overwrite its arguments. */
static void on_exec(Tracer *tracer, Tracee *tracee, const TraceEvent *event, RawExec *exec)
{
    tracees_keep_only_leader(&tracer->tracees, tracee);
    *exec = (RawExec){.process = tracee->process.id,
                      .time_ns = recorder_now_ns(tracer->context->recorder)};
    account_exec(&tracee->account, tracee->process.pid, &event->rusage, exec);
    ProgramKind kind = task_read_exec(tracer->tracees.kernel, tracee->process.pid, exec);
    tracee->program.kind = kind;
    g_strlcpy(tracee->program.name, path_name(exec->arguments.data), sizeof tracee->program.name);
    tracee->call_stops_left = kind == PROGRAM_NAMES_PTRACE ? TRACER_CALL_STOPS : 0;
    if (kind == PROGRAM_TRACER)
        become_tracer(tracee);
    if (is_unmounter(tracee->program.name) &&
        has_marker(exec->environment.data, exec->environment.size, FUSE_HELPER_VARIABLES))
        release_file_server(tracer, find(tracer, tracee->parent_pid));
    if (!tracee->handed_over && tracer->file_stops != nullptr)
        file_stops_exec(tracer->file_stops, &tracee->process, exec);
    else if (!tracee->handed_over)
        dependency_files_expect(tracer->dependencies, &tracee->process, exec);
    const Holder *holder = tracer->holding.holder;
    if (holder != nullptr && holder->note_exec(holder->state, tracee->process.pid, exec))
        tracee->is_held = true;
    if (RELEASE_REASONS[kind] == nullptr)
        return;
    note_release(tracer, tracee, kind);
    hand_over(tracer, tracee, exec);
    tracee->state = kind == PROGRAM_PRIVILEGED ? TRACEE_REEXECUTING : TRACEE_RELEASING;
}

/* The attach is deferred until we have let go of its target. */
static void on_attach(Tracer *tracer, Tracee *caller, pid_t number, Stop *stop)
{
    become_tracer(caller);
    g_autoptr(GArray) tids = tracees_list_threads(&tracer->tracees);
    for (guint i = 0; i < tids->len && stop->awaited == 0; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (find(tracer, tid) == caller || pid_as_seen_by(stop->tid, tid) != number)
            continue;
        note_tracer(tracer, caller);
        tracees_release(&tracer->tracees, find(tracer, tid));
        stop->awaited = tid;
    }
}

static void on_call(Tracer *tracer, Tracee *tracee, Stop *stop)
{
    if (tracee->state == TRACEE_REEXECUTING) {
        if (reexec_advance(&tracee->reexec, stop->tid))
            tracee->state = TRACEE_RELEASING;
        return;
    }
    CallStop call = task_read_call(stop->tid);
    stop->yields = tracer->file_stops != nullptr && ++tracer->call_stops >= CALL_STOPS_PER_ROUND;
    if (tracer->file_stops != nullptr && !tracee->handed_over &&
        file_stops_call(tracer->file_stops, &tracee->process, stop->tid, &call))
        release_file_server(tracer, tracee);
    if (call.kind == CALL_TRACE_ME) {
        note_tracer(tracer, tracee);
        tracees_release(&tracer->tracees, tracee);
    } else if (call.kind == CALL_ATTACH) {
        on_attach(tracer, tracee, call.target, stop);
    } else if (tracee->call_stops_left > 0 && --tracee->call_stops_left == 0 &&
               tracee->program.kind == PROGRAM_TRACER) {
        /* Watching for longer would slow it. It may yet attach to any of its descendants. */
        note_tracer(tracer, tracee);
        tracees_release_beneath(&tracer->tracees, tracee->program.outer_tracer);
    }
    /* If our interrupt has cut the call short, that can be undone only at a stop of its own. */
    stop->cannot_detach = call.kind == CALL_LEFT;
    if (stop->cannot_detach && tracee->state == TRACEE_RELEASING)
        task_interrupt(stop->tid);
}

/* Stops and deaths. */

static void record_end(Tracer *tracer, Tracee *tracee, int status, const struct rusage *rusage)
{
    stop_watching_files(tracer, tracee);
    Usage usage = account_close(&tracee->account, rusage);
    process_table_end(tracer->context->processes, tracee->process.id,
                      recorder_now_ns(tracer->context->recorder), status, &usage);
    tell_holder_of_end(tracer, tracee, &usage);
}

static void on_exit_begun(Tracer *tracer, Tracee *tracee, const TraceEvent *event, Stop *stop)
{
    stop->cannot_detach = true; /* we want to see its death */
    if (event->tid == tracee->process.pid &&
        dependency_files_is_expected(tracer->dependencies, &tracee->process) &&
        WIFEXITED(task_exit_status(event->tid)))
        dependency_files_collect(tracer->dependencies, &tracee->process,
                                 recorder_now_ns(tracer->context->recorder));
    /* The OOM killer's victim still has its memory here, and reading /proc would wait for some. Its
     * rusage has most of its figures, unless it has children. */
    if (tracee->account.has_children || task_exit_status(event->tid) != SIGKILL)
        account_thread_exit(&tracee->account, tracee->process.pid, event->tid, &event->rusage);
    /* Its pidfd is readable at its death, but while it is traced its parent cannot reap it yet. */
    stop->dies_untraced = tracee->dies_untraced && event->tid == tracee->process.pid;
    if (stop->dies_untraced && tracee->other_threads == 0)
        record_end(tracer, tracee, task_exit_status(event->tid), &event->rusage);
}

/* A task that we do not know stops at its next call, by which time its creator has most likely
 * reported. */
static bool stops_at_calls(const Tracer *tracer, const Tracee *tracee)
{
    return tracee == nullptr || tracee->state == TRACEE_REEXECUTING ||
           (tracee->state == TRACEE_TRACED &&
            (tracee->call_stops_left > 0 || tracer->file_stops != nullptr));
}

static void resume(Tracer *tracer, const Stop *stop)
{
    Tracee *tracee = find(tracer, stop->tid);
    if (!stop->job_control &&
        holding_keeps(&tracer->holding, &tracer->tracees, stop->tid, stop->may_last))
        return;
    Resume how = stops_at_calls(tracer, tracee) ? RESUME_UNTIL_CALL : RESUME_RUN;
    if (stop->job_control)
        how = RESUME_LISTEN;
    if (tracee != nullptr ? tracee->state == TRACEE_RELEASING && !stop->cannot_detach
                          : !stop->is_first)
        how = RESUME_DETACH;
    bool detaches_tracee = how == RESUME_DETACH && tracee != nullptr;
    if (detaches_tracee)
        hand_over(tracer, tracee, nullptr);
    if (stop->dies_untraced)
        how = RESUME_DETACH;
    if (task_resume(tracer->tracees.kernel, stop->tid, how, stop->signal) &&
        (detaches_tracee || stop->dies_untraced))
        tracees_remove_thread(&tracer->tracees, tracee, stop->tid);
}

static void on_stop(Tracer *tracer, const TraceEvent *event)
{
    int cause = event->status >> 16, signal = WSTOPSIG(event->status);
    bool at_call = cause == 0 && signal == (SIGTRAP | 0x80);
    Stop stop = {.tid = event->tid,
                 .signal = cause == 0 && !at_call ? signal : 0,
                 .job_control = cause == PTRACE_EVENT_STOP && signal != SIGTRAP};
    /* A new task's first stop, or the one that task_interrupt asked for. */
    bool is_trap = cause == PTRACE_EVENT_STOP && signal == SIGTRAP;
    stop.may_last = is_trap || cause == PTRACE_EVENT_EXEC;
    if (stop.tid == tracer->context->command.pid)
        tracer->holding.command_is_stopped = stop.job_control;
    Tracee *tracee = find(tracer, stop.tid);
    /* Its first stop often comes just before its creator's, and asking /proc would be slow. */
    if (tracee == nullptr && is_trap && !tracer->tracees.command_ended) {
        tracer->new_task = stop.tid;
        return;
    }
    tracee = tracee ?: add_unknown_task(tracer, stop.tid);

    RawExec exec = {.process = NONE};
    LiveProcess process = tracee != nullptr ? tracee->process : (LiveProcess){};
    if (is_trap || stop.signal != 0)
        restart_interrupted_call(stop.tid, stops_at_calls(tracer, tracee));
    if (tracee != nullptr && at_call)
        on_call(tracer, tracee, &stop);
    else if (tracee != nullptr && cause == PTRACE_EVENT_EXEC)
        on_exec(tracer, tracee, event, &exec);
    else if (tracee != nullptr && cause >= PTRACE_EVENT_FORK && cause <= PTRACE_EVENT_CLONE)
        on_fork(tracer, tracee, stop.tid);
    else if (tracee != nullptr && cause == PTRACE_EVENT_EXIT)
        on_exit_begun(tracer, tracee, event, &stop);

    if (stop.awaited != 0 || stop.yields) {
        stop.deadline_ns = trace_now_ns() + RELEASE_TIMEOUT_NS;
        g_array_append_val(tracer->deferred, stop);
    } else {
        resume(tracer, &stop);
    }
    /* Afterwards, so that the build does not wait for it. */
    if (exec.process == NONE)
        return;
    recorder_exec(tracer->context->recorder, &exec);
    daemon_news_exec(tracer->context->daemon_news, &process, &exec);
    drivers_note_exec(tracer->context->drivers, &process, &exec, &(RootQuery){.pid = process.pid});
    inputs_note_exec(tracer->context->inputs, &process, &exec, &(RootQuery){.pid = process.pid});
}

static void on_death(Tracer *tracer, const TraceEvent *event)
{
    Tracee *tracee = find(tracer, event->tid);
    if (tracee == nullptr) {
        recorder_lose_events(tracer->context->recorder, 1);
    } else if (event->tid != tracee->process.pid) {
        if (tracee->leader_detached && tracee->other_threads == 1 && !tracee->handed_over)
            record_end(tracer, tracee, event->status, &event->rusage);
        tracees_remove_thread(&tracer->tracees, tracee, event->tid);
    } else {
        Tracee *parent = find(tracer, tracee->parent_pid);
        if (parent != nullptr)
            account_child_death(&parent->account, &event->rusage);
        record_end(tracer, tracee, event->status, &event->rusage);
        tracees_remove_process(&tracer->tracees, tracee);
    }
}

/* `reporter` has just had an event. If it was deferred, it has been killed, and needs no resuming.
 */
static void resume_deferred(Tracer *tracer, pid_t reporter)
{
    for (guint i = tracer->deferred->len; i-- > 0;) {
        Stop stop = g_array_index(tracer->deferred, Stop, i);
        bool waits = stop.awaited != 0 ? task_is_traced(stop.awaited) : reporter != 0;
        if (stop.tid != reporter && waits && trace_now_ns() < stop.deadline_ns)
            continue;
        g_array_remove_index_fast(tracer->deferred, i);
        if (stop.tid != reporter)
            resume(tracer, &stop);
    }
}

static void obey_holder(Tracer *tracer)
{
    g_autoptr(GArray) freed = holding_update(&tracer->holding, &tracer->tracees);
    for (guint i = 0; freed != nullptr && i < freed->len; i++) {
        pid_t tid = g_array_index(freed, pid_t, i);
        g_hash_table_remove(tracer->tracees.left_asleep, GINT_TO_POINTER(tid));
        resume(tracer, &(Stop){.tid = tid, .may_last = true});
    }
}

/* Whether some tasks have been left asleep, and no others remain. */
static bool only_sleepers_remain(const Tracer *tracer)
{
    guint left_asleep = g_hash_table_size(tracer->tracees.left_asleep);
    g_autoptr(GArray) tids = left_asleep > 0 ? tracees_list_threads(&tracer->tracees) : nullptr;
    return left_asleep > 0 && tids->len == left_asleep &&
           g_hash_table_size(tracer->unknown_tasks) == 0;
}

/* False once there is nobody left to serve. */
static bool serve(Tracer *tracer)
{
    obey_holder(tracer);
    Stop first = {.tid = tracer->new_task, .is_first = true, .may_last = true};
    tracer->new_task = 0;
    Timeout timeout = tracer->deferred->len > 0 || tracer->tracees.command_ended ? TIMEOUT_BRIEF
                                                                                 : TIMEOUT_INFINITE;
    if (first.tid != 0 || tracer->call_stops >= CALL_STOPS_PER_ROUND)
        timeout = TIMEOUT_ZERO;
    TraceEvent event = {};
    WaitResult result =
        timeout == TIMEOUT_INFINITE && tracer->holding.holder != nullptr
            ? trace_wait_until(tracer->tracees.kernel, tracer->holding.due_ns, &event)
            : trace_wait(tracer->tracees.kernel, timeout, &event);
    pid_t reporter = result == WAIT_EVENT ? event.tid : 0;
    if (reporter == 0)
        tracer->call_stops = 0;
    if (reporter != 0)
        holding_note_event(&tracer->holding, &event);
    resume_deferred(tracer, reporter);
    g_hash_table_remove(tracer->unknown_tasks, GINT_TO_POINTER(reporter));
    g_hash_table_remove(tracer->tracees.left_asleep, GINT_TO_POINTER(reporter));
    if (reporter != 0 && WIFSTOPPED(event.status))
        on_stop(tracer, &event);
    else if (reporter != 0)
        on_death(tracer, &event);

    if (first.tid != 0 && first.tid != reporter) {
        if (find(tracer, first.tid) == nullptr)
            g_hash_table_add(tracer->unknown_tasks, GINT_TO_POINTER(first.tid));
        resume(tracer, &first);
    }
    return result == WAIT_EVENT || (result == WAIT_NOTHING_YET && !only_sleepers_remain(tracer));
}

static void interrupt(void *tid, void *, void *)
{
    task_interrupt(GPOINTER_TO_INT(tid));
}

void tracer_run(const CollectorContext *context, const atomic_bool *ended)
{
    g_autoptr(GHashTable) unknown_tasks = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) deferred = g_array_new(false, false, sizeof(Stop));
    Tracer tracer = {.context = context,
                     .tracees = tracees_new(),
                     .dependencies = dependency_files_new(context, SEEN_STOPPED),
                     .unknown_tasks = unknown_tasks,
                     .deferred = deferred,
                     .holding = holding_new(context->holder)};
    if (context->files_wanted == WANT_FILES_ALL)
        tracer.file_stops = file_stops_new(context);
    tracees_add_process(&tracer.tracees, &(Tracee){.process = context->command,
                                                   .program = {PROGRAM_PLAIN, "", NONE},
                                                   .account = account_new()});
    while ((!*ended || tracer.new_task != 0) && serve(&tracer))
        continue;

    /* The kernel detaches all tracees when this thread ends, but a daemon in the middle of an exec
     * would then lose its privileges. So we stop and detach each one, and leave to the kernel only
     * those that cannot stop or that sleep in a transfer. */
    tracer.tracees.command_ended = true;
    tracees_release_beneath(&tracer.tracees, NONE);
    g_hash_table_foreach(unknown_tasks, interrupt, nullptr);
    int64_t deadline_ns = trace_now_ns() + RELEASE_TIMEOUT_NS;
    while (serve(&tracer) && trace_now_ns() < deadline_ns)
        continue;
    g_clear_pointer(&tracer.poller, proc_poller_free);
    g_clear_pointer(&tracer.file_stops, file_stops_free);
    dependency_files_free(tracer.dependencies);
    holding_clear(&tracer.holding);
    tracees_clear(&tracer.tracees);
}
