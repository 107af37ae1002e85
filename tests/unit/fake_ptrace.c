/* What the tracer sees of the fake's tasks, which run on during each of its requests. This is
 * linked in place of the kernel's side of the tracer, its two repairs of calls, its measure of
 * load, the poller and PID namespaces. */
#include "tests/unit/fake_tasks.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "collectors/daemons/news.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/proc/poller.h"
#include "collectors/ptrace/interrupted_calls.h"
#include "collectors/ptrace/reexec.h"
#include "tests/unit/unit.h"

constexpr int64_t REQUEST_NS = 20 * NS_PER_US;
constexpr int64_t POLL_NS = 2 * NS_PER_MS;
constexpr int64_t LONGEST_HOLD_NS = 600 * NS_PER_MS;
constexpr int64_t LONGEST_RUN_NS = 600 * NS_PER_S;

static FakeKernel *current;

FakeKernel *fake_current(void)
{
    return current;
}

static FakeKernel *enter(void)
{
    FakeKernel *fake = current;
    fake->now_ns += REQUEST_NS;
    if (fake->now_ns > LONGEST_RUN_NS)
        fail_msg("the tracer never ends");
    while (g_rand_boolean(fake->random) && fake_advance(fake))
        continue;
    return fake;
}

/* Null unless the task is in a stop, where ptrace can reach it. */
static FakeTask *stopped(FakeKernel *fake, pid_t tid)
{
    FakeTask *task = fake_find(fake, tid);
    if (task == nullptr || !task->traced || task->state != TASK_STOPPED)
        return nullptr;
    /* A thread that has taken over the leader's id is out of reach until that has been reported. */
    return task->reported || task->status >> 16 != PTRACE_EVENT_EXEC ? task : nullptr;
}

static bool has_news(const FakeKernel *fake, const FakeTask *task)
{
    if (task->state == TASK_ZOMBIE)
        return task->traced &&
               (task->tid != task->process->pid || !fake_has_other_threads(fake, task));
    return task->state == TASK_STOPPED && !task->reported;
}

/* However many calls some tasks make, the rest get their turn. */
static void check_none_starves(FakeKernel *fake, const FakeTask *served)
{
    for (FakeTask *task = fake->tasks; task < fake->tasks + fake->task_count; task++) {
        if (task != served && task->state == TASK_STOPPED && !task->reported &&
            ++task->times_passed_over > 100 + fake->task_count)
            fail_msg("%d is starved", task->tid);
    }
}

static void report(FakeKernel *fake, FakeTask *task, TraceEvent *event)
{
    FakeProcess *process = task->process;
    *event = (TraceEvent){.tid = task->tid, .status = task->status};
    if (task->state == TASK_ZOMBIE) {
        event->status = process->status;
        process->death_reported |= task->tid == process->pid;
        fake_reap(fake, task);
        return;
    }
    if (fake->wants_all_files && task->status >> 8 == (SIGTRAP | 0x80))
        check_none_starves(fake, task);
    task->reported = true;
    task->reported_ns = fake->now_ns;
    process->stops_reported += task->status >> 8 != (SIGTRAP | PTRACE_EVENT_STOP << 8);
    process->execs_reported += task->status >> 16 == PTRACE_EVENT_EXEC;
}

/* An attach may be kept waiting, though not for long, and a first stop or a call while
 * the tracer looks on. A held task waits only where it has nothing to deliver. */
static void check_all_were_resumed(FakeKernel *fake, Timeout timeout)
{
    for (const FakeTask *task = fake->tasks; task < fake->tasks + fake->task_count; task++) {
        bool is_first = task->status >> 8 == (SIGTRAP | PTRACE_EVENT_STOP << 8);
        bool yields = fake->wants_all_files && task->status >> 8 == (SIGTRAP | 0x80);
        bool may_wait = task->action == ACT_ATTACH
                            ? timeout != TIMEOUT_INFINITE
                            : (is_first || yields) && timeout == TIMEOUT_ZERO;
        bool is_parked = task->process->is_held && task->state == TASK_STOPPED &&
                         (is_first || task->status >> 16 == PTRACE_EVENT_EXEC);
        fake->times_parked += is_parked;
        task->process->must_be_still = task->process->is_held && task->process->is_governed;
        if (task->state == TASK_STOPPED && task->reported && !is_parked &&
            (!may_wait || fake->now_ns - task->reported_ns > LONGEST_HOLD_NS))
            fail_msg("%d was left in the stop %#x", task->tid, task->status);
    }
}

TraceKernel *trace_kernel_new(void)
{
    return nullptr;
}

void trace_kernel_free(TraceKernel *)
{
}

WaitResult trace_wait(TraceKernel *, Timeout timeout, TraceEvent *event)
{
    FakeKernel *fake = enter();
    check_all_were_resumed(fake, timeout);
    bool block = timeout == TIMEOUT_INFINITE;
    /* As on one core, where each task has stopped again by the time that the tracer runs. */
    for (int i = 0; fake->wants_all_files && i < fake->task_count && fake_advance(fake); i++)
        continue;
    do {
        bool any_traced = false;
        int first = fake->wants_all_files ? 0 : g_rand_int_range(fake->random, 0, fake->task_count);
        for (int i = 0; i < fake->task_count; i++) {
            FakeTask *task = &fake->tasks[(first + i) % fake->task_count];
            any_traced |= task->traced && task->state != TASK_GONE;
            if (has_news(fake, task)) {
                report(fake, task, event);
                return WAIT_EVENT;
            }
        }
        if (!any_traced)
            return WAIT_NO_TRACEES;
    } while (timeout != TIMEOUT_ZERO && !(block && fake->ended) && fake_advance(fake));
    if (block && !fake->ended)
        fail_msg("the build hangs");
    fake->now_ns += timeout != TIMEOUT_ZERO ? POLL_NS : 0;
    return WAIT_NOTHING_YET;
}

WaitResult trace_wait_until(TraceKernel *kernel, int64_t, TraceEvent *event)
{
    return trace_wait(kernel, TIMEOUT_BRIEF, event);
}

void trace_pause(void)
{
    if (!fake_advance(current) && !current->ended)
        fail_msg("the build hangs");
}

int64_t trace_now_ns(void)
{
    return enter()->now_ns;
}

ThreadTimes trace_own_times(TraceKernel *)
{
    return (ThreadTimes){};
}

bool load_note_stop(TracerLoad *, int64_t, int64_t)
{
    return current->sheds && g_rand_int_range(current->random, 0, 20) == 0;
}

Shedding load_end_window(TracerLoad *, int64_t, ThreadTimes, int)
{
    return g_rand_int_range(current->random, SHED_NOTHING, SHED_ALL + 1);
}

bool task_has_news(pid_t tid)
{
    const FakeTask *task = fake_find(enter(), tid);
    return task != nullptr && has_news(current, task);
}

bool task_resume(TraceKernel *, pid_t tid, Resume how, int signal)
{
    FakeKernel *fake = enter();
    FakeTask *task = stopped(fake, tid);
    if (task == nullptr || (how == RESUME_LISTEN && task->status >> 16 != PTRACE_EVENT_STOP))
        return false;
    /* This is the last chance to open a successful compiler's dependency file. */
    if (task->reported && task->status >> 16 == PTRACE_EVENT_EXIT && tid == task->process->pid)
        assert_false(!fake->wants_all_files && task->process->status == 0 &&
                     task->process->files_watched);
    if (!task->killed) {
        assert_true(task->reported);
        assert_false(task->awaits_look_at_files);
        assert_int_equal(signal, task->status >> 8 == SIGUSR1 ? SIGUSR1 : 0);
        bool by_job_control = task->status >> 8 == (SIGSTOP | PTRACE_EVENT_STOP << 8);
        assert_true(how == RESUME_DETACH || by_job_control == (how == RESUME_LISTEN));
        fake->signals_delivered += signal != 0;
    }
    task->state = how == RESUME_LISTEN && !task->interrupted ? TASK_LISTENING : TASK_RUNNING;
    task->stops_at_calls = how == RESUME_UNTIL_CALL;
    task->traced = how != RESUME_DETACH;
    task->process->touched_by_detach |= how == RESUME_DETACH;
    return true;
}

void task_finish_transfer(TraceKernel *, pid_t tid)
{
    FakeTask *task = fake_find(enter(), tid);
    if (task != nullptr)
        task->may_be_cut_short = false;
}

void task_interrupt(pid_t tid)
{
    FakeTask *task = fake_find(enter(), tid);
    if (task == nullptr || !task->traced)
        return;
    task->interrupted = true;
    task->may_be_cut_short |= task->process->is_held;
    if (task->state == TASK_LISTENING)
        task->state = TASK_RUNNING;
}

/* It takes one idle task in five to be in a transfer. */
bool task_would_be_cut_short(TraceKernel *, pid_t tid)
{
    FakeTask *task = fake_find(enter(), tid);
    return task != nullptr && (task->spared = task->state == TASK_RUNNING && tid % 5 == 0);
}

bool task_is_traced(pid_t tid)
{
    const FakeTask *task = fake_find(enter(), tid);
    return task != nullptr && task->traced;
}

bool task_is_thread_of(pid_t tid, pid_t pid)
{
    const FakeTask *task = fake_find(enter(), tid);
    return task != nullptr && task->process->pid == pid;
}

pid_t task_parent(pid_t pid)
{
    const FakeTask *task = fake_find(enter(), pid);
    const FakeProcess *parent = task != nullptr ? task->process->parent : nullptr;
    return parent != nullptr && !parent->dead ? parent->pid : 1;
}

void daemon_news_exec(DaemonNews *, const LiveProcess *, const RawExec *)
{
}

pid_t pid_as_seen_by(pid_t, pid_t tid)
{
    enter();
    return tid;
}

pid_t pid_in_proc(pid_t tid)
{
    return tid;
}

pid_t task_new_child(pid_t tid)
{
    FakeKernel *fake = enter();
    const FakeTask *task = stopped(fake, tid);
    const FakeTask *child = task != nullptr ? fake_find(fake, task->new_task) : nullptr;
    if (child != nullptr && child->process != task->process)
        child->process->announced = true;
    return task != nullptr ? task->new_task : 0;
}

int task_exit_status(pid_t tid)
{
    FakeTask *task = stopped(enter(), tid);
    if (task != nullptr)
        task->was_seen_to_exit = WIFEXITED(task->process->status);
    return task != nullptr ? task->process->status : SIGKILL;
}

/* The command line is the process's index. */
ProgramKind task_read_exec(TraceKernel *, pid_t pid, RawExec *exec)
{
    FakeKernel *fake = enter();
    const FakeProcess *process = fake_find(fake, pid)->process;
    int length =
        snprintf(fake->arguments, sizeof fake->arguments, "%td", process - fake->processes);
    exec->environment = (Strings){"", 0};
    exec->arguments = (Strings){fake->arguments, (size_t)length + 1};
    return process->kind;
}

CallStop task_read_call(pid_t tid)
{
    FakeKernel *fake = enter();
    FakeTask *task = stopped(fake, tid);
    if (task != nullptr)
        task->awaits_look_at_files =
            fake->wants_all_files && !fake->ended && task->process->times_sampled == 0;
    if (task == nullptr || task->killed || task->action == ACT_NONE)
        return (CallStop){.kind = CALL_LEFT};
    if (task->action == ACT_ATTACH)
        return (CallStop){.kind = CALL_ATTACH, .target = task->target->pid};
    return (CallStop){.kind = task->action == ACT_TRACE_ME ? CALL_TRACE_ME : CALL_ENTERED};
}

void restart_interrupted_call(pid_t, bool)
{
    enter();
}

bool reexec_advance(Reexec *reexec, pid_t pid)
{
    FakeProcess *process = fake_find(enter(), pid)->process;
    assert_int_equal(process->kind, PROGRAM_PRIVILEGED);
    assert_int_equal(reexec->stops++, process->reexec_stops++);
    return reexec->stops == 2;
}

ProcPoller *proc_poller_new(const CollectorContext *, pid_t, GError **)
{
    return (ProcPoller *)current;
}

void proc_poller_free(void *)
{
}

void proc_poller_add(ProcPoller *, LiveProcess process, const RawExec *)
{
    const FakeTask *task = fake_find(enter(), process.pid);
    if (task != nullptr)
        task->process->times_sampled++;
}

FakeKernel *fake_kernel_new(uint32_t seed)
{
    FakeKernel *fake = g_new0(FakeKernel, 1);
    current = fake;
    fake->random = g_rand_new_with_seed(seed);
    fake->actions_left = g_rand_int_range(fake->random, 1, MAX_FAKE_TASKS);
    fake->wants_all_files = seed % 4 == 3;
    fake->sheds = seed % 5 == 4;
    fake_start_command(fake);
    return fake;
}

void fake_kernel_free(FakeKernel *fake)
{
    g_rand_free(fake->random);
    g_free(fake);
}
