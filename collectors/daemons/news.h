/* What the other collectors tell the follower of daemons, and ask it. Any thread may call these,
 * and they return at once. The follower's thread starts with the first news. */
#pragma once

#include "base/clock.h"
#include "base/worker.h"
#include "collectors/daemons/clients.h"

/* The capture may not have told of a younger process, so it could be the build's. */
constexpr int64_t YOUNGEST_OUTSIDER_NS = 200 * NS_PER_MS;

/* The build's process `client` has a socket to `peer`. */
typedef struct {
    pid_t client;
    pid_t peer;
} Offer;

struct DaemonNews {
    GThreadFunc follow;
    void *data;
    Worker worker;      /* its lock guards the rest */
    GPtrArray *clients; /* of Client: the known ones that have started */
    GArray *offers;
    GArray *adopted; /* of pid_t */
};

/* `news` may be null. */
void daemon_news_exec(DaemonNews *news, const LiveProcess *process, const RawExec *exec);
void daemon_news_offer(DaemonNews *news, Offer offer);
void daemon_news_wake(DaemonNews *news);
/* A new array of pid_t. */
GArray *daemon_news_list_adopted(DaemonNews *news);
