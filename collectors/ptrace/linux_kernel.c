/* The tracer's requests, made of the running kernel. */
#include "collectors/ptrace/kernel.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/follower.h"
#include "collectors/pid_namespace.h"
#include "collectors/process_files.h"
#include "collectors/ptrace/new_stack.h"
#include "collectors/ptrace/transfers.h"

/* Only this thread's tracees, and not the children of buildstat's other threads. */
#define TRACEES (__WALL | __WNOTHREAD)
enum { POLL_US = 200 };

typedef struct {
    TraceKernel requests;
    Recorder *recorder;
    ExecReader *reader;
    ProgramCache *programs;
    Transfers *transfers;
    Follower *follower; /* started when first needed */
    NewStack stack;
} LinuxKernel;

#define UNUSED_KERNEL TraceKernel *

static WaitResult wait_for_event(TraceKernel *kernel, Patience patience, TraceEvent *event)
{
    event->tid = wait4(-1, &event->status, TRACEES | (patience == PATIENCE_ENDLESS ? 0 : WNOHANG),
                       &event->rusage);
    if (event->tid == 0 && patience == PATIENCE_BRIEF)
        g_usleep(POLL_US);
    if (event->tid <= 0)
        return event->tid < 0 && errno == ECHILD ? WAIT_NO_TRACEES : WAIT_NOTHING_YET;
    Transfers *transfers = ((LinuxKernel *)kernel)->transfers;
    /* Another thread may have taken the task's id. */
    if (event->status >> 16 == PTRACE_EVENT_EXEC)
        g_hash_table_remove(transfers, GINT_TO_POINTER(event->tid));
    transfer_settle(transfers, event->tid, false);
    return WAIT_EVENT;
}

static int64_t now_ns(UNUSED_KERNEL)
{
    return clock_now_ns();
}

static bool resume(TraceKernel *kernel, pid_t tid, Resume how, int signal)
{
    static const enum __ptrace_request REQUESTS[] = {[RESUME_RUN] = PTRACE_CONT,
                                                     [RESUME_UNTIL_CALL] = PTRACE_SYSCALL,
                                                     [RESUME_LISTEN] = PTRACE_LISTEN,
                                                     [RESUME_DETACH] = PTRACE_DETACH};
    Transfers *transfers = ((LinuxKernel *)kernel)->transfers;
    if (how == RESUME_DETACH)
        transfer_settle(transfers, tid, true);
    else if (signal != 0)
        transfer_continue(transfers, tid);
    if (how == RESUME_RUN && transfer_is_open(transfers, tid))
        how = RESUME_UNTIL_CALL;
    return ptrace(REQUESTS[how], tid, 0L, (long)signal) == 0;
}

static void interrupt(UNUSED_KERNEL, pid_t tid)
{
    ptrace(PTRACE_INTERRUPT, tid, 0L, 0L);
}

static bool would_be_cut_short(TraceKernel *kernel, pid_t tid)
{
    /* One that we are finishing must be stopped in any case, or it would return a wrong count. */
    return !transfer_is_open(((LinuxKernel *)kernel)->transfers, tid) && sleeps_in_transfer(tid);
}

static bool is_traced(UNUSED_KERNEL, pid_t tid)
{
    return waitid(P_PID, (id_t)tid, &(siginfo_t){}, TRACEES | WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_thread_of(UNUSED_KERNEL, pid_t pid, pid_t tid)
{
    return tgkill(pid, tid, 0) == 0 || errno == EPERM;
}

static pid_t parent_of(UNUSED_KERNEL, pid_t pid)
{
    return pid_of_parent(pid);
}

static bool is_numbered(UNUSED_KERNEL, pid_t tid, pid_t caller, pid_t number)
{
    return pid_as_seen_by(caller, tid) == number;
}

static pid_t new_task(UNUSED_KERNEL, pid_t tid)
{
    /* A task that was killed has moved on to its exit stop, whose message is its status. */
    unsigned long message = 0;
    siginfo_t stop = {};
    ptrace(PTRACE_GETEVENTMSG, tid, 0L, &message);
    ptrace(PTRACE_GETSIGINFO, tid, 0L, &stop);
    return stop.si_code >> 8 != PTRACE_EVENT_EXIT && stop.si_code != 0 ? (pid_t)message : 0;
}

static bool was_killed(UNUSED_KERNEL, pid_t tid)
{
    unsigned long status = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0L, &status);
    return status == SIGKILL;
}

static ProgramKind read_exec(TraceKernel *kernel, pid_t pid, RawExec *exec)
{
    LinuxKernel *self = (LinuxKernel *)kernel;
    if (new_stack_read(&self->stack, pid, exec))
        exec_reader_read_directory(self->reader, pid, exec);
    else
        exec_reader_read(self->reader, pid, exec);
    return program_kind(self->programs, pid, exec);
}

static CallStop read_call(UNUSED_KERNEL, pid_t tid)
{
    struct __ptrace_syscall_info call = {};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
        return (CallStop){.kind = CALL_LEFT};
    int request = call_is_ptrace(call.arch, call.entry.nr) ? (int)call.entry.args[0] : -1;
    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
        return (CallStop){CALL_ATTACH, (pid_t)call.entry.args[1]};
    return (CallStop){.kind = request == PTRACE_TRACEME ? CALL_TRACE_ME : CALL_ENTERED};
}

static void restart_call(UNUSED_KERNEL, pid_t tid, bool stops_at_calls)
{
    restart_interrupted_call(tid, stops_at_calls);
}

static bool advance_reexec(UNUSED_KERNEL, pid_t pid, Reexec *reexec)
{
    return reexec_advance(reexec, pid);
}

static void sample(TraceKernel *kernel, pid_t pid, int64_t process, const RawExec *exec)
{
    LinuxKernel *self = (LinuxKernel *)kernel;
    self->follower =
        self->follower ?: follower_new(self->recorder, (Adoption){.tracer = gettid()}, nullptr);
    if (self->follower != nullptr)
        follower_add(self->follower, pid, process, exec);
}

TraceKernel *linux_kernel_new(Recorder *recorder)
{
    LinuxKernel *self = g_new(LinuxKernel, 1);
    self->requests = (TraceKernel){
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
    self->recorder = recorder;
    self->reader = exec_reader_new();
    self->programs = program_cache_new(CALLS_CAN_BE_RESTARTED);
    self->transfers = transfers_new();
    self->follower = nullptr;
    return &self->requests;
}

void linux_kernel_free(TraceKernel *kernel)
{
    LinuxKernel *self = (LinuxKernel *)kernel;
    g_clear_pointer(&self->follower, follower_free);
    exec_reader_free(self->reader);
    program_cache_free(self->programs);
    g_hash_table_unref(self->transfers);
    g_free(self);
}
