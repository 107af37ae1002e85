/* What the BPF programs send to user space. */
#pragma once

#include <linux/types.h>

#include "collectors/files/call_table.h"
#include "recording/model/observations.h"
#include "recording/model/usage.h"

/* The events of one thread arrive in this order. Any may be lost. */
enum event_type {
    EVENT_FORK,
    /* The parts of an exec. Once one is lost, the rest are not sent. */
    EVENT_ROOT,      /* only of a chroot; as the next, but from the top of its mount namespace */
    EVENT_DIRECTORY, /* its names, innermost first, each ending with a NUL */
    EVENT_ENVIRONMENT,
    EVENT_ARGUMENTS,
    EVENT_EXEC,
    EVENT_FILE,
    EVENT_THREAD_EXIT,
    EVENT_EXIT, /* after all else of its process */
    EVENT_LOSS, /* only carries the counts of losses, when no other event has */
};

enum { CHUNK_BYTES = 16384, ARGUMENT_CHUNKS = 64, ENVIRONMENT_CHUNKS = 16 };
enum { COMMAND_KEY = 0 };

struct event {
    __u64 process; /* a key that is never reused, unlike a pid */
    __u64 time_ns; /* by buildstat's monotonic clock */
    __u32 pid;     /* in buildstat's namespace */
    __u16 type;
    __u16 part;       /* of an exec, from 0 */
    __u32 lost;       /* all the events of processes that were dropped so far */
    __u32 lost_files; /* and those of files */
};

struct fork_event {
    struct event event;
    __u64 parent;
};

struct chunk_event {
    struct event event;
    char data[CHUNK_BYTES];
};

struct exec_event {
    struct event event;
    __u64 argument_bytes;      /* before any cut */
    __u64 inherited_rss_pages; /* the largest peak among the process's earlier programs */
    __u64 cpu_ns;              /* of this thread, so far */
    __u64 root_inode;
    __u32 root_mount_id;
    __u32 root_is_ours; /* it is the one that the command started with */
    __u32 uid, gid;     /* the real ones */
    char file_name[24]; /* of the program, with links resolved; cut short, or empty if hidden */
};

struct file_details {
    __u64 program;    /* the time of the exec that began it, so that a lost exec is noticed */
    __s64 size_bytes; /* or UNKNOWN, like the next */
    __s64 modified_unix_us;
    __u32 access; /* a FileAccess */
    __u16 file_bytes;
    __u16 name_bytes;
};

/* Three texts follow, and any may be empty: the real path of the file, if it was open; its name as
 * the process gave it, with its NUL; and the directory that the name is relative to. The first and
 * the last are in the form of EVENT_DIRECTORY. */
struct file_event {
    struct event event;
    struct file_details details;
};

struct thread_exit_event {
    struct event event;
    Usage usage;      /* without the system time and the memory, which follow from the rest */
    __u64 user_ticks; /* sampled, so only their ratio is of use */
    __u64 system_ticks;
    __u64 max_rss_pages;  /* exact, unless it is the inherited figure */
    __u64 peak_rss_pages; /* its own, but the kernel's counters lag a little */
    __u64 file_rss_pages;
};

struct exit_event {
    struct event event;
    __u64 wait_status;
};

/* The ring's name gets its user's id, in hexadecimal, before it is loaded. */
#define RING_PREFIX "bstat_"
#define RING bstat_UUUUUUUU

/* What list_maps tells of each BPF map on the host. */
struct map_entry {
    __u32 id;
    char name[16];
};

enum { CALL_NUMBERS = 448, NO_REGISTER = 255 };

/* Which process is followed. Fixed before the programs are loaded. */
struct settings {
    __u64 pid_namespace;        /* its inode */
    __u64 pid_namespace_device; /* as the kernel encodes it */
    __u64 started_before_ns;    /* by the kernel's clock */
    __s64 clock_offset_ns;      /* how far buildstat's monotonic clock is ahead of that */
    __u64 wake_bytes;
    __u64 file_bytes; /* file events are dropped while the ring holds more */
    __u32 pid;
    __u32 uid, gid;
    __u16 is_restricted; /* to what /proc would tell that user */
    __u16 is_arm;
    __u32 is_running; /* so its threads join as they fork or use a file */
    /* With registers in place of arguments. */
    struct file_call calls_64[CALL_NUMBERS], calls_32[CALL_NUMBERS];
};
