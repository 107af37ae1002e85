#include "collectors/ptrace/handlers.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/strings.h"
#include "toolchains/job_traits.h"
#include "toolchains/markers.h"
#include "toolchains/programs.h"

/* A system call makes two stops, of some microseconds each. */
enum {
    /* From fork to exec, the runtimes of C, Go and Python make up to 150 calls. Python makes about
     * as many again if it first loads ctypes. */
    CHILD_CALL_STOPS = 2 * 1000,
    /* gdb makes about 2,000 calls before it attaches. */
    TRACER_CALL_STOPS = 2 * 10000,
};

static const char *const RELEASE_REASONS[PROGRAM_KIND_COUNT] = {
    [PROGRAM_SANITIZED] = "uses a sanitizer",
    [PROGRAM_SEEKS_DEBUGGER] = "looks for a debugger",
    [PROGRAM_INTERRUPTIBLE] = "waits in calls that a tracer would interrupt",
    [PROGRAM_SERVES_FILES] = "serves a file system",
    [PROGRAM_PRIVILEGED] = "needs its privileges",
};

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

void tracer_hand_over(Tracer *tracer, Tracee *tracee, const RawExec *exec)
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

/* At a stop of its own, since an interrupt could cut a call short. That rules out a process with
 * other threads. */
static bool may_shed(const Tracee *tracee)
{
    return tracee->state == TRACEE_TRACED && tracee->other_threads == 0;
}

static bool is_driver(const RawExec *exec)
{
    g_autofree char **argv = strings_split(exec->arguments);
    return job_traits(argv).is_driver;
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

Tracee *tracer_add_unknown_task(Tracer *tracer, pid_t tid)
{
    if (task_is_thread_of(tid, tid))
        return add_process(tracer, tracer_find(tracer, task_parent(tid)), tid);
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

void handle_fork(Tracer *tracer, Tracee *creator, pid_t tid)
{
    pid_t child = task_new_child(tid);
    /* It may have been added already, and even have come and gone. */
    if (child == 0 || tracer_find(tracer, child) != nullptr || !task_is_traced(child))
        return;
    Tracee *tracee = creator;
    if (task_is_thread_of(child, creator->process.pid))
        tracees_add_thread(&tracer->tracees, creator, child);
    else
        tracee = add_process(tracer, creator, child);
    if (tracee->state == TRACEE_RELEASING)
        task_interrupt(child);
    if (tracer->shedding == SHED_ALL && may_shed(creator))
        creator->state = TRACEE_RELEASING;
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
void handle_exec(Tracer *tracer, Tracee *tracee, const TraceEvent *event, RawExec *exec)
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
        release_file_server(tracer, tracer_find(tracer, tracee->parent_pid));
    if (!tracee->handed_over && tracer->file_stops != nullptr)
        file_stops_exec(tracer->file_stops, &tracee->process, exec);
    else if (!tracee->handed_over && tracer->shedding == SHED_NOTHING)
        dependency_files_expect(tracer->dependencies, &tracee->process, exec);
    else if (!tracee->handed_over)
        dependency_files_forgo(tracer->dependencies, &tracee->process, exec);
    const Holder *holder = tracer->holding.holder;
    if (holder != nullptr && holder->note_exec(holder->state, tracee->process.pid, exec))
        tracee->is_held = true;
    /* A build tool stays, so that its later jobs can be traced again. */
    if (RELEASE_REASONS[kind] != nullptr)
        note_release(tracer, tracee, kind);
    else if (tracer->shedding < SHED_JOBS || !may_shed(tracee) || is_driver(exec))
        return;
    tracer_hand_over(tracer, tracee, exec);
    tracee->state = kind == PROGRAM_PRIVILEGED ? TRACEE_REEXECUTING : TRACEE_RELEASING;
}

/* The attach is deferred until we have let go of its target. */
static void on_attach(Tracer *tracer, Tracee *caller, pid_t number, Stop *stop)
{
    become_tracer(caller);
    g_autoptr(GArray) tids = tracees_list_threads(&tracer->tracees);
    for (guint i = 0; i < tids->len && stop->awaited == 0; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (tracer_find(tracer, tid) == caller || pid_as_seen_by(stop->tid, tid) != number)
            continue;
        note_tracer(tracer, caller);
        tracees_release(&tracer->tracees, tracer_find(tracer, tid));
        stop->awaited = tid;
    }
}

void handle_call(Tracer *tracer, Tracee *tracee, Stop *stop)
{
    if (tracee->state == TRACEE_REEXECUTING) {
        if (reexec_advance(&tracee->reexec, stop->tid))
            tracee->state = TRACEE_RELEASING;
        return;
    }
    CallStop call = task_read_call(stop->tid);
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
    tracer->load.ended_cpu_ns += MAX(usage.cpu_ns, 0);
    tell_holder_of_end(tracer, tracee, &usage);
}

void handle_exit_begun(Tracer *tracer, Tracee *tracee, const TraceEvent *event, Stop *stop)
{
    stop->cannot_detach = true; /* we want to see its death */
    if (event->tid == tracee->process.pid &&
        dependency_files_is_expected(tracer->dependencies, &tracee->process) &&
        WIFEXITED(task_exit_status(event->tid)))
        dependency_files_collect(tracer->dependencies, &tracee->process,
                                 recorder_now_ns(tracer->context->recorder));
    /* The OOM killer's victim still has its memory here, and reading /proc would wait for some. Its
     * rusage has most of its figures, unless it has children. */
    if (tracer->shedding != SHED_NOTHING)
        account_thread_exit_unread(&tracee->account, tracee->process.pid, &event->rusage);
    else if (tracee->account.has_children || task_exit_status(event->tid) != SIGKILL)
        account_thread_exit(&tracee->account, tracee->process.pid, event->tid, &event->rusage);
    /* Its pidfd is readable at its death, but while it is traced its parent cannot reap it yet. */
    stop->dies_untraced = tracee->dies_untraced && event->tid == tracee->process.pid;
    if (stop->dies_untraced && tracee->other_threads == 0)
        record_end(tracer, tracee, task_exit_status(event->tid), &event->rusage);
}

void handle_death(Tracer *tracer, const TraceEvent *event)
{
    Tracee *tracee = tracer_find(tracer, event->tid);
    if (tracee == nullptr) {
        recorder_lose_events(tracer->context->recorder, 1);
    } else if (event->tid != tracee->process.pid) {
        if (tracee->leader_detached && tracee->other_threads == 1 && !tracee->handed_over)
            record_end(tracer, tracee, event->status, &event->rusage);
        tracees_remove_thread(&tracer->tracees, tracee, event->tid);
    } else {
        Tracee *parent = tracer_find(tracer, tracee->parent_pid);
        if (parent != nullptr)
            account_child_death(&parent->account, &event->rusage);
        record_end(tracer, tracee, event->status, &event->rusage);
        tracees_remove_process(&tracer->tracees, tracee);
    }
}
