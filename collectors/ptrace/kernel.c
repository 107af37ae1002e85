#include "collectors/ptrace/kernel.h"

#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/proc/files.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/ptrace/interrupted_calls.h"
#include "collectors/ptrace/system_call.h"

/* Only this thread's tracees, and not the children of buildstat's other threads. */
#define TRACEES (__WALL | __WNOTHREAD)
enum { BRIEF_TIMEOUT_US = 200 };

struct TraceKernel {
    ExecReader *reader;
    ProgramCache programs;
    Transfers *transfers;
    int schedstat;        /* of the tracer's thread */
    uint64_t stack[8192]; /* of the latest exec */
};

TraceKernel *trace_kernel_new(void)
{
    TraceKernel *kernel = g_new(TraceKernel, 1);
    kernel->reader = exec_reader_new();
    kernel->programs.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    kernel->programs.calls_can_be_restarted = CALLS_CAN_BE_RESTARTED;
    kernel->transfers = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    kernel->schedstat = proc_open_schedstat("/proc/thread-self");
    return kernel;
}

void trace_kernel_free(TraceKernel *kernel)
{
    exec_reader_free(kernel->reader);
    g_hash_table_unref(kernel->programs.files);
    g_hash_table_unref(kernel->transfers);
    close(kernel->schedstat);
    g_free(kernel);
}

WaitResult trace_wait(TraceKernel *kernel, Timeout timeout, TraceEvent *event)
{
    event->tid = wait4(-1, &event->status, TRACEES | (timeout == TIMEOUT_INFINITE ? 0 : WNOHANG),
                       &event->rusage);
    if (event->tid == 0 && timeout == TIMEOUT_BRIEF)
        g_usleep(BRIEF_TIMEOUT_US);
    if (event->tid <= 0)
        return event->tid < 0 && errno == ECHILD ? WAIT_NO_TRACEES : WAIT_NOTHING_YET;
    /* Another thread may have taken the task's id. */
    if (event->status >> 16 == PTRACE_EVENT_EXEC)
        g_hash_table_remove(kernel->transfers, GINT_TO_POINTER(event->tid));
    transfer_settle(kernel->transfers, event->tid, false);
    return WAIT_EVENT;
}

WaitResult trace_wait_until(TraceKernel *kernel, int64_t deadline_ns, TraceEvent *event)
{
    WaitResult result = trace_wait(kernel, TIMEOUT_ZERO, event);
    int64_t left_ns = deadline_ns - clock_now_ns();
    if (result != WAIT_NOTHING_YET || left_ns <= 0)
        return result;
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    sigtimedwait(&news, nullptr, &(struct timespec){left_ns / NS_PER_S, left_ns % NS_PER_S});
    return trace_wait(kernel, TIMEOUT_ZERO, event);
}

void trace_pause(void)
{
    pause();
}

int64_t trace_now_ns(void)
{
    return clock_now_ns();
}

ThreadTimes trace_own_times(TraceKernel *kernel)
{
    int64_t queued_ns = proc_reread_cpu_wait_ns(kernel->schedstat);
    return (ThreadTimes){clock_read_ns(CLOCK_THREAD_CPUTIME_ID), MAX(queued_ns, 0)};
}

bool task_resume(TraceKernel *kernel, pid_t tid, Resume how, int signal)
{
    static const enum __ptrace_request REQUESTS[] = {[RESUME_RUN] = PTRACE_CONT,
                                                     [RESUME_UNTIL_CALL] = PTRACE_SYSCALL,
                                                     [RESUME_LISTEN] = PTRACE_LISTEN,
                                                     [RESUME_DETACH] = PTRACE_DETACH};
    if (how == RESUME_DETACH)
        transfer_settle(kernel->transfers, tid, true);
    else if (signal != 0)
        transfer_continue(kernel->transfers, tid);
    if (how == RESUME_RUN && transfer_is_open(kernel->transfers, tid))
        how = RESUME_UNTIL_CALL;
    return ptrace(REQUESTS[how], tid, 0L, (long)signal) == 0;
}

void task_finish_transfer(TraceKernel *kernel, pid_t tid)
{
    transfer_continue(kernel->transfers, tid);
}

void task_interrupt(pid_t tid)
{
    ptrace(PTRACE_INTERRUPT, tid, 0L, 0L);
}

bool task_would_be_cut_short(TraceKernel *kernel, pid_t tid)
{
    /* One that we are finishing must be stopped in any case, or it would return a wrong count. */
    return !transfer_is_open(kernel->transfers, tid) && sleeps_in_transfer(tid);
}

bool task_is_traced(pid_t tid)
{
    return waitid(P_PID, (id_t)tid, &(siginfo_t){}, TRACEES | WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool task_has_news(pid_t tid)
{
    siginfo_t news = {};
    waitid(P_PID, (id_t)tid, &news, TRACEES | WEXITED | WNOHANG | WNOWAIT);
    return news.si_pid != 0;
}

bool task_is_thread_of(pid_t tid, pid_t pid)
{
    return tgkill(pid, tid, 0) == 0 || errno == EPERM;
}

pid_t task_parent(pid_t pid)
{
    return pid_from_proc(MAX(proc_field(process_directory(pid).path, "status", "PPid"), 0));
}

pid_t task_new_child(pid_t tid)
{
    /* A task that was killed has moved on to its exit stop, whose message is its status. */
    unsigned long message = 0;
    siginfo_t stop = {};
    ptrace(PTRACE_GETEVENTMSG, tid, 0L, &message);
    ptrace(PTRACE_GETSIGINFO, tid, 0L, &stop);
    return stop.si_code >> 8 != PTRACE_EVENT_EXIT && stop.si_code != 0 ? (pid_t)message : 0;
}

int task_exit_status(pid_t tid)
{
    unsigned long status = SIGKILL; /* only that takes a task out of its stop */
    ptrace(PTRACE_GETEVENTMSG, tid, 0L, &status);
    return (int)status;
}

/* At the exec stop, a program's arguments and environment lie just above its stack pointer. One
 * read of them costs a fraction of opening two files in /proc. They are left alone where they are
 * too long, cannot be read, or belong to a 32-bit program.
 *
 * The stack holds argc, then argv and envp, each ending with null. Further up are their strings,
 * one after another. */
static void read_new_stack(TraceKernel *kernel, pid_t pid, RawExec *exec)
{
    uint64_t *words = kernel->stack;
    Registers registers = registers_of(pid);
    uint64_t base = stack_pointer(&registers);
    /* The read stops short at the top of the stack. */
    ssize_t size = process_vm_readv(pid, &(struct iovec){words, sizeof kernel->stack}, 1,
                                    &(struct iovec){(void *)base, sizeof kernel->stack}, 1, 0);
    if (size < (ssize_t)sizeof(uint64_t) || word_size(&registers) != sizeof(uint64_t))
        return;
    size_t word_count = (size_t)size / sizeof *words, first_variable = words[0] + 2;
    if (words[0] == 0 || words[0] >= word_count)
        return;
    size_t end = first_variable;
    while (end < word_count && words[end] != 0)
        end++;
    if (end == first_variable || end >= word_count)
        return;

    size_t arguments = words[1] - base, environment = words[first_variable] - base;
    size_t last = words[end - 1] - base;
    if (arguments > environment || environment > last || last >= (size_t)size)
        return;
    const char *text = (const char *)words, *text_end = memchr(text + last, '\0', size - last);
    if (text_end == nullptr)
        return;
    exec->arguments = (Strings){text + arguments, environment - arguments};
    exec->environment = (Strings){text + environment, (size_t)(text_end + 1 - text) - environment};
}

ProgramKind task_read_exec(TraceKernel *kernel, pid_t pid, RawExec *exec)
{
    read_new_stack(kernel, pid, exec);
    exec_reader_read(kernel->reader, pid, exec);
    return program_kind(&kernel->programs, pid, exec);
}

static Abi abi_of(uint32_t architecture)
{
    if ((architecture & __AUDIT_ARCH_64BIT) != 0)
        return architecture == AUDIT_ARCH_AARCH64 ? ARM_64 : X86_64;
    return architecture == AUDIT_ARCH_ARM ? ARM_32 : X86_32;
}

CallStop task_read_call(pid_t tid)
{
    struct __ptrace_syscall_info call = {};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
        return (CallStop){.kind = CALL_LEFT,
                          .result = call.op == PTRACE_SYSCALL_INFO_EXIT ? call.exit.rval : -ESRCH};
    CallStop stop = {.kind = CALL_ENTERED, .abi = abi_of(call.arch), .number = (int)call.entry.nr};
    memcpy(stop.arguments, call.entry.args, sizeof stop.arguments);
    int request = call_is_ptrace(call.arch, call.entry.nr) ? (int)call.entry.args[0] : -1;
    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE) {
        stop.kind = CALL_ATTACH;
        stop.target = (pid_t)call.entry.args[1];
    } else if (request == PTRACE_TRACEME) {
        stop.kind = CALL_TRACE_ME;
    }
    return stop;
}
