/* A collector reads one source of facts. Adding one takes a file, and a row in one of two lists:
 * CAPTURE_METHODS in capture.c, or COLLECTORS in sampler.c. */
#pragma once

#include "base/clock.h"
#include "collectors/holder.h"
#include "collectors/limits.h"
#include "collectors/process_table.h"

/* What collectors know about the build that they watch. */
typedef struct {
    pid_t pid;
    Cgroup cgroups[HIERARCHY_COUNT]; /* those that it is in */
    bool is_own[HIERARCHY_COUNT];    /* whether each holds the build and nothing else */
    Limits limits;
} Build;

/* The values of --files, in its order. */
typedef enum { WANT_FILES_AUTO, WANT_FILES_ALL, WANT_FILES_NONE } FilesWanted;

typedef struct DaemonNews DaemonNews;         /* see daemons/news.h */
typedef struct Drivers Drivers;               /* see declared/drivers.h */
typedef struct InputCollector InputCollector; /* see inputs/inputs.h */

/* As in Run. */
typedef struct {
    int64_t stopped_ns;
    Shedding shed;
} TracerOutcome;

/* What all the collectors of a build share. It lasts longer than they do. */
typedef struct {
    const Build *build;
    Recorder *recorder;
    ProcessTable *processes;
    LiveProcess command; /* as it was added to those */
    Host host;           /* each timed collector adds what it knows as it opens */
    FilesWanted files_wanted;
    const char *files; /* FILES_NONE, until the capture method that opens says what it gives */
    /* exec_report tells these three of each exec. */
    Drivers *drivers;
    InputCollector *inputs;  /* it is also told what toolchains read */
    DaemonNews *daemon_news; /* and this, of sockets that lead outside */
    bool loads_bpf;          /* the method is eBPF, and needed no helper */
    pid_t tracer;            /* its thread, as /proc numbers it; 0 if there is none */
    TracerOutcome traced;    /* once the tracer has ended */
    const Holder *holder;    /* null unless the build is governed */
} CollectorContext;

/* The time of day, as files are stamped, at `time_ns` from the start of the build. */
static inline int64_t unix_ns_at(const Recorder *recorder, int64_t time_ns)
{
    int64_t age_ns = recorder_now_ns(recorder) - time_ns;
    return clock_read_ns(CLOCK_REALTIME) - age_ns;
}

/* A capture method works on a thread of its own. A timed collector is called by the sampler. */
typedef struct {
    const char *name; /* of a capture method, as the user gives it */
    /* The command has been forked, and waits to exec. Null where this host lacks the source; a
     * capture method then says why. */
    void *(*open)(CollectorContext *context, GError **error);
    /* Optional. Fills in its part of `sample`, after the collectors that are listed before it. */
    void (*collect)(void *state, Sample *sample);
    /* Optional. Adds rows of its own, when the sample that was just collected is being kept. */
    void (*record)(void *state, const Sample *sample, bool last);
    /* Of a capture method, once the command has ended. A timed collector needs it only if it is
     * also opened for daemons: the sampler closes none, since its process ends soon after. */
    void (*close)(void *state);
    /* It can tell that an orphan is the build's only if the command's parent adopts it. */
    bool needs_subreaper;
} CollectorOps;

/* Rows come at most about this many times while the build's age grows e-fold, so a recording grows
 * with the logarithm of its length: ten hours take about 5,000 samples. */
enum { SAMPLES_PER_AGE = 1000 };
