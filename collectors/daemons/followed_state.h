/* All that is known of a peer that is being followed. */
#pragma once

#include "collectors/daemons/bpf_tracking.h"
#include "collectors/daemons/connections.h"
#include "collectors/daemons/evidence.h"
#include "collectors/daemons/limits.h"
#include "toolchains/daemons.h"

/* Brief requests are seen only now and then, so one stands for others in the next so long. */
constexpr int64_t BRIEF_REQUESTS_NS = 500 * NS_PER_MS;

typedef struct Followed {
    Clients *clients;
    CollectorContext context; /* with a table of its own, and the daemon as its command */
    Peer peer;
    char *directory; /* its own, when it was found */
    bool is_named;   /* by the user */
    Tree tree;
    Tracking *tracking; /* or null */
    Connections connections;
    DaemonLimits limits;
    Evidence evidence;
    bool has_served; /* it ran a program that only a client of the build can have asked for */
    bool serves_tests;
    Allowance polling;
    Allowance looking;
    bool wants_look;
    bool is_stopped;
    int64_t found_ns;
    int64_t first_asker_ns; /* the earliest start of a client that was seen connected */
    int64_t look_ns;        /* of the last one */
    int64_t asked_ns;       /* when a request was last seen */
    int64_t stranger_ns;    /* likewise, or UNKNOWN */
    int64_t others_cpu_ns;  /* while it was shared, like the next */
    int64_t unserved_ns;    /* summed over the clients that had no thread running for them */
    int64_t queued_ns;
    Daemon row;
    int64_t first_client; /* or NONE */
    DaemonSample sample;
    GArray *samples; /* those that are not recorded yet */
    int64_t kept_ns;
} Followed;

static inline int64_t now_ns_of(const Followed *followed)
{
    return recorder_now_ns(followed->context.recorder);
}

/* Neither the user nor its name vouches for it. */
static inline bool is_unknown(const Followed *followed)
{
    return followed->peer.kind == PEER_UNKNOWN && !followed->is_named;
}

static inline bool is_shared_at(const Followed *followed, int64_t time_ns)
{
    return followed->stranger_ns != UNKNOWN && time_ns - followed->stranger_ns < BRIEF_REQUESTS_NS;
}
