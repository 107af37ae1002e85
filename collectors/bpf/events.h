/* What the BPF programs send to user space. */
#pragma once

#include <linux/types.h>

enum event_type {
    EVENT_FORK,
    EVENT_THREAD,
    /* The pieces of an exec come first, and EVENT_EXEC completes it. */
    EVENT_DIRECTORY, /* its names, innermost first, each ending with a NUL */
    EVENT_ARGUMENTS,
    EVENT_ENVIRONMENT,
    EVENT_EXEC,
    EVENT_THREAD_EXIT,
};

enum { PIECE_BYTES = 16384, ARGUMENT_PIECES = 64, ENVIRONMENT_PIECES = 16 };

struct event {
    __u64 process; /* a key that is never reused, unlike a pid */
    __u64 time_ns;
    __u32 type;
    __u32 lost; /* all events dropped so far */
};

struct fork_event {
    struct event event;
    __u64 parent;
    __u64 pid; /* in buildstat's namespace */
};

struct piece_event {
    struct event event;
    char data[PIECE_BYTES];
};

struct exec_event {
    struct event event;
    __u64 argument_bytes;      /* before any cut */
    __u64 inherited_rss_pages; /* the largest peak among the process's earlier programs */
    __u64 cpu_ns;              /* of this thread, so far */
    __u64 pid;
};

struct exit_event {
    struct event event;
    __u64 wait_status;
    __u64 cpu_ns;
    __u64 user_ticks; /* sampled, so only their ratio is of use */
    __u64 system_ticks;
    __u64 cpu_wait_ns;
    __u64 io_wait_ns;
    __u64 max_rss_pages;  /* exact, unless it is the inherited figure */
    __u64 peak_rss_pages; /* its own, but the kernel's counters lag a little */
    __u64 read_bytes;
    __u64 write_bytes;
    __u64 cancelled_write_bytes;
    __u64 major_faults;
    __u64 minor_faults;
    __u64 voluntary_switches;
    __u64 involuntary_switches;
};

/* Which process is followed. Fixed before the programs are loaded. */
struct settings {
    __u64 pid_namespace; /* its inode */
    __u64 started_before_ns;
    __u64 wake_bytes;
    __u32 pid;
    __u32 uid;
};
