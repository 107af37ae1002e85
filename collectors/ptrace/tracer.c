/* Every stop goes through on_stop, which ends by resuming the task. What comes before can only
 * change how, or put it off for a bounded time. So a stop that nobody foresaw costs data, and not
 * the build. */
#include "collectors/ptrace/tracer.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "collectors/capture.h"
#include "collectors/ptrace/release.h"

/* A system call makes two stops, of some microseconds each. */
enum {
    /* From fork to exec, the runtimes of C, Go and Python make up to 150 calls. Python makes about
     * as many again if it first loads ctypes. */
    CHILD_CALL_STOPS = 2 * 1000,
    /* gdb makes about 2,000 calls before it attaches. */
    TRACER_CALL_STOPS = 2 * 10000,
};

/* For a task to come to a stop so that it can be detached. One in a disk wait may never do so. */
constexpr int64_t RELEASE_PATIENCE_NS = 500 * NS_PER_MS;

static const char *const STEP_ASIDE_REASONS[PROGRAM_KIND_COUNT] = {
    [PROGRAM_SANITIZED] = "uses a sanitizer",
    [PROGRAM_WARY] = "looks for a debugger",
    [PROGRAM_INTERRUPTIBLE] = "waits in calls that a tracer would interrupt",
    [PROGRAM_PRIVILEGED] = "needs its privileges",
};

/* Meeting new tasks. */

static Tracee *add_process(Tracer *tracer, Tracee *parent, pid_t pid)
{
    Tracee tracee = {
        .pid = pid, .program = {PROGRAM_UNKNOWN, "A program", NONE}, .account = account_new()};
    tracee.id = recorder_fork(tracer->recorder, parent != nullptr ? parent->id : ROOT_PROCESS, pid,
                              recorder_now_ns(tracer->recorder));
    if (parent != nullptr) {
        tracee.parent_pid = parent->pid;
        tracee.program = parent->program;
        account_fork(&parent->account);
    }
    tracee.call_stops_left = tracee.program.kind != PROGRAM_PLAIN ? CHILD_CALL_STOPS : 0;
    if (tracer->leaving || (parent != nullptr && parent->state == TRACEE_RELEASING))
        tracee.state = TRACEE_RELEASING;
    return tracees_add_process(&tracer->tracees, &tracee);
}

/* For a task that reports before its creator's fork does. Holding it until then would hang it,
 * should the creator be killed first. Null for a thread of a process that was let go. */
static Tracee *meet(Tracer *tracer, pid_t tid)
{
    TraceKernel *kernel = tracer->kernel;
    if (kernel->is_thread_of(kernel, tid, tid))
        return add_process(tracer, find(tracer, kernel->parent_of(kernel, tid)), tid);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracer->tracees.processes);
    for (void *pid, *tracee; g_hash_table_iter_next(&each, &pid, &tracee);) {
        if (kernel->is_thread_of(kernel, GPOINTER_TO_INT(pid), tid)) {
            tracees_add_thread(&tracer->tracees, tracee, tid);
            return tracee;
        }
    }
    return nullptr;
}

static void on_fork(Tracer *tracer, Tracee *creator, pid_t tid)
{
    TraceKernel *kernel = tracer->kernel;
    pid_t child = kernel->new_task(kernel, tid);
    /* It may have been met already, and even have come and gone. */
    if (child == 0 || find(tracer, child) != nullptr || !kernel->is_traced(kernel, child))
        return;
    Tracee *tracee = creator;
    if (kernel->is_thread_of(kernel, creator->pid, child))
        tracees_add_thread(&tracer->tracees, creator, child);
    else
        tracee = add_process(tracer, creator, child);
    if (tracee->state == TRACEE_RELEASING)
        kernel->interrupt(kernel, child);
}

/* Programs, and the calls that they make. */

static void become_tracer(Tracee *tracee)
{
    tracee->program.kind = PROGRAM_TRACER;
    if (tracee->program.outer_tracer == NONE)
        tracee->program.outer_tracer = tracee->id;
    tracee->call_stops_left = TRACER_CALL_STOPS;
}

static void note_tracer(Tracer *tracer, const Tracee *tracee)
{
    recorder_blind_spot(tracer->recorder,
                        "%s uses ptrace itself, so some processes were sampled, not traced.",
                        tracee->program.name);
}

/* Read while it is stopped: it may change directory or overwrite its arguments. */
static void on_exec(Tracer *tracer, Tracee *tracee, const TraceEvent *event, RawExec *exec)
{
    tracees_keep_only_leader(&tracer->tracees, tracee);
    *exec = (RawExec){.process = tracee->id, .time_ns = recorder_now_ns(tracer->recorder)};
    account_exec(&tracee->account, tracee->pid, &event->rusage, exec);
    ProgramKind kind = tracer->kernel->read_exec(tracer->kernel, tracee->pid, exec);
    tracee->program.kind = kind;
    program_name(exec, tracee->program.name, sizeof tracee->program.name);
    tracee->call_stops_left = kind == PROGRAM_SUSPECT ? TRACER_CALL_STOPS : 0;
    if (kind == PROGRAM_TRACER)
        become_tracer(tracee);
    if (STEP_ASIDE_REASONS[kind] == nullptr)
        return;
    recorder_blind_spot(tracer->recorder, "%s %s, so it and its children were sampled, not traced.",
                        tracee->program.name, STEP_ASIDE_REASONS[kind]);
    hand_over(tracer, tracee, exec);
    tracee->state = kind == PROGRAM_PRIVILEGED ? TRACEE_REEXECUTING : TRACEE_RELEASING;
}

/* The attach is held back until we have let go of its target. */
static void on_attach(Tracer *tracer, Tracee *caller, pid_t number, Stop *stop)
{
    TraceKernel *kernel = tracer->kernel;
    become_tracer(caller);
    g_autoptr(GArray) tids = tracees_list_threads(&tracer->tracees);
    for (guint i = 0; i < tids->len && stop->awaited == 0; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (find(tracer, tid) == caller || !kernel->is_numbered(kernel, tid, stop->tid, number))
            continue;
        note_tracer(tracer, caller);
        release(tracer, find(tracer, tid));
        stop->awaited = tid;
        stop->deadline_ns = kernel->now_ns(kernel) + RELEASE_PATIENCE_NS;
    }
}

static void on_call(Tracer *tracer, Tracee *tracee, Stop *stop)
{
    TraceKernel *kernel = tracer->kernel;
    if (tracee->state == TRACEE_REEXECUTING) {
        if (kernel->advance_reexec(kernel, stop->tid, &tracee->reexec))
            tracee->state = TRACEE_RELEASING;
        return;
    }
    CallStop call = kernel->read_call(kernel, stop->tid);
    if (call.kind == CALL_TRACE_ME) {
        note_tracer(tracer, tracee);
        release(tracer, tracee);
    } else if (call.kind == CALL_ATTACH) {
        on_attach(tracer, tracee, call.target, stop);
    } else if (tracee->call_stops_left > 0 && --tracee->call_stops_left == 0 &&
               tracee->program.kind == PROGRAM_TRACER) {
        /* Watching for longer would slow it. It may yet attach to any of its descendants. */
        note_tracer(tracer, tracee);
        release_beneath(tracer, tracee->program.outer_tracer);
    }
    /* If our interrupt has cut the call short, that can be undone only at a stop of its own. */
    stop->cannot_detach = call.kind == CALL_LEFT;
    if (stop->cannot_detach && tracee->state == TRACEE_RELEASING)
        kernel->interrupt(kernel, stop->tid);
}

/* Stops and deaths. */

static void on_exit_begun(Tracer *tracer, Tracee *tracee, const TraceEvent *event, Stop *stop)
{
    stop->cannot_detach = true; /* we want to see its death */
    /* The OOM killer's victim still has its memory here, and reading /proc would wait for some. Its
     * rusage has most of its figures, unless it has children. */
    if (tracee->account.has_children || !tracer->kernel->was_killed(tracer->kernel, event->tid))
        account_thread_exit(&tracee->account, tracee->pid, event->tid, &event->rusage);
}

/* A task that we have not met stops at its next call, by which time its creator has most likely
 * reported. */
static bool stops_at_calls(const Tracee *tracee)
{
    return tracee == nullptr || tracee->state == TRACEE_REEXECUTING ||
           (tracee->state == TRACEE_FOLLOWED && tracee->call_stops_left > 0);
}

static void resume(Tracer *tracer, const Stop *stop)
{
    TraceKernel *kernel = tracer->kernel;
    Tracee *tracee = find(tracer, stop->tid);
    Resume how = stops_at_calls(tracee) ? RESUME_UNTIL_CALL : RESUME_RUN;
    if (stop->job_control)
        how = RESUME_LISTEN;
    if (tracee != nullptr ? tracee->state == TRACEE_RELEASING && !stop->cannot_detach
                          : !stop->is_first)
        how = RESUME_DETACH;
    bool forgets = how == RESUME_DETACH && tracee != nullptr;
    if (forgets)
        hand_over(tracer, tracee, nullptr);
    if (kernel->resume(kernel, stop->tid, how, stop->signal) && forgets)
        tracees_remove_thread(&tracer->tracees, tracee, stop->tid);
}

static void on_stop(Tracer *tracer, const TraceEvent *event)
{
    int cause = event->status >> 16, signal = WSTOPSIG(event->status);
    bool at_call = cause == 0 && signal == (SIGTRAP | 0x80);
    Stop stop = {.tid = event->tid,
                 .signal = cause == 0 && !at_call ? signal : 0,
                 .job_control = cause == PTRACE_EVENT_STOP && signal != SIGTRAP};
    bool woken = cause == PTRACE_EVENT_STOP && signal == SIGTRAP;
    Tracee *tracee = find(tracer, stop.tid);
    /* Its first stop often comes just before its creator's, and asking /proc would be slow. */
    if (tracee == nullptr && woken && !tracer->leaving) {
        tracer->newborn = stop.tid;
        return;
    }
    tracee = tracee ?: meet(tracer, stop.tid);

    RawExec exec = {.process = NONE};
    if (woken || stop.signal != 0)
        tracer->kernel->restart_call(tracer->kernel, stop.tid, stops_at_calls(tracee));
    if (tracee != nullptr && at_call)
        on_call(tracer, tracee, &stop);
    else if (tracee != nullptr && cause == PTRACE_EVENT_EXEC)
        on_exec(tracer, tracee, event, &exec);
    else if (tracee != nullptr && cause >= PTRACE_EVENT_FORK && cause <= PTRACE_EVENT_CLONE)
        on_fork(tracer, tracee, stop.tid);
    else if (tracee != nullptr && cause == PTRACE_EVENT_EXIT)
        on_exit_begun(tracer, tracee, event, &stop);

    if (stop.awaited != 0)
        g_array_append_val(tracer->held, stop);
    else
        resume(tracer, &stop);
    /* Afterwards, so that the build does not wait for it. */
    if (exec.process != NONE)
        recorder_exec(tracer->recorder, &exec);
}

static void on_death(Tracer *tracer, const TraceEvent *event)
{
    Tracee *tracee = find(tracer, event->tid);
    if (tracee == nullptr) {
        recorder_lose_events(tracer->recorder, 1);
    } else if (event->tid != tracee->pid) {
        tracees_remove_thread(&tracer->tracees, tracee, event->tid);
    } else {
        Tracee *parent = find(tracer, tracee->parent_pid);
        if (parent != nullptr)
            account_child_death(&parent->account, &event->rusage);
        Usage usage = account_close(&tracee->account, &event->rusage);
        recorder_exit(tracer->recorder, tracee->id, recorder_now_ns(tracer->recorder),
                      event->status, &usage);
        tracees_remove_process(&tracer->tracees, tracee);
    }
}

/* A task that `has_reported` again was killed while it was held. */
static void resume_held(Tracer *tracer, pid_t has_reported)
{
    TraceKernel *kernel = tracer->kernel;
    for (guint i = tracer->held->len; i-- > 0;) {
        Stop stop = g_array_index(tracer->held, Stop, i);
        if (stop.tid != has_reported && kernel->is_traced(kernel, stop.awaited) &&
            kernel->now_ns(kernel) < stop.deadline_ns)
            continue;
        g_array_remove_index_fast(tracer->held, i);
        if (stop.tid != has_reported)
            resume(tracer, &stop);
    }
}

/* False once there is nobody left to serve. */
static bool serve(Tracer *tracer)
{
    Stop newborn = {.tid = tracer->newborn, .is_first = true};
    tracer->newborn = 0;
    Patience patience =
        tracer->held->len > 0 || tracer->leaving ? PATIENCE_BRIEF : PATIENCE_ENDLESS;
    TraceEvent event = {};
    WaitResult result =
        tracer->kernel->wait(tracer->kernel, newborn.tid != 0 ? PATIENCE_NONE : patience, &event);
    pid_t reporter = result == WAIT_EVENT ? event.tid : 0;
    resume_held(tracer, reporter);
    g_hash_table_remove(tracer->newborns, GINT_TO_POINTER(reporter));
    g_hash_table_remove(tracer->spared, GINT_TO_POINTER(reporter));
    if (reporter != 0 && WIFSTOPPED(event.status))
        on_stop(tracer, &event);
    else if (reporter != 0)
        on_death(tracer, &event);

    if (newborn.tid != 0 && newborn.tid != reporter) {
        if (find(tracer, newborn.tid) == nullptr)
            g_hash_table_add(tracer->newborns, GINT_TO_POINTER(newborn.tid));
        resume(tracer, &newborn);
    }
    return result == WAIT_EVENT || (result == WAIT_NOTHING_YET && !only_spared_remain(tracer));
}

static void interrupt(void *tid, void *, void *kernel)
{
    ((TraceKernel *)kernel)->interrupt(kernel, GPOINTER_TO_INT(tid));
}

void tracer_run(TraceKernel *kernel, Recorder *recorder, pid_t command, const atomic_bool *ended)
{
    g_autoptr(GHashTable) newborns = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) spared = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(Stop));
    Tracer tracer = {.kernel = kernel,
                     .recorder = recorder,
                     .tracees = tracees_new(),
                     .newborns = newborns,
                     .spared = spared,
                     .held = held};
    tracees_add_process(&tracer.tracees, &(Tracee){.id = ROOT_PROCESS,
                                                   .pid = command,
                                                   .program = {PROGRAM_PLAIN, "", NONE},
                                                   .account = account_new()});
    while ((!*ended || tracer.newborn != 0) && serve(&tracer))
        continue;

    /* The kernel would let go of daemons when this thread ends, but one that is in the middle of an
     * exec would then be left without its privileges. So that is left to those that cannot stop, or
     * that sleep in a transfer. */
    tracer.leaving = true;
    release_beneath(&tracer, NONE);
    g_hash_table_foreach(newborns, interrupt, kernel);
    int64_t deadline_ns = kernel->now_ns(kernel) + RELEASE_PATIENCE_NS;
    while (serve(&tracer) && kernel->now_ns(kernel) < deadline_ns)
        continue;
    tracees_clear(&tracer.tracees);
}
