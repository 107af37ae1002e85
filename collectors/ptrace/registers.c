#include "collectors/ptrace/registers.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"
#include "collectors/process_files.h"
#include "collectors/signal_sets.h"

/* Zero where the memory cannot be read. Unlike process_vm_readv, this works on a tracee that has
 * become another user. It reads whole words, and both architectures are little-endian. */
static unsigned long peek(pid_t pid, unsigned long address, size_t size)
{
    size_t skipped = address % sizeof(long);
    errno = 0;
    unsigned long word = ptrace(PTRACE_PEEKDATA, pid, address - skipped, 0), value = 0;
    if (errno == 0)
        memcpy(&value, (char *)&word + skipped, size);
    return value;
}

/* A wait that was started again, and its timeout with it. */
typedef struct {
    pid_t tid;
    int timeout_ms;
    int64_t deadline_ns;
    int64_t sleeps; /* the thread's count, at its latest stop */
} Wait;

/* A steady stream of ignored signals must not put a timeout off for ever. */
static bool has_waited_enough(pid_t tid, int timeout_ms, bool stops_at_calls)
{
    /* A thread that is still in the same call has slept once in it, and once in each stop. */
    enum { REMEMBERED_WAITS = 61 };
    int sleeps_per_restart = stops_at_calls ? 4 : 2;
    static thread_local Wait waits[REMEMBERED_WAITS];
    Wait *wait = &waits[tid % REMEMBERED_WAITS];

    char status[8192];
    kernel_read(process_directory(tid).path, "status", status, sizeof status);
    int64_t sleeps = kernel_field(status, "voluntary_ctxt_switches"), now_ns = clock_now_ns();
    if (wait->tid != tid || wait->timeout_ms != timeout_ms ||
        sleeps > wait->sleeps + sleeps_per_restart)
        *wait = (Wait){tid, timeout_ms, now_ns + timeout_ms * NS_PER_MS, sleeps};
    wait->sleeps = sleeps;

    siginfo_t signal = {};
    ptrace(PTRACE_GETSIGINFO, tid, 0, &signal);
    bool handled = status_lists_signal(status, "SigCgt", signal.si_signo);
    if (handled || sleeps == UNKNOWN || now_ns >= wait->deadline_ns)
        wait->tid = 0;
    return !handled && now_ns >= wait->deadline_ns;
}

/* The calls whose timeout starts again with them. */
static const struct {
    long number;
    int argument;
    bool is_timespec;
    int timed_out; /* their result */
} TIMED_CALLS[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, false, 0},
#endif
    {SYS_epoll_pwait, 3, false, 0},     {SYS_epoll_pwait2, 3, true, 0},
    {SYS_io_getevents, 4, true, 0},     {SYS_rt_sigtimedwait, 2, true, -EAGAIN},
    {SYS_semtimedop, 3, true, -EAGAIN},
};

/* Not positive where there is none. */
static int timeout_ms_of(pid_t tid, unsigned long argument, bool is_timespec)
{
    if (!is_timespec || argument == 0)
        return (int)argument;
    unsigned long seconds = MIN(peek(tid, argument, sizeof(long)), INT_MAX / 1000 - 1);
    unsigned long nanoseconds = peek(tid, argument + sizeof(long), sizeof(long)) % NS_PER_S;
    return (int)(seconds * 1000 + (nanoseconds + NS_PER_MS - 1) / NS_PER_MS);
}

void restart_interrupted_call(pid_t tid, bool stops_at_calls)
{
    Registers registers = registers_of(tid);
    if (!call_was_interrupted(&registers))
        return;
    SystemCall call = call_of(&registers);
    long result = RESTART_UNLESS_HANDLED;
    for (size_t i = 0; i < G_N_ELEMENTS(TIMED_CALLS); i++) {
        if (TIMED_CALLS[i].number != call.number)
            continue;
        int timeout_ms =
            timeout_ms_of(tid, call.arguments[TIMED_CALLS[i].argument], TIMED_CALLS[i].is_timespec);
        if (timeout_ms > 0 && has_waited_enough(tid, timeout_ms, stops_at_calls))
            result = TIMED_CALLS[i].timed_out;
    }
    call_set_result(tid, result);
}

/* The address of the path that the kernel was asked to exec. */
static unsigned long find_exec_path(pid_t pid, unsigned long environment, size_t word)
{
    unsigned long at = environment;
    while (peek(pid, at, word) != 0)
        at += word;
    for (at += word; peek(pid, at, word) != AT_NULL; at += 2 * word) {
        if (peek(pid, at, word) == AT_EXECFN)
            return peek(pid, at + word, word);
    }
    return 0;
}

/* For a script, the path names the script, whose interpreter is already in the arguments. */
static bool is_script(pid_t pid, unsigned long path, unsigned long arguments, size_t word)
{
    for (unsigned long index = 1; index <= 2; index++) {
        unsigned long argument = peek(pid, arguments + index * word, word), at = 0;
        if (argument == 0)
            return false;
        while (peek(pid, path + at, 1) == peek(pid, argument + at, 1) && peek(pid, path + at, 1))
            at++;
        if (peek(pid, path + at, 1) == peek(pid, argument + at, 1))
            return true;
    }
    return false;
}

static bool starts_with(pid_t pid, unsigned long text, const char *prefix)
{
    while (*prefix != '\0' && peek(pid, text++, 1) == (unsigned char)*prefix)
        prefix++;
    return *prefix == '\0';
}

/* Writes over frames that will never be returned to. */
static unsigned long push_own_path(pid_t pid, unsigned long stack)
{
    static const union {
        char text[16];
        long words[2];
    } SELF = {"/proc/self/exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(SELF.words); i++)
        ptrace(PTRACE_POKEDATA, pid, stack - sizeof SELF + i * sizeof(long), SELF.words[i]);
    return stack - sizeof SELF;
}

static void exec_again(pid_t pid, unsigned long stack, size_t word)
{
    unsigned long count = peek(pid, stack, word);
    unsigned long arguments = stack + word, environment = arguments + (count + 1) * word;
    unsigned long path = find_exec_path(pid, environment, word);
    if (path == 0)
        return;
    /* fexecve leaves a /dev/fd path, whose descriptor may have closed with the exec. */
    if (starts_with(pid, path, "/dev/fd/") || starts_with(pid, path, "/proc/") ||
        is_script(pid, path, arguments, word))
        path = push_own_path(pid, stack);
    call_replace(pid, CALL_EXECVE, (unsigned long[]){path, arguments, environment});
}

bool reexec_advance(Reexec *reexec, pid_t pid)
{
    enum { LEAVING_EXEC = 1, ENTERING_FIRST_CALL, LEAVING_PRCTL };
    switch (++reexec->stops) {
    case LEAVING_EXEC:
        reexec->first_call = registers_of(pid);
        reexec->stack = stack_pointer(&reexec->first_call);
        return false;
    case ENTERING_FIRST_CALL:
        reexec->first_call = registers_of(pid);
        if (peek(pid, reexec->stack, 4) != 0)
            break;
        /* The program is unreadable, and so is its stack until it allows otherwise. */
        call_replace(pid, CALL_PRCTL, (unsigned long[]){PR_SET_DUMPABLE, 1, 0});
        return false;
    case LEAVING_PRCTL:
        call_repeat(pid, reexec->first_call);
        return false;
    default:
        break;
    }
    exec_again(pid, reexec->stack, word_size(&reexec->first_call));
    return true;
}
