/* All that the tracer asks of the kernel, so that a fake can drive it through any order of events.
 */
#pragma once

#include <sys/resource.h>

#include "collectors/ptrace/program_kind.h"
#include "collectors/ptrace/registers.h"

typedef struct {
    pid_t tid;
    int status; /* as wait gives it */
    struct rusage rusage;
} TraceEvent;

typedef enum { PATIENCE_NONE, PATIENCE_BRIEF, PATIENCE_ENDLESS } Patience;
typedef enum { WAIT_EVENT, WAIT_NOTHING_YET, WAIT_NO_TRACEES } WaitResult;

typedef enum {
    RESUME_RUN,
    RESUME_UNTIL_CALL, /* it stops again on entering or leaving a system call */
    RESUME_LISTEN,     /* it stays stopped by job control, until it is continued */
    RESUME_DETACH,
} Resume;

typedef struct {
    enum { CALL_LEFT, CALL_ENTERED, CALL_TRACE_ME, CALL_ATTACH } kind;
    pid_t target; /* of an attach, as the caller's PID namespace numbers it */
} CallStop;

/* A task may be killed at any moment, so any of these can find it gone. */
typedef struct TraceKernel TraceKernel;
struct TraceKernel {
    /* It may return early. */
    WaitResult (*wait)(TraceKernel *kernel, Patience patience, TraceEvent *event);
    int64_t (*now_ns)(TraceKernel *kernel);
    /* False if the task is no longer in its stop. */
    bool (*resume)(TraceKernel *kernel, pid_t tid, Resume how, int signal);
    /* Makes a task stop soon. */
    void (*interrupt)(TraceKernel *kernel, pid_t tid);
    /* Whether that would end a transfer of the task's early. */
    bool (*would_be_cut_short)(TraceKernel *kernel, pid_t tid);

    /* Whether the task has yet to be detached, or seen to die. */
    bool (*is_traced)(TraceKernel *kernel, pid_t tid);
    bool (*is_thread_of)(TraceKernel *kernel, pid_t pid, pid_t tid);
    pid_t (*parent_of)(TraceKernel *kernel, pid_t pid);
    /* Whether `caller` knows the task by that number. */
    bool (*is_numbered)(TraceKernel *kernel, pid_t tid, pid_t caller, pid_t number);

    /* At a fork stop: the new task, or 0. */
    pid_t (*new_task)(TraceKernel *kernel, pid_t tid);
    /* At an exit stop: whether SIGKILL ends the task. */
    bool (*was_killed)(TraceKernel *kernel, pid_t tid);
    /* At an exec stop. The text that it puts in `exec` lasts until the next call. */
    ProgramKind (*read_exec)(TraceKernel *kernel, pid_t pid, RawExec *exec);
    /* At a system call stop. */
    CallStop (*read_call)(TraceKernel *kernel, pid_t tid);

    /* The repairs of registers.h. */
    void (*restart_call)(TraceKernel *kernel, pid_t tid, bool stops_at_calls);
    bool (*advance_reexec)(TraceKernel *kernel, pid_t pid, Reexec *reexec);

    /* Has a process and its untraced descendants sampled from now on. `exec` is the one that it has
     * just made, or null. */
    void (*sample)(TraceKernel *kernel, pid_t pid, int64_t process, const RawExec *exec);
};

/* The real one, for the thread that has seized the command. */
TraceKernel *linux_kernel_new(Recorder *recorder);
void linux_kernel_free(TraceKernel *kernel);
