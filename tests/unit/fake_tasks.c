/* What the tasks do. */
#include "tests/unit/fake_tasks.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "tests/unit/unit.h"

#define EACH_TASK(fake, task) \
    for (FakeTask *task = (fake)->tasks; task < (fake)->tasks + (fake)->task_count; task++)

static int below(FakeKernel *fake, int limit)
{
    return g_rand_int_range(fake->random, 0, limit);
}

FakeTask *fake_find(FakeKernel *fake, pid_t tid)
{
    EACH_TASK (fake, task) {
        if (task->tid == tid && task->state != TASK_GONE)
            return task;
    }
    return nullptr;
}

bool fake_has_other_threads(const FakeKernel *fake, const FakeTask *task)
{
    for (const FakeTask *other = fake->tasks; other < fake->tasks + fake->task_count; other++) {
        if (other != task && other->process == task->process && other->state != TASK_GONE)
            return true;
    }
    return false;
}

/* Pids are used again, as soon as the tracer has heard the last of one. */
static pid_t free_pid(FakeKernel *fake)
{
    FakeProcess *old = &fake->processes[below(fake, MAX(fake->process_count, 1))];
    bool is_free = old != fake->processes && old->death_reported && !old->pid_reused;
    EACH_TASK (fake, task)
        is_free &= task->state == TASK_GONE || task->new_task != old->pid;
    old->pid_reused |= is_free;
    return is_free ? old->pid : FIRST_FAKE_PID + fake->task_count;
}

static FakeTask *add_task(FakeKernel *fake, const FakeTask *creator, bool is_thread)
{
    FakeTask task = {.tid = free_pid(fake), .traced = creator == nullptr || creator->traced};
    task.interrupted = creator != nullptr && task.traced;
    task.process = is_thread && creator != nullptr ? creator->process
                                                   : &fake->processes[fake->process_count++];
    if (!is_thread)
        *task.process = (FakeProcess){.pid = task.tid, .born_traced = task.traced};
    if (!is_thread && creator != nullptr) {
        FakeProcess *parent = task.process->parent = creator->process;
        task.process->kind = parent->kind;
        /* Of a process whose fork was never reported, the tracer cannot know the program. */
        task.process->may_trace =
            parent->kind != PROGRAM_PLAIN &&
            (parent->execs_reported > 0 || (parent->announced && parent->may_trace));
    }
    fake->tasks[fake->task_count] = task;
    return &fake->tasks[fake->task_count++];
}

void fake_start_command(FakeKernel *fake)
{
    add_task(fake, nullptr, false)->process->announced = true;
}

static void trap(FakeTask *task, int signal, int event)
{
    task->state = TASK_STOPPED;
    task->status = W_STOPCODE(signal) | event << 16;
    task->reported = task->awaits_look_at_files = false;
    task->times_passed_over = 0;
    task->interrupted = false; /* any stop answers an interrupt */
}

/* A stop that has not been reported vanishes. */
static void kill_task(FakeKernel *fake, FakeTask *task)
{
    if (task->state >= TASK_ZOMBIE || task->killed)
        return;
    if (task->state == TASK_STOPPED && task->status >> 8 == SIGUSR1)
        fake->signals_died_with_task++;
    task->killed = true;
    task->replacing_leader = false;
    task->state = TASK_RUNNING;
}

static void kill_process(FakeKernel *fake, FakeProcess *process, int status)
{
    if (!process->killed && !process->dead)
        process->status = status;
    process->killed = true;
    EACH_TASK (fake, task) {
        if (task->process == process)
            kill_task(fake, task);
    }
}

void fake_reap(FakeKernel *fake, FakeTask *task)
{
    task->state = TASK_GONE;
    FakeTask *leader = fake_find(fake, task->process->pid);
    if (leader != nullptr && leader->process == task->process && leader->state == TASK_ZOMBIE &&
        !leader->traced && !fake_has_other_threads(fake, leader))
        leader->state = TASK_GONE;
    task->process->dead = !fake_has_other_threads(fake, task);
    fake->ended = fake->processes[0].dead;
}

static void leave(FakeKernel *fake, FakeTask *task)
{
    /* The kernel may skip the exit stop of a task that is killed. */
    if (task->traced && !task->exiting && (!task->killed || below(fake, 4) != 0)) {
        task->exiting = true;
        trap(task, SIGTRAP, PTRACE_EVENT_EXIT);
        return;
    }
    fake->signals_died_with_task += task->pending_signals;
    task->pending_signals = 0;
    task->process->holds_parent = false;
    task->state = TASK_ZOMBIE;
    if (!task->traced && (task->tid != task->process->pid || !fake_has_other_threads(fake, task)))
        fake_reap(fake, task);
}

/* An exec waits for the other threads to be reaped, and the leader then goes without a report. */
static bool may_finish_exec(FakeKernel *fake, const FakeTask *task)
{
    EACH_TASK (fake, other) {
        if (other != task && other->process == task->process && other->state != TASK_GONE &&
            (other->state != TASK_ZOMBIE || other->tid != task->process->pid))
            return false;
    }
    return true;
}

static void finish_exec(FakeKernel *fake, FakeTask *task)
{
    FakeProcess *process = task->process;
    if (task->tid != process->pid)
        fake_find(fake, process->pid)->state = TASK_GONE;
    task->tid = process->pid;
    task->replacing_leader = process->holds_parent = false;
    process->kind =
        below(fake, 3) != 0 ? below(fake, PROGRAM_TRACER + 1) : below(fake, PROGRAM_KIND_COUNT);
    process->may_trace = process->kind == PROGRAM_NAMES_PTRACE || process->kind == PROGRAM_TRACER;
    process->reexec_stops = task->calls_to_make = 0;
    if (task->traced)
        trap(task, SIGTRAP, PTRACE_EVENT_EXEC);
}

static void create(FakeKernel *fake, FakeTask *task, Action action)
{
    static const int EVENTS[ACT_COUNT] = {[ACT_FORK] = PTRACE_EVENT_FORK,
                                          [ACT_VFORK] = PTRACE_EVENT_VFORK,
                                          [ACT_CLONE] = PTRACE_EVENT_CLONE};
    FakeTask *child = add_task(fake, task, action == ACT_CLONE);
    if (action == ACT_VFORK) {
        child->process->holds_parent = true;
        task->vfork_child = child->process;
    }
    if (!task->traced)
        return;
    task->new_task = child->tid;
    trap(task, SIGTRAP, EVENTS[action]);
}

static void check_attach(FakeKernel *fake, const FakeTask *task)
{
    const FakeTask *target = task->target->dead ? nullptr : fake_find(fake, task->target->pid);
    bool waited = fake->now_ns - task->reported_ns >= 500 * NS_PER_MS;
    if (target != nullptr && target->traced && target->state != TASK_ZOMBIE &&
        !(task->in_call && waited) && !task->process->killed)
        fail_msg("the attach of %d to %d was refused", task->tid, target->tid);
}

static void act(FakeKernel *fake, FakeTask *task)
{
    Action action = task->action;
    task->action = ACT_NONE;
    fake->actions_done[action]++;
    FakeTask *victim = &fake->tasks[below(fake, fake->task_count)];
    bool is_alive = victim->state < TASK_ZOMBIE && !victim->killed;
    if (action == ACT_FORK || action == ACT_VFORK || action == ACT_CLONE) {
        create(fake, task, action);
    } else if (action == ACT_EXEC) {
        EACH_TASK (fake, other) {
            if (other != task && other->process == task->process)
                kill_task(fake, other);
        }
        task->replacing_leader = true;
    } else if (action == ACT_SIGNAL) {
        /* Mostly to the newest, whose creator may not have reported yet. */
        victim = below(fake, 2) ? &fake->tasks[fake->task_count - 1] : victim;
        fake->signals_sent += victim->state < TASK_ZOMBIE;
        victim->pending_signals += victim->state < TASK_ZOMBIE;
    } else if (action == ACT_STOP && is_alive) {
        victim->process->job_stopped = true;
    } else if (action == ACT_KILL && is_alive && victim->process != fake->processes) {
        kill_process(fake, victim->process, SIGKILL);
    } else if (action == ACT_TRACE_ME && task->traced) {
        fail_msg("%d was refused a tracer of its own", task->tid);
    } else if (action == ACT_ATTACH) {
        check_attach(fake, task);
    } else if (action == ACT_MANY_CALLS) {
        task->process->may_trace = false;
        task->calls_to_make = 10500;
    } else if (action == ACT_THREAD_EXIT) {
        task->killed = true;
    } else if (action == ACT_EXIT) {
        kill_process(fake, task->process, W_EXITCODE(below(fake, 2) * below(fake, 256), 0));
    }
}

static Action choose(FakeKernel *fake, FakeTask *task)
{
    static const Action CHOICES[] = {
        ACT_CALL,     ACT_FORK,   ACT_FORK,       ACT_FORK,        ACT_VFORK,  ACT_CLONE, ACT_CLONE,
        ACT_EXEC,     ACT_EXEC,   ACT_SIGNAL,     ACT_SIGNAL,      ACT_SIGNAL, ACT_STOP,  ACT_KILL,
        ACT_TRACE_ME, ACT_ATTACH, ACT_MANY_CALLS, ACT_THREAD_EXIT, ACT_ATTACH, ACT_EXIT};
    const FakeProcess *process = task->process;
    if (task->calls_to_make > 0 && task->stops_at_calls && task->calls_to_make-- > 0)
        return ACT_CALL;
    if (process->kind > PROGRAM_TRACER && task->traced) {
        if (process->kind != PROGRAM_PRIVILEGED || !task->stops_at_calls)
            fail_msg("%d runs traced, which would break it", task->tid);
        return ACT_CALL;
    }
    if (fake->actions_left == 0)
        return ACT_EXIT;
    fake->actions_left--;
    Action action = CHOICES[below(fake, G_N_ELEMENTS(CHOICES))];
    const FakeProcess *target = &fake->processes[below(fake, fake->process_count)];
    task->target = target;
    bool may_trace = process->may_trace && process->announced && task->traced;
    if ((action == ACT_TRACE_ME && !may_trace) ||
        (action == ACT_ATTACH &&
         (!may_trace || target == process || !target->announced || target->dead)) ||
        (action == ACT_MANY_CALLS && below(fake, 40) != 0) ||
        (action >= ACT_THREAD_EXIT && process == fake->processes))
        return ACT_CALL;
    return action;
}

static bool can_run(FakeKernel *fake, const FakeTask *task)
{
    if (task->state != TASK_RUNNING || task->killed)
        return task->state == TASK_RUNNING;
    if (task->replacing_leader)
        return may_finish_exec(fake, task);
    if (task->vfork_child != nullptr && task->vfork_child->holds_parent)
        return false;
    if (task->traced && (task->interrupted || task->process->job_stopped))
        return true;
    /* What is left of the build at its end are daemons, which sleep. */
    bool sleeps = fake->ended && fake->actions_left == 0 && task->action == ACT_NONE &&
                  !task->in_call && task->pending_signals == 0 &&
                  task->process->kind != PROGRAM_PRIVILEGED;
    return !task->process->job_stopped && !sleeps;
}

static void step(FakeKernel *fake, FakeTask *task)
{
    task->vfork_child = nullptr;
    task->new_task = 0;
    task->stops_at_calls &= task->traced;
    if (task->killed) {
        leave(fake, task);
    } else if (task->replacing_leader) {
        finish_exec(fake, task);
    } else if (task->action != ACT_NONE) {
        act(fake, task);
    } else if (task->in_call && task->stops_at_calls) {
        task->in_call = false;
        trap(task, SIGTRAP | 0x80, 0);
    } else if (task->traced && (task->interrupted || task->process->job_stopped)) {
        task->in_call = false;
        trap(task, task->process->job_stopped ? SIGSTOP : SIGTRAP, PTRACE_EVENT_STOP);
    } else if (task->pending_signals > 0) {
        task->in_call = false;
        task->pending_signals--;
        if (task->traced)
            trap(task, SIGUSR1, 0);
        else
            fake->signals_delivered++;
    } else {
        if (fake->wants_all_files && task->traced && !task->stops_at_calls &&
            task->process->execs_reported > 0)
            fail_msg("%d makes a call unseen", task->tid);
        /* A new thread makes one call before the tracer knows whose it is. */
        bool is_held = task->process->must_be_still && task->traced && !fake->ended;
        task->actions_while_held = is_held ? task->actions_while_held + 1 : 0;
        if (task->actions_while_held > 1)
            fail_msg("%d runs while it is held", task->tid);
        if (task->may_be_cut_short && task->traced && task->process->is_governed && !fake->ended)
            fail_msg("%d goes on with a call that a hold cut short", task->tid);
        task->action = choose(fake, task);
        task->in_call = task->stops_at_calls || task->action == ACT_EXEC;
        if (task->stops_at_calls)
            trap(task, SIGTRAP | 0x80, 0);
        else
            act(fake, task);
    }
}

static bool continue_a_process(FakeKernel *fake)
{
    for (FakeProcess *process = fake->processes; process < fake->processes + fake->process_count;
         process++) {
        if (!process->job_stopped)
            continue;
        process->job_stopped = false;
        EACH_TASK (fake, task) {
            task->interrupted |= task->process == process && task->traced;
            if (task->process == process && task->state == TASK_LISTENING)
                task->state = TASK_RUNNING;
        }
        return true;
    }
    return false;
}

bool fake_advance(FakeKernel *fake)
{
    if (below(fake, 30) == 0 && continue_a_process(fake))
        return true;
    int first = below(fake, fake->task_count);
    for (int i = 0; i < fake->task_count; i++) {
        FakeTask *task = &fake->tasks[(first + i) % fake->task_count];
        if (can_run(fake, task)) {
            step(fake, task);
            return true;
        }
    }
    return continue_a_process(fake);
}
