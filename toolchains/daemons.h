/* What is known of the programs that a build may find at the other end of a socket. */
#pragma once

typedef enum {
    PEER_UNKNOWN,
    PEER_CACHE,   /* it runs compilers for any number of builds at once, each in its directory */
    PEER_BUILDER, /* it does the work of a whole build */
    PEER_SERVICE, /* it answers a build, but is not where its work is done */
} PeerKind;

typedef struct {
    PeerKind kind;
    const char *name; /* interned */
} Peer;

/* `program` is the name that the kernel has for it. */
Peer peer_identify(const char *program, char *const *argv);
/* By name only. It is about to connect to a cache's or a builder's server, or to start one. */
bool is_server_client(const char *name);
