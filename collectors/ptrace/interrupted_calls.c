#include "collectors/ptrace/interrupted_calls.h"

#include <errno.h>
#include <limits.h>
#include <linux/major.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"
#include "collectors/ptrace/system_call.h"
#include "recording/model/usage.h"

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

    char status[PROC_STATUS_BYTES];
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
    SystemCall call = call_of(&registers);
    if (!call.is_restartable || (call.result != -EINTR && call.result != RESTART_UNLESS_HANDLED))
        return;
    long result = RESTART_UNLESS_HANDLED;
    for (size_t i = 0; i < G_N_ELEMENTS(TIMED_CALLS); i++) {
        if (TIMED_CALLS[i].number != call.number)
            continue;
        int timeout_ms =
            timeout_ms_of(tid, call.arguments[TIMED_CALLS[i].argument], TIMED_CALLS[i].is_timespec);
        if (timeout_ms > 0 && has_waited_enough(tid, timeout_ms, stops_at_calls))
            result = TIMED_CALLS[i].timed_out;
    }
    call_return(tid, registers, result, false);
}

/* A call that was cut short, and whose rest is being transferred by further calls. */
typedef struct {
    Registers cut_short;
    long done;
    long asked; /* in the call that is under way */
} Transfer;

static bool is_write(long number)
{
    return number == SYS_write || number == SYS_writev || number == SYS_sendto ||
           number == SYS_sendmsg;
}

static bool is_stream_socket(const char *path)
{
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return g_str_has_prefix(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM");
}

/* Whether the call is short only if a signal or an error ends it. After an error, the call for the
 * rest fails too, and the count stays what it was. */
static bool is_meant_to_be_whole(pid_t tid, const SystemCall *call)
{
    long number = call->number;
    bool writes = is_write(number);
    if (!writes && number != SYS_read && number != SYS_recvfrom)
        return number == SYS_getrandom;
    ProcPath descriptors = proc_file(process_directory(tid).path, "fd");
    ProcPath link = proc_numbered(descriptors.path, (int)call->arguments[0]);
    struct stat file;
    if (stat(link.path, &file) != 0)
        return false;
    if (writes)
        return !S_ISREG(file.st_mode); /* a file is at its size limit: more would raise SIGXFSZ */
    if (number == SYS_read)
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR; /* such as /dev/urandom */
    return (call->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           is_stream_socket(link.path);
}

static bool fetch(pid_t tid, const void *address, void *into, size_t size)
{
    return process_vm_readv(tid, &(struct iovec){into, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

/* What is left of the first of the buffers that `done` bytes do not cover. */
static struct iovec next_buffer(pid_t tid, const struct iovec *buffers, size_t count, size_t done)
{
    struct iovec buffer;
    for (size_t i = 0; i < MIN(count, IOV_MAX) && fetch(tid, &buffers[i], &buffer, sizeof buffer);
         i++) {
        if (done < buffer.iov_len)
            return (struct iovec){(char *)buffer.iov_base + done, buffer.iov_len - done};
        done -= buffer.iov_len;
    }
    return (struct iovec){};
}

/* Starts the call for the next part. False if nothing is left. */
static bool start_next_part(pid_t tid, Transfer *transfer)
{
    SystemCall call = call_of(&transfer->cut_short);
    /* Its address, and then its length. */
    unsigned long *buffer = &call.arguments[call.number == SYS_getrandom ? 0 : 1];
    size_t done = (size_t)transfer->done;
    struct iovec part = {};
    struct msghdr message;
    if (call.number == SYS_writev) {
        part = next_buffer(tid, (const void *)buffer[0], buffer[1], done);
        call.number = SYS_write;
    } else if (call.number == SYS_sendmsg) {
        if (fetch(tid, (const void *)buffer[0], &message, sizeof message))
            part = next_buffer(tid, message.msg_iov, message.msg_iovlen, done);
        call = (SystemCall){.number = SYS_sendto,
                            .arguments = {[0] = call.arguments[0], [3] = call.arguments[2]}};
    } else if (done < buffer[1]) {
        part = (struct iovec){(char *)buffer[0] + done, buffer[1] - done};
    }
    buffer[0] = (unsigned long)part.iov_base;
    transfer->asked = (long)(buffer[1] = part.iov_len);
    if (part.iov_len > 0)
        call_start(tid, transfer->cut_short, &call);
    return part.iov_len > 0;
}

/* Whether it would do so without a tracer too. SIGPIPE is the call's own error, and each call for
 * the rest would raise another. */
static bool signal_ends_transfer(pid_t tid)
{
    char status[PROC_STATUS_BYTES];
    siginfo_t signal;
    return ptrace(PTRACE_GETSIGINFO, tid, 0L, &signal) != 0 || signal.si_signo == SIGPIPE ||
           !kernel_read(process_directory(tid).path, "status", status, sizeof status) ||
           status_lists_signal(status, "SigCgt", signal.si_signo);
}

void transfer_continue(Transfers *transfers, pid_t tid)
{
    Transfer transfer = {.cut_short = registers_of(tid)};
    SystemCall call = call_of(&transfer.cut_short);
    transfer.done = call.result;
    if (call.result > 0 && is_meant_to_be_whole(tid, &call) && !signal_ends_transfer(tid) &&
        start_next_part(tid, &transfer))
        g_hash_table_insert(transfers, GINT_TO_POINTER(tid), g_memdup2(&transfer, sizeof transfer));
}

bool transfer_is_open(Transfers *transfers, pid_t tid)
{
    return g_hash_table_contains(transfers, GINT_TO_POINTER(tid));
}

void transfer_settle(Transfers *transfers, pid_t tid, bool last)
{
    Transfer *transfer = g_hash_table_lookup(transfers, GINT_TO_POINTER(tid));
    if (transfer == nullptr)
        return;
    struct __ptrace_syscall_info call = {};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call);
    bool entering = call.op == PTRACE_SYSCALL_INFO_ENTRY;
    /* By the `last` time, this stop has been counted. */
    long more = call.op == PTRACE_SYSCALL_INFO_EXIT && !last ? MAX(call.exit.rval, 0) : 0;
    transfer->done += more;
    if (!last && (entering || (more == transfer->asked && start_next_part(tid, transfer))))
        return;
    call_return(tid, transfer->cut_short, transfer->done, entering);
    g_hash_table_remove(transfers, GINT_TO_POINTER(tid));
}

bool sleeps_in_transfer(pid_t tid)
{
    int64_t number = kernel_read_number(process_directory(tid).path, "syscall");
    return is_write(number) || number == SYS_recvfrom;
}
