/* Where in the kernel a process's threads sleep, from their wchan files.
 *
 * The syscall file would also name the descriptor. But Yama refuses it to all but an ancestor or a
 * tracer, and logs each attempt. */
#pragma once

#include <sys/types.h>

typedef enum {
    IN_LOCK = 1 << 0,
    IN_PIPE_READ = 1 << 1,
    IN_PIPE_WRITE = 1 << 2,
    IN_PIPE_OPEN = 1 << 3,
    IN_SOCKET = 1 << 4,
    IN_POLL = 1 << 5, /* or select */
    IN_EPOLL = 1 << 6,
    IN_CHILD = 1 << 7,
    IN_TIMER = 1 << 8,
} Channel;

/* The set of Channel over all its threads. */
unsigned channels_read(pid_t pid);
