/* What the build waited for, and what else ran on its host. */
#pragma once

#include "report/analysis/verdict/contributors.h"
#include "report/analysis/verdict/stage_verdicts.h"

/* Signs that the build slept while a daemon, which the recording does not cover, did its work. */
typedef struct {
    const Contributor *sleeper; /* the longest; null where there are no such signs */
    int64_t waiting_ns;         /* of all that may have waited for it */
    char *client;               /* a known client that they ran, or null */
    double cores;               /* that other programs used while the build slept */
} UnseenDaemon;

/* The arrays are of Contributor, one to a name. */
typedef struct {
    GArray *sleepers;        /* the wall time for which the build slept in each tool */
    GArray *cpu_neighbours;  /* the CPU time of each other program */
    GArray *disk_neighbours; /* the bytes that each read and wrote */
    UnseenDaemon daemon;
} Outside;

Outside outside_find(const Invocations *invocations, const Timeline *timeline,
                     const IdleTime *idle);
void outside_clear(Outside *outside);
