/* Every stop goes through on_stop, which ends by resuming the task. What comes before can only
 * change how, or put it off for a bounded time or at a governor's order. So a stop that nobody
 * foresaw costs data, and not the build. */
#include "collectors/ptrace/tracer.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "collectors/execs.h"
#include "collectors/ptrace/handlers.h"
#include "collectors/ptrace/interrupted_calls.h"

/* The kernel reports the first stopped task on its list, so those that make call after call would
 * starve the rest, even one that they spin for. After this many stops, they are deferred until the
 * rest have been served. */
enum { CALL_STOPS_PER_ROUND = 64 };

/* For a task to come to a stop so that it can be detached. One in a disk wait may never do so. */
constexpr int64_t RELEASE_TIMEOUT_NS = 500 * NS_PER_MS;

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
    Tracee *tracee = tracer_find(tracer, stop->tid);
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
        tracer_hand_over(tracer, tracee, nullptr);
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
    Tracee *tracee = tracer_find(tracer, stop.tid);
    /* Its first stop often comes just before its creator's, and asking /proc would be slow. */
    if (tracee == nullptr && is_trap && !tracer->tracees.command_ended) {
        tracer->new_task = stop.tid;
        return;
    }
    tracee = tracee ?: tracer_add_unknown_task(tracer, stop.tid);

    RawExec exec = {.process = NONE};
    LiveProcess process = tracee != nullptr ? tracee->process : (LiveProcess){};
    bool was_reexecuting = tracee != nullptr && tracee->state == TRACEE_REEXECUTING;
    if (is_trap || stop.signal != 0)
        restart_interrupted_call(stop.tid, stops_at_calls(tracer, tracee));
    if (tracee != nullptr && at_call)
        handle_call(tracer, tracee, &stop);
    else if (tracee != nullptr && cause == PTRACE_EVENT_EXEC)
        handle_exec(tracer, tracee, event, &exec);
    else if (tracee != nullptr && cause >= PTRACE_EVENT_FORK && cause <= PTRACE_EVENT_CLONE)
        handle_fork(tracer, tracee, stop.tid);
    else if (tracee != nullptr && cause == PTRACE_EVENT_EXIT)
        handle_exit_begun(tracer, tracee, event, &stop);

    bool yields = at_call && tracee != nullptr && tracer->file_stops != nullptr &&
                  !was_reexecuting && ++tracer->call_stops >= CALL_STOPS_PER_ROUND;
    if (stop.awaited != 0 || yields) {
        stop.deadline_ns = trace_now_ns() + RELEASE_TIMEOUT_NS;
        g_array_append_val(tracer->deferred, stop);
    } else {
        resume(tracer, &stop);
    }
    /* Afterwards, so that the build does not wait for it. */
    if (exec.process != NONE)
        exec_report(tracer->context, &process, &exec, &(RootQuery){.pid = process.pid},
                    tracer->shedding == SHED_NOTHING);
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

/* A governor holds only what is traced, and whoever asks for all files has accepted their cost. */
static Shedding most_shedding(const Tracer *tracer)
{
    if (tracer->file_stops != nullptr)
        return SHED_NOTHING;
    return tracer->holding.holder != nullptr ? SHED_DETAIL : SHED_ALL;
}

static int count_waiting(const Tracer *tracer)
{
    g_autoptr(GArray) tids = tracees_list_threads(&tracer->tracees);
    int count = 0;
    for (guint i = 0; i < tids->len; i++)
        count += task_has_news(g_array_index(tids, pid_t, i));
    return count;
}

static void note_load(Tracer *tracer, int64_t served_from_ns)
{
    int64_t now_ns = trace_now_ns();
    if (!load_note_stop(&tracer->load, served_from_ns, now_ns))
        return;
    Shedding wanted = load_end_window(
        &tracer->load, now_ns, trace_own_times(tracer->tracees.kernel), count_waiting(tracer));
    tracer->shedding = MIN(wanted, most_shedding(tracer));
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
    int64_t woken_ns = trace_now_ns();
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
        handle_death(tracer, &event);

    if (first.tid != 0 && first.tid != reporter) {
        if (tracer_find(tracer, first.tid) == nullptr)
            g_hash_table_add(tracer->unknown_tasks, GINT_TO_POINTER(first.tid));
        resume(tracer, &first);
    }
    note_load(tracer, woken_ns);
    return result == WAIT_EVENT || (result == WAIT_NOTHING_YET && !only_sleepers_remain(tracer));
}

static void interrupt(void *tid, void *, void *)
{
    task_interrupt(GPOINTER_TO_INT(tid));
}

static void note_shedding(Recorder *recorder, Shedding most)
{
    static const char *const LOSSES[] = {
        [SHED_DETAIL] = "some processes' files, peaks and waits for a core were not read",
        [SHED_JOBS] = "some jobs were sampled, not traced, and others lack their files",
        [SHED_ALL] = "parts of the build were sampled, not traced, and short processes were missed",
    };
    if (most != SHED_NOTHING)
        recorder_blind_spot(recorder,
                            "The tracer could not keep up. So as not to slow the build, %s. "
                            "eBPF has no such limit: see `buildstat doctor`.",
                            LOSSES[most]);
}

TracerOutcome tracer_run(const CollectorContext *context, const atomic_bool *ended)
{
    g_autoptr(GHashTable) unknown_tasks = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) deferred = g_array_new(false, false, sizeof(Stop));
    Tracer tracer = {.context = context,
                     .tracees = tracees_new(),
                     .dependencies = dependency_files_new(context, SEEN_STOPPED),
                     .unknown_tasks = unknown_tasks,
                     .deferred = deferred,
                     .holding = holding_new(context->holder),
                     .load = {.window_start_ns = trace_now_ns()}};
    if (context->files_wanted == WANT_FILES_ALL)
        tracer.file_stops = file_stops_new(context);
    tracees_add_process(&tracer.tracees, &(Tracee){.process = context->command,
                                                   .program = {PROGRAM_PLAIN, "", NONE},
                                                   .account = account_new()});
    while ((!*ended || tracer.new_task != 0) && serve(&tracer))
        continue;
    /* Even the command may have been let go, and the poller then has the whole build. */
    while (!*ended && tracer.poller != nullptr)
        trace_pause();

    /* The kernel detaches all tracees when this thread ends, but a daemon in the middle of an exec
     * would then lose its privileges. So we stop and detach each one, and leave to the kernel only
     * those that cannot stop or that sleep in a transfer. */
    tracer.tracees.command_ended = true;
    tracees_release_beneath(&tracer.tracees, NONE);
    g_hash_table_foreach(unknown_tasks, interrupt, nullptr);
    int64_t deadline_ns = trace_now_ns() + RELEASE_TIMEOUT_NS;
    while (serve(&tracer) && trace_now_ns() < deadline_ns)
        continue;
    Shedding shed = MIN(tracer.load.most_shed, most_shedding(&tracer));
    note_shedding(context->recorder, shed);
    g_clear_pointer(&tracer.poller, proc_poller_free);
    g_clear_pointer(&tracer.file_stops, file_stops_free);
    dependency_files_free(tracer.dependencies);
    holding_clear(&tracer.holding);
    tracees_clear(&tracer.tracees);
    return (TracerOutcome){tracer.load.stopped_ns, shed};
}
