#include "collectors/ptrace/transfers.h"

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

#include "collectors/kernel_text.h"
#include "collectors/process_files.h"
#include "collectors/ptrace/system_call.h"
#include "collectors/signal_sets.h"

typedef struct {
    Registers cut_short;
    long done;
    long asked; /* in the call that is under way */
} Transfer;

Transfers *transfers_new(void)
{
    return g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
}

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
    g_autofree char *path =
        g_strdup_printf("%s/fd/%d", process_directory(tid).path, (int)call->arguments[0]);
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    if (writes)
        return !S_ISREG(file.st_mode); /* that one has met a limit, and would be signalled for it */
    if (number == SYS_read)
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR; /* such as /dev/urandom */
    return (call->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream_socket(path);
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
        call = (SystemCall){SYS_sendto, {[0] = call.arguments[0], [3] = call.arguments[2]}, 0};
    } else if (done < buffer[1]) {
        part = (struct iovec){(char *)buffer[0] + done, buffer[1] - done};
    }
    buffer[0] = (unsigned long)part.iov_base;
    transfer->asked = (long)(buffer[1] = part.iov_len);
    if (part.iov_len > 0)
        call_start(tid, transfer->cut_short, &call);
    return part.iov_len > 0;
}

/* Untraced too. SIGPIPE is the call's own error, and each call for the rest would raise another. */
static bool signal_ends_transfer(pid_t tid)
{
    char status[8192];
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
    char text[32];
    kernel_read(process_directory(tid).path, "syscall", text, sizeof text);
    int64_t number = kernel_number(text);
    return is_write(number) || number == SYS_recvfrom;
}
