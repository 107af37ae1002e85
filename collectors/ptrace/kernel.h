/* What the tracer asks of the kernel. Its test links a fake in place of kernel.c, to drive it
 * through any order of events. A task may be killed at any moment, so any of these can find it
 * gone. */
#pragma once

#include <sys/resource.h>

#include "collectors/files/call_table.h"
#include "collectors/ptrace/load.h"
#include "collectors/ptrace/program_kind.h"

/* For the thread that has seized the command. */
typedef struct TraceKernel TraceKernel;
TraceKernel *trace_kernel_new(void);
void trace_kernel_free(TraceKernel *kernel);

typedef struct {
    pid_t tid;
    int status; /* as wait gives it */
    struct rusage rusage;
} TraceEvent;

typedef enum { TIMEOUT_ZERO, TIMEOUT_BRIEF, TIMEOUT_INFINITE } Timeout;
typedef enum { WAIT_EVENT, WAIT_NOTHING_YET, WAIT_NO_TRACEES } WaitResult;

/* It may return early. */
WaitResult trace_wait(TraceKernel *kernel, Timeout timeout, TraceEvent *event);
/* Waits until `deadline_ns` at most. SIGCHLD must be blocked, and be sent for stops. */
WaitResult trace_wait_until(TraceKernel *kernel, int64_t deadline_ns, TraceEvent *event);
/* Until the thread is woken to end. It may return early. */
void trace_pause(void);
int64_t trace_now_ns(void);
ThreadTimes trace_own_times(TraceKernel *kernel);

typedef enum {
    RESUME_RUN,
    RESUME_UNTIL_CALL, /* it stops again on entering or leaving a system call */
    RESUME_LISTEN,     /* it stays stopped by job control, until it is continued */
    RESUME_DETACH,
} Resume;

/* False if the task is no longer in its stop. */
bool task_resume(TraceKernel *kernel, pid_t tid, Resume how, int signal);
/* Before a task is resumed from the stop that task_interrupt asked for: has it do the rest of any
 * transfer that this cut short. */
void task_finish_transfer(TraceKernel *kernel, pid_t tid);
/* Makes a task stop soon. */
void task_interrupt(pid_t tid);
/* Whether that would end a transfer of the task's early. */
bool task_would_be_cut_short(TraceKernel *kernel, pid_t tid);

/* Whether the task has yet to be detached, or seen to die. */
bool task_is_traced(pid_t tid);
/* Whether it has stopped or died, and waits for the tracer to notice. */
bool task_has_news(pid_t tid);
bool task_is_thread_of(pid_t tid, pid_t pid);
pid_t task_parent(pid_t pid);

/* At a fork stop: the new task, or 0. */
pid_t task_new_child(pid_t tid);
/* At an exit stop: the task's status, as wait will give it. */
int task_exit_status(pid_t tid);
/* At an exec stop. The text in `exec` then ends with a NUL, and lasts until the next call. */
ProgramKind task_read_exec(TraceKernel *kernel, pid_t pid, RawExec *exec);

typedef struct {
    enum { CALL_LEFT, CALL_ENTERED, CALL_TRACE_ME, CALL_ATTACH } kind;
    pid_t target;   /* of an attach, as the caller's PID namespace numbers it */
    int64_t result; /* of a call that is left; negative if it failed */

    /* Of one that is entered. */
    Abi abi;
    int number;
    uint64_t arguments[4];
} CallStop;

/* At a system call stop. */
CallStop task_read_call(pid_t tid);
