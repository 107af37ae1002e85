/* What /proc tells of one process, and libproc2 does not. */
#pragma once

#include <sys/resource.h>

#include "recording/write/recorder.h"

/* What is kept of one exec. A longer command is cut, and marked as cut. */
enum { MAX_ARGUMENT_BYTES = 1 << 20, MAX_ENVIRONMENT_BYTES = 1 << 18 };

/* "/proc/PID" or "/proc/PID/task/TID". */
typedef struct {
    char path[48];
} ProcDirectory;

ProcDirectory process_directory(pid_t pid);
ProcDirectory thread_directory(pid_t pid, pid_t tid);

/* Reads execs into buffers that it reuses. */
typedef struct ExecReader ExecReader;
ExecReader *exec_reader_new(void);
void exec_reader_free(ExecReader *reader);
/* Fills all the text, which lasts until the next read. Paths are as the process sees them. */
void exec_reader_read(ExecReader *reader, pid_t pid, RawExec *exec);
/* Given the arguments, fills the directory and the words of any response files. */
void exec_reader_read_directory(ExecReader *reader, pid_t pid, RawExec *exec);

/* Each fills the metrics that its file gives, for one thread and without its children. */
void thread_read_status(const ProcDirectory *thread, Usage *usage);
void thread_read_schedstat(const ProcDirectory *thread, Usage *usage);
/* Given a process's directory, this counts all its threads and the children that it has reaped. */
void thread_read_io(const ProcDirectory *thread, Usage *usage);
/* All of them. */
Usage thread_read_usage(pid_t pid, pid_t tid);

/* What it has resident now, which is much cheaper to ask than its peak. */
int64_t process_rss_bytes(const ProcDirectory *process);
/* Of all threads, living and dead, without children. UNKNOWN once the process has been reaped. */
int64_t process_cpu_ns(pid_t pid);
/* False for a zombie, and for a process so young that it has only reused the pid. */
bool process_is_running(pid_t pid, int64_t min_age_ns);
/* The use so far of a live process. Apart from CPU time, it misses threads that have ended. */
Usage process_read_usage(pid_t pid);

/* wait4's figures include every child that the process waited for. */
Usage usage_from_rusage(const struct rusage *rusage);

/* Whether the kernel measures time blocked on I/O. */
bool io_wait_is_measured(void);
