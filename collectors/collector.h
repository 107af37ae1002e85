/* A timed collector reads one source. Adding one takes a file and a row in COLLECTOR_LIST. */
#pragma once

#include "collectors/build.h"
#include "recording/write/recorder.h"

typedef struct {
    /* Reads the counters' starting values, and adds what it knows to `host`. Null where this host
     * lacks the source. */
    void *(*open)(const Build *build, Recorder *recorder, Host *host);
    /* Fills in its part of `sample`, which holds the parts of the collectors listed before it. */
    void (*collect)(void *state, Sample *sample);
    /* Optional. Adds rows of its own, when the sample that was just collected is being kept. */
    void (*record)(void *state, const Sample *sample, bool last);
    void (*close)(void *state);
} CollectorOps;

/* In the order in which they run. */
#define COLLECTOR_LIST(X)        \
    X(MACHINE_COLLECTOR)         \
    X(OWN_COST_COLLECTOR)        \
    X(CGROUP_COLLECTOR)          \
    X(PROCESS_COLLECTOR)         \
    X(MOUNT_COLLECTOR)           \
    X(CANCELLED_WRITE_COLLECTOR) \
    X(PAUSE_COLLECTOR)           \
    X(CORE_COLLECTOR)            \
    X(DISK_COLLECTOR)            \
    X(NEIGHBOUR_COLLECTOR)

#define X(name) extern const CollectorOps name;
COLLECTOR_LIST(X)
#undef X

/* Rows come at most about this many times while the build's age grows e-fold, so a recording grows
 * with the logarithm of its length: ten hours take about 5,000 samples. */
enum { SAMPLES_PER_AGE = 1000 };
