/* Reads the files of a process or a thread in /proc. libproc2 cannot serve here: it has no peak
 * memory and no run-queue wait, and takes 26 µs or more for a process while the build waits. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#include "recording/model/usage.h"

/* With room for a long list of groups, which comes before most fields of the status file. */
enum { PROC_STATUS_BYTES = 8192 };

/* Such as "/proc/PID" or "/proc/PID/task/TID/io". */
typedef struct {
    char path[64];
} ProcPath;

ProcPath process_directory(pid_t pid);
ProcPath proc_file(const char *directory, const char *name);
ProcPath proc_numbered(const char *directory, int64_t number);

/* A new array of the numbered entries of `directory`, as int64_t, in the kernel's order. For /proc
 * itself that is rising. */
GArray *proc_list(const char *directory);

/* The number on the line "KEY: 12" of a file, or UNKNOWN. */
int64_t proc_field(const char *directory, const char *name, const char *key);

/* Whether the set `field`, such as "SigCgt", holds the signal in the text of a status file. */
bool status_lists_signal(const char *status, const char *field, int signal);

/* The stat file. Its ids are as /proc numbers them, and its times move in clock ticks. */
typedef struct {
    char state;      /* 0, like all the rest, if the file cannot be read */
    bool is_running; /* false for a zombie whose threads have all ended */
    bool has_execed; /* since it was forked */
    bool is_kernel_thread;
    char name[16];
    pid_t pid;
    pid_t parent;
    pid_t process_group;
    pid_t session;
    int core; /* the one that it last ran on */
    int64_t thread_count;
    int64_t start_ns; /* by CLOCK_BOOTTIME */
    int64_t user_ns;
    int64_t system_ns;
    int64_t reaped_cpu_ns; /* of the children that it has waited for, like the next */
    int64_t reaped_system_ns;
    int64_t io_wait_ns;
    int64_t minor_faults;
    int64_t major_faults;
} ProcStat;

ProcStat proc_read_stat(const char *directory);
int64_t proc_tick_ns(void);
int64_t proc_age_ns(const ProcStat *stat);

/* Only what the io file has. A process's counts all its threads and the children it has reaped. */
Usage proc_read_io(const char *directory);

/* The statm file, which is much cheaper to read than the peak in the status file. */
typedef struct {
    int64_t virtual_bytes; /* UNKNOWN, like the rest, if the file cannot be read */
    int64_t resident_bytes;
    int64_t mapped_bytes; /* the resident part of mapped files and shared memory */
} ProcMemory;

ProcMemory proc_read_memory(const char *directory);

/* How long a thread has waited for a core, or UNKNOWN. */
int64_t proc_read_cpu_wait_ns(const char *directory);
/* The same from a descriptor that stays open, or from -1. */
int proc_open_schedstat(const char *directory);
int64_t proc_reread_cpu_wait_ns(int schedstat);
