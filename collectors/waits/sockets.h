/* Finds the other end of a Unix or TCP socket, through sock_diag(7). Addresses stay in here. */
#pragma once

#include "collectors/proc/files.h"

typedef enum {
    END_UNKNOWN, /* it is of another protocol, or in another network namespace */
    END_ANY,     /* it listens */
    END_PENDING, /* on this host, and nobody has it: it is not accepted yet, or is closed */
    END_CLOSED,
    END_LOCAL,
    END_REMOTE,
} EndPlace;

typedef struct {
    EndPlace place;
    uint64_t inode; /* for END_LOCAL */
} SocketEnd;

/* Starts as zeros. */
typedef struct {
    GArray *connections[2]; /* the host's, over IPv4 and IPv6; null until they are needed */
    int64_t last_owner;     /* as /proc numbers it */
} Sockets;

/* `path` leads to the socket, as those in /proc/PID/fd do. */
SocketEnd sockets_find_end(Sockets *sockets, const char *path, uint64_t inode);
/* Drops the lists of connections, which are out of date by the next look. */
void sockets_forget(Sockets *sockets);

typedef struct {
    int fd;
    uint64_t inode;
    ProcPath path;
} OpenSocket;

/* Appends the process's sockets to an array of OpenSocket. */
void sockets_list_open(pid_t pid, GArray *open);
/* Of one whose end has just been found: whether it came from a socket that listens. */
bool sockets_was_accepted(const Sockets *sockets, const OpenSocket *socket);
/* Searches the host for a process that has the socket. Its state is 0 if none can be seen. */
ProcStat sockets_find_owner(Sockets *sockets, uint64_t inode);
