/* Capture without privileges. Tracees stop only at fork, exec, exit and signals. */
#include "collectors/capture.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collectors/follower.h"
#include "collectors/kernel_text.h"
#include "collectors/ptrace/accounting.h"
#include "collectors/ptrace/fragile.h"
#include "collectors/ptrace/new_stack.h"
#include "collectors/ptrace/registers.h"
#include "collectors/response_files.h"
#include "recording/error.h"

enum {
    OPTIONS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
              PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    FIRST_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
};

static const char *const STEP_ASIDE_REASONS[] = {
    [FRAGILE_SANITIZED] = "uses a sanitizer",
    [FRAGILE_TRACER] = "is a tracer itself",
    [FRAGILE_WARY] = "looks for a debugger",
    [FRAGILE_PRIVILEGED] = "needs its privileges",
};

/* Shared by the threads of a process. */
typedef struct {
    int64_t id;
    pid_t pid;
    pid_t parent_pid;
    Account account;
    bool has_threads;
    bool restarting;
    bool wanted; /* by a debugger that the build has started */
    Reexec reexec;
} Tracee;

typedef struct {
    Recorder *recorder;
    GHashTable *tracees; /* Tracee by thread id */
    GHashTable *early;   /* threads that stopped before their parent's fork did */
    ExecReader *reader;
    NewStack *stack;
    FragileCache *fragile;
    Follower *follower; /* started when first needed */
    bool leaving;
} Tracer;

static Tracee *find(const Tracer *tracer, pid_t tid)
{
    return g_hash_table_lookup(tracer->tracees, GINT_TO_POINTER(tid));
}

static void add_process(Tracer *tracer, int64_t id, pid_t pid)
{
    Tracee tracee = {.id = id, .pid = pid, .account = account_new()};
    g_hash_table_insert(tracer->tracees, GINT_TO_POINTER(pid),
                        g_rc_box_dup(sizeof tracee, &tracee));
}

static void add_child(Tracer *tracer, Tracee *parent, pid_t tid, bool is_thread)
{
    if (is_thread) {
        parent->has_threads = true;
        g_hash_table_insert(tracer->tracees, GINT_TO_POINTER(tid), g_rc_box_acquire(parent));
        return;
    }
    int64_t parent_id = parent != NULL ? parent->id : ROOT_PROCESS;
    int64_t now_ns = recorder_now_ns(tracer->recorder);
    add_process(tracer, recorder_fork(tracer->recorder, parent_id, tid, now_ns), tid);
    if (parent != NULL) {
        find(tracer, tid)->parent_pid = parent->pid;
        account_fork(&parent->account);
    }
}

static pid_t event_thread(pid_t tid)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
    return (pid_t)message;
}

static void on_fork(Tracer *tracer, Tracee *parent, pid_t tid, int event)
{
    pid_t child = event_thread(tid);
    if (child == 0 || g_hash_table_remove(tracer->early, GINT_TO_POINTER(child)))
        return;
    bool is_thread =
        event == PTRACE_EVENT_CLONE && (tgkill(parent->pid, child, 0) == 0 || errno == EPERM);
    add_child(tracer, parent, child, is_thread);
}

/* Holding the child until its parent reports would hang it, should the parent be killed first. */
static Tracee *on_early_child(Tracer *tracer, pid_t tid)
{
    char status[1024];
    kernel_read(process_directory(tid).path, "status", status, sizeof status);
    pid_t pid = (pid_t)kernel_field(status, "Tgid");
    Tracee *process = pid != tid ? find(tracer, pid) : NULL;
    add_child(tracer, process ?: find(tracer, (pid_t)kernel_field(status, "PPid")), tid,
              process != NULL);
    g_hash_table_add(tracer->early, GINT_TO_POINTER(tid));
    return find(tracer, tid);
}

static void hand_to_follower(Tracer *tracer, const Tracee *tracee, const RawExec *exec)
{
    tracer->follower = tracer->follower ?: follower_new(tracer->recorder, false, NULL);
    if (tracer->follower != NULL)
        follower_add(tracer->follower, tracee->pid, tracee->id, exec);
}

static void detach(Tracer *tracer, pid_t tid, int signal)
{
    ptrace(PTRACE_DETACH, tid, 0, signal);
    g_hash_table_remove(tracer->tracees, GINT_TO_POINTER(tid));
}

/* `gdb -p PID` and `strace -p PID` need us to let go of that process too. */
static void release_named_processes(Tracer *tracer, Strings arguments)
{
    const char *end = arguments.data + arguments.size;
    for (const char *word = arguments.data; word < end && end[-1] == '\0';
         word += strlen(word) + 1) {
        int64_t pid = kernel_number(word + strcspn(word, G_CSET_DIGITS));
        Tracee *target = pid > 0 && pid <= INT_MAX ? find(tracer, (pid_t)pid) : NULL;
        if (target == NULL || target->wanted)
            continue;
        target->wanted = true;
        hand_to_follower(tracer, target, NULL);
        GHashTableIter each;
        g_hash_table_iter_init(&each, tracer->tracees);
        for (void *tid, *tracee; g_hash_table_iter_next(&each, &tid, &tracee);) {
            if (tracee == target)
                ptrace(PTRACE_INTERRUPT, GPOINTER_TO_INT(tid), 0, 0);
        }
    }
}

static void step_aside(Tracer *tracer, Tracee *tracee, const RawExec *exec, Fragility fragility)
{
    g_autofree char *program = g_strndup(exec->arguments.data, exec->arguments.size);
    g_autofree char *name = g_path_get_basename(program);
    recorder_blind_spot(tracer->recorder,
                        "%.64s %s, so it and its children were sampled, not traced.", name,
                        STEP_ASIDE_REASONS[fragility]);
    hand_to_follower(tracer, tracee, exec);
    if (fragility == FRAGILE_TRACER)
        release_named_processes(tracer, exec->arguments);
    if (fragility != FRAGILE_PRIVILEGED) {
        detach(tracer, tracee->pid, 0);
        return;
    }
    tracee->restarting = true;
    tracee->reexec = reexec_begin(tracee->pid);
    ptrace(PTRACE_SYSCALL, tracee->pid, 0, 0);
}

static void resume(Tracer *tracer, const Tracee *tracee, pid_t tid, int signal)
{
    /* Once let go, a survivor may be gone before anybody asks what it used. */
    if (tracer->leaving && !tracee->restarting && tid == tracee->pid) {
        Usage usage = process_read_usage(tid);
        recorder_exit(tracer->recorder, tracee->id, recorder_now_ns(tracer->recorder), UNKNOWN,
                      &usage);
    }
    if (tracee->restarting)
        ptrace(PTRACE_SYSCALL, tid, 0, signal);
    else if (tracee->wanted || tracer->leaving)
        detach(tracer, tid, signal);
    else
        ptrace(PTRACE_CONT, tid, 0, signal);
}

static void on_exec(Tracer *tracer, Tracee *tracee, const struct rusage *rusage)
{
    /* A thread that execs takes over the process's id, and its own is never heard of again. */
    pid_t former = tracee->has_threads ? event_thread(tracee->pid) : tracee->pid;
    if (former != tracee->pid)
        g_hash_table_remove(tracer->tracees, GINT_TO_POINTER(former));

    /* Read while it is stopped: it may change directory or overwrite its arguments. */
    RawExec exec = {.process = tracee->id, .time_ns = recorder_now_ns(tracer->recorder)};
    account_exec(&tracee->account, tracee->pid, rusage, &exec);
    if (new_stack_read(tracer->stack, tracee->pid, &exec))
        exec_reader_read_directory(tracer->reader, tracee->pid, &exec);
    else
        exec_reader_read(tracer->reader, tracee->pid, &exec);
    Fragility fragility = fragility_of(tracer->fragile, tracee->pid, &exec);
    if (fragility == FRAGILE_NOT)
        resume(tracer, tracee, tracee->pid, 0);
    record_exec_with_response_files(tracer->recorder, exec);
    if (fragility != FRAGILE_NOT)
        step_aside(tracer, tracee, &exec, fragility);
}

static void on_death(Tracer *tracer, Tracee *tracee, pid_t tid, int status,
                     const struct rusage *rusage)
{
    if (tid == tracee->pid) {
        Tracee *parent = find(tracer, tracee->parent_pid);
        if (parent != NULL)
            account_child_death(&parent->account, rusage);
        Usage usage = account_close(&tracee->account, rusage);
        recorder_exit(tracer->recorder, tracee->id, recorder_now_ns(tracer->recorder), status,
                      &usage);
    }
    g_hash_table_remove(tracer->tracees, GINT_TO_POINTER(tid));
}

/* False for a stop by job control, which the tracee would have made without us too. */
static bool on_stop(Tracer *tracer, Tracee *tracee, pid_t tid, int status,
                    const struct rusage *rusage)
{
    int event = status >> 16, signal = WSTOPSIG(status);
    switch (event) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        on_fork(tracer, tracee, tid, event);
        break;
    case PTRACE_EVENT_EXEC:
        on_exec(tracer, tracee, rusage);
        return true;
    case PTRACE_EVENT_EXIT:
        account_thread_exit(&tracee->account, tracee->pid, tid, rusage);
        ptrace(PTRACE_CONT, tid, 0, 0);
        return true;
    case PTRACE_EVENT_STOP:
        if (signal == SIGTRAP)
            restart_interrupted_call(tid);
        if (signal == SIGTRAP || tracee->wanted || tracer->leaving)
            break;
        ptrace(PTRACE_LISTEN, tid, 0, 0);
        return false;
    default:
        if (signal != SYSTEM_CALL_STOP) {
            restart_interrupted_call(tid);
            resume(tracer, tracee, tid, signal);
            return true;
        }
        if (reexec_advance(&tracee->reexec, tid)) {
            detach(tracer, tid, 0);
            return true;
        }
    }
    resume(tracer, tracee, tid, 0);
    return true;
}

static bool ptrace_child_changed(void *state, pid_t tid, int status, const struct rusage *rusage)
{
    Tracer *tracer = state;
    Tracee *tracee = find(tracer, tid);
    /* A child's first stop often comes before its parent's fork. It can run on meanwhile, and only
     * if it gets to another event first must /proc say whose it is. */
    if (tracee == NULL && status >> 8 == FIRST_STOP && !tracer->leaving) {
        ptrace(PTRACE_CONT, tid, 0, 0);
        return true;
    }
    /* The request fails for an untraced child of ours that job control has stopped. */
    if (tracee == NULL && WIFSTOPPED(status) &&
        ptrace(PTRACE_GETEVENTMSG, tid, 0, &(unsigned long){0}) == 0)
        tracee = on_early_child(tracer, tid);
    if (tracee == NULL || WIFCONTINUED(status))
        return false;
    if (WIFSTOPPED(status))
        return on_stop(tracer, tracee, tid, status, rusage);
    on_death(tracer, tracee, tid, status, rusage);
    return false;
}

static void *ptrace_open(pid_t pid, Recorder *recorder, GError **error)
{
    if (ptrace(PTRACE_SEIZE, pid, 0, OPTIONS) != 0) {
        fail_errno(error, "tracing is forbidden here, or buildstat is itself being traced");
        return NULL;
    }
    Tracer tracer = {
        .recorder = recorder,
        .tracees = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release),
        .early = g_hash_table_new(NULL, NULL),
        .reader = exec_reader_new(),
        .stack = g_new(NewStack, 1),
        .fragile = fragile_cache_new(),
    };
    add_process(&tracer, ROOT_PROCESS, pid);
    return g_memdup2(&tracer, sizeof tracer);
}

static bool take_event(Tracer *tracer)
{
    int status;
    struct rusage rusage;
    pid_t tid = wait4(-1, &status, __WALL | WNOHANG, &rusage);
    if (tid > 0)
        ptrace_child_changed(tracer, tid, status, &rusage);
    return tid > 0;
}

/* The kernel would let go of daemons when this thread ends, but one that is in the middle of an
 * exec would then be left without its privileges. So that is left to those that cannot stop. */
static void release_survivors(Tracer *tracer)
{
    enum { PATIENCE_US = 500 * 1000, PAUSE_US = 200 };
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US;
    tracer->leaving = true;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracer->tracees);
    for (void *tid, *tracee; g_hash_table_iter_next(&each, &tid, &tracee);) {
        if (!((Tracee *)tracee)->restarting)
            ptrace(PTRACE_INTERRUPT, GPOINTER_TO_INT(tid), 0, 0);
    }
    while (g_hash_table_size(tracer->tracees) > 0) {
        if (take_event(tracer))
            continue;
        if (g_get_monotonic_time() > deadline_us)
            break;
        g_usleep(PAUSE_US);
    }
}

static void ptrace_close(void *state)
{
    /* Others may have died with the command, as when Ctrl-C reached them all. */
    enum { MAX_LAST_EVENTS = 10000 };
    Tracer *tracer = state;
    for (int i = 0; i < MAX_LAST_EVENTS && take_event(tracer); i++)
        continue;
    release_survivors(tracer);
    g_clear_pointer(&tracer->follower, follower_free);
    g_hash_table_unref(tracer->tracees);
    g_hash_table_unref(tracer->early);
    exec_reader_free(tracer->reader);
    g_free(tracer->stack);
    fragile_cache_free(tracer->fragile);
    g_free(tracer);
}

const CaptureOps PTRACE_CAPTURE = {"ptrace", ptrace_open, ptrace_child_changed, ptrace_close};
