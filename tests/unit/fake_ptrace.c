/* What the tracer sees of the fake's tasks. They run on during each of its requests. */
#include "tests/unit/fake_tasks.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "tests/unit/unit.h"

constexpr int64_t REQUEST_NS = 20 * NS_PER_US;
constexpr int64_t POLL_NS = 2 * NS_PER_MS;
constexpr int64_t LONGEST_HOLD_NS = 600 * NS_PER_MS;
constexpr int64_t LONGEST_RUN_NS = 600 * NS_PER_S;

static FakeKernel *enter(TraceKernel *kernel)
{
    FakeKernel *fake = (FakeKernel *)kernel;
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
    task->reported = true;
    task->reported_ns = fake->now_ns;
    process->stops_reported += task->status >> 8 != (SIGTRAP | PTRACE_EVENT_STOP << 8);
    process->execs_reported += task->status >> 16 == PTRACE_EVENT_EXEC;
}

/* An attach may be kept waiting, though not for long, and a first stop while the tracer looks on.
 */
static void check_all_were_resumed(const FakeKernel *fake, Patience patience)
{
    for (const FakeTask *task = fake->tasks; task < fake->tasks + fake->task_count; task++) {
        bool is_first = task->status >> 8 == (SIGTRAP | PTRACE_EVENT_STOP << 8);
        bool may_wait = task->action == ACT_ATTACH ? patience != PATIENCE_ENDLESS
                                                   : is_first && patience == PATIENCE_NONE;
        if (task->state == TASK_STOPPED && task->reported &&
            (!may_wait || fake->now_ns - task->reported_ns > LONGEST_HOLD_NS))
            fail_msg("%d was left in the stop %#x", task->tid, task->status);
    }
}

static WaitResult wait_for_event(TraceKernel *kernel, Patience patience, TraceEvent *event)
{
    FakeKernel *fake = enter(kernel);
    check_all_were_resumed(fake, patience);
    bool block = patience == PATIENCE_ENDLESS;
    do {
        bool any_traced = false;
        int first = g_rand_int_range(fake->random, 0, fake->task_count);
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
    } while (patience != PATIENCE_NONE && !(block && fake->ended) && fake_advance(fake));
    if (block && !fake->ended)
        fail_msg("the build hangs");
    fake->now_ns += patience != PATIENCE_NONE ? POLL_NS : 0;
    return WAIT_NOTHING_YET;
}

static int64_t now_ns(TraceKernel *kernel)
{
    return enter(kernel)->now_ns;
}

static bool resume(TraceKernel *kernel, pid_t tid, Resume how, int signal)
{
    FakeKernel *fake = enter(kernel);
    FakeTask *task = stopped(fake, tid);
    if (task == nullptr || (how == RESUME_LISTEN && task->status >> 16 != PTRACE_EVENT_STOP))
        return false;
    if (!task->killed) {
        assert_true(task->reported);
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

static void interrupt(TraceKernel *kernel, pid_t tid)
{
    FakeTask *task = fake_find(enter(kernel), tid);
    if (task == nullptr || !task->traced)
        return;
    task->interrupted = true;
    if (task->state == TASK_LISTENING)
        task->state = TASK_RUNNING;
}

/* It takes one idle task in five to be in a transfer. */
static bool would_be_cut_short(TraceKernel *kernel, pid_t tid)
{
    FakeTask *task = fake_find(enter(kernel), tid);
    return task != nullptr && (task->spared = task->state == TASK_RUNNING && tid % 5 == 0);
}

static bool is_traced(TraceKernel *kernel, pid_t tid)
{
    const FakeTask *task = fake_find(enter(kernel), tid);
    return task != nullptr && task->traced;
}

static bool is_thread_of(TraceKernel *kernel, pid_t pid, pid_t tid)
{
    const FakeTask *task = fake_find(enter(kernel), tid);
    return task != nullptr && task->process->pid == pid;
}

static pid_t parent_of(TraceKernel *kernel, pid_t pid)
{
    const FakeTask *task = fake_find(enter(kernel), pid);
    const FakeProcess *parent = task != nullptr ? task->process->parent : nullptr;
    return parent != nullptr && !parent->dead ? parent->pid : 1;
}

static bool is_numbered(TraceKernel *kernel, pid_t tid, pid_t, pid_t number)
{
    enter(kernel);
    return tid == number;
}

static pid_t new_task(TraceKernel *kernel, pid_t tid)
{
    FakeKernel *fake = enter(kernel);
    const FakeTask *task = stopped(fake, tid);
    const FakeTask *child = task != nullptr ? fake_find(fake, task->new_task) : nullptr;
    if (child != nullptr && child->process != task->process)
        child->process->announced = true;
    return task != nullptr ? task->new_task : 0;
}

static bool was_killed(TraceKernel *kernel, pid_t tid)
{
    const FakeTask *task = stopped(enter(kernel), tid);
    return task != nullptr && task->process->status == SIGKILL;
}

/* The command line is the process's index. */
static ProgramKind read_exec(TraceKernel *kernel, pid_t pid, RawExec *exec)
{
    FakeKernel *fake = enter(kernel);
    const FakeProcess *process = fake_find(fake, pid)->process;
    int length =
        snprintf(fake->arguments, sizeof fake->arguments, "%td", process - fake->processes);
    exec->arguments = (Strings){fake->arguments, (size_t)length + 1};
    return process->kind;
}

static CallStop read_call(TraceKernel *kernel, pid_t tid)
{
    const FakeTask *task = stopped(enter(kernel), tid);
    if (task == nullptr || task->killed || task->action == ACT_NONE)
        return (CallStop){.kind = CALL_LEFT};
    if (task->action == ACT_ATTACH)
        return (CallStop){CALL_ATTACH, task->target->pid};
    return (CallStop){.kind = task->action == ACT_TRACE_ME ? CALL_TRACE_ME : CALL_ENTERED};
}

static void restart_call(TraceKernel *kernel, pid_t, bool)
{
    enter(kernel);
}

static bool advance_reexec(TraceKernel *kernel, pid_t pid, Reexec *reexec)
{
    FakeProcess *process = fake_find(enter(kernel), pid)->process;
    assert_int_equal(process->kind, PROGRAM_PRIVILEGED);
    assert_int_equal(reexec->stops++, process->reexec_stops++);
    return reexec->stops == 2;
}

static void sample(TraceKernel *kernel, pid_t pid, int64_t, const RawExec *)
{
    const FakeTask *task = fake_find(enter(kernel), pid);
    if (task != nullptr)
        task->process->times_sampled++;
}

FakeKernel *fake_kernel_new(uint32_t seed)
{
    FakeKernel *fake = g_new0(FakeKernel, 1);
    fake->requests = (TraceKernel){
        .wait = wait_for_event,
        .now_ns = now_ns,
        .resume = resume,
        .interrupt = interrupt,
        .would_be_cut_short = would_be_cut_short,
        .is_traced = is_traced,
        .is_thread_of = is_thread_of,
        .parent_of = parent_of,
        .is_numbered = is_numbered,
        .new_task = new_task,
        .was_killed = was_killed,
        .read_exec = read_exec,
        .read_call = read_call,
        .restart_call = restart_call,
        .advance_reexec = advance_reexec,
        .sample = sample,
    };
    fake->random = g_rand_new_with_seed(seed);
    fake->actions_left = g_rand_int_range(fake->random, 1, MAX_FAKE_TASKS);
    fake_start_command(fake);
    return fake;
}

void fake_kernel_free(FakeKernel *fake)
{
    g_rand_free(fake->random);
    g_free(fake);
}
