#include "collectors/ptrace/short_writes.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#include "collectors/kernel_text.h"
#include "collectors/process_files.h"
#include "collectors/ptrace/system_call.h"
#include "collectors/signal_sets.h"

ShortWrites *short_writes_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free); /* Registers at the stop, by thread */
}

void short_write_continue(ShortWrites *writes, pid_t tid)
{
    Registers registers = registers_of(tid);
    int fd = call_short_write_fd(&registers);
    if (fd < 0)
        return;
    ProcDirectory task = process_directory(tid);
    g_autofree char *path = g_strdup_printf("%s/fd/%d", task.path, fd);
    char status[8192];
    siginfo_t signal;
    struct stat file;
    /* No signal ends a write to a regular file: that one has met a limit. */
    if (stat(path, &file) != 0 || S_ISREG(file.st_mode) ||
        ptrace(PTRACE_GETSIGINFO, tid, 0L, &signal) != 0 ||
        !kernel_read(task.path, "status", status, sizeof status) ||
        status_lists_signal(status, "SigCgt", signal.si_signo))
        return;
    g_hash_table_insert(writes, GINT_TO_POINTER(tid), g_memdup2(&registers, sizeof registers));
    call_write_rest(tid, registers);
}

bool short_write_is_open(ShortWrites *writes, pid_t tid)
{
    return g_hash_table_contains(writes, GINT_TO_POINTER(tid));
}

void short_write_settle(ShortWrites *writes, pid_t tid, bool last)
{
    const Registers *cut_short = g_hash_table_lookup(writes, GINT_TO_POINTER(tid));
    if (cut_short == NULL)
        return;
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, &call);
    bool entering = call.op == PTRACE_SYSCALL_INFO_ENTRY;
    if (entering && !last)
        return;
    long more = call.op == PTRACE_SYSCALL_INFO_EXIT ? MAX(call.exit.rval, 0) : 0;
    call_end_write(tid, *cut_short, more, entering);
    g_hash_table_remove(writes, GINT_TO_POINTER(tid));
}
