/* The open files of a process that it can wait on, from its fd and fdinfo folders. */
#pragma once

#include "collectors/proc/files.h"

typedef enum { OPEN_FILE, OPEN_PIPE, OPEN_SOCKET } OpenKind;
typedef enum { UNLOCKED, LOCKED_SHARED, LOCKED_EXCLUSIVE } LockMode;

typedef struct {
    int fd;
    OpenKind kind;
    uint64_t device;
    uint64_t inode;
    bool reads; /* for a pipe, like the next */
    bool writes;
    bool in_epoll;
    /* The kernel lists a lock for everyone who shares it, and not only for whoever took it. */
    LockMode lock;
    guint lock_number; /* the same for all who lock that part of that path */
} Descriptor;

/* A new array of Descriptor, without any of the files in `ignored`, which may be null. Adds to
 * `lock_numbers`, whose keys are its own strings. */
GArray *descriptors_read(pid_t pid, const GArray *ignored, GHashTable *lock_numbers);

/* The next after `after`, or with null the first, that is open on the same file as `file`. */
const Descriptor *descriptors_find(const GArray *descriptors, const Descriptor *file,
                                   const Descriptor *after);

/* Such as "/proc/PID/fd/3". */
ProcPath descriptor_path(pid_t pid, const Descriptor *descriptor);

/* The strongest lock in the text of an fdinfo file, and its first byte. */
LockMode fdinfo_parse_lock(const char *text, int64_t *offset);
