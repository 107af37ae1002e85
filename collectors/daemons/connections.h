/* Tells who is connected to a daemon: the build, or others. */
#pragma once

#include "collectors/daemons/clients.h"
#include "collectors/waits/sockets.h"

/* Starts as zeros. The figures are those of the last look. */
typedef struct {
    Sockets sockets;
    GHashTable *known; /* by the inode of the daemon's end */
    GArray *clients;   /* of int64_t: the ids of the build's processes that are connected */
    bool has_request;  /* even from one that has no id yet */
    bool has_stranger;
    bool has_hang_up; /* which may yet turn out to be a stranger's */
} Connections;

/* Both arrays are of pid_t. `servers` may have accepted connections. `relatives` are the daemon's
 * processes, itself first, which are no strangers to it. A connection whose client hung up before
 * it was seen is a stranger's, if the daemon keeps it for `patience_ns`; or never, for UNKNOWN. */
void connections_look(Connections *connections, Clients *clients, const GArray *servers,
                      const GArray *relatives, int64_t patience_ns);
void connections_clear(Connections *connections);

/* The process on this host that `client` has connected to, or 0. */
pid_t connections_find_server(pid_t client);
