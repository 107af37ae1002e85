/* The job graph: what ran in which -j slot, and what had to wait for what. */
#pragma once

#include "report/analysis/profile.h"

/* A -j without a number. It is above any that a recording can hold. */
enum { SLOTS_UNLIMITED = 1 << 21 };

typedef enum {
    SLOTS_GIVEN,    /* on the command line or in MAKEFLAGS */
    SLOTS_SERIAL,   /* none was given, and the tool then runs one job at a time */
    SLOTS_BY_CORES, /* none was given, and the tool then sizes itself by the cores */
    SLOTS_OBSERVED, /* an unknown driver, which kept this many jobs running */
} SlotSource;

/* The slots of one driver, and of the sub-makes that share its jobserver. */
typedef struct {
    int32_t invocation; /* the driver that owns the slots */
    int32_t outer;      /* the pool inside which that driver ran, or NONE */
    int32_t slots;
    SlotSource source;
    char option;         /* the letter that sets them, as in -j; 0 for an unknown driver */
    bool lost_jobserver; /* a make that ran one job at a time beneath a parallel one */
    int32_t job_count;
    int32_t peak_jobs; /* the most that ran at once */
    int64_t full_ns;   /* for how long every slot was taken */
    int64_t cpu_ns;    /* of its jobs, without those of inner pools */
} Pool;

/* A recording shows only part of the order of its jobs, so the graph holds three readings of it. */
typedef enum { ORDER_LOOSE, ORDER_LIKELY, ORDER_TIGHT, ORDER_COUNT } Order;

typedef struct {
    int32_t job;      /* a sibling that has to end first, or NONE */
    bool and_earlier; /* and so have all the siblings that ended before it */
} Wait;

typedef struct {
    int32_t job;
    bool interface; /* only that: Cargo starts a crate once the metadata of those it uses is out */
} Need;

/* What a driver runs in one slot. A job has jobs of its own only where a pool lies within it:
 * `sh -c 'a | b'` and a whole configure script are each a single job. */
typedef struct {
    int32_t invocation; /* its topmost */
    int32_t parent;     /* the job that started it, or NONE for the command */
    int32_t pool;       /* where it takes a slot, or NONE */
    int32_t inner_pool; /* where its own jobs do, or NONE */
    int32_t child_count;
    int32_t ended_before; /* the sibling whose end preceded its own, or NONE */
    uint32_t first_need;  /* the siblings that made its inputs, in Graph.needs */
    uint32_t need_count;
    Wait wait[ORDER_COUNT]; /* what it waits for besides */
    bool schedules;         /* it fills slots as make does, rather than follow a script */
    bool builds;            /* it holds a compiler, linker or archiver, whose inputs are known */
    bool accompanies;       /* it lives as long as others do, like a daemon or `| tee` */
    int64_t start_ns;
    int64_t end_ns;  /* no later than its parent's */
    int64_t lead_ns; /* how long its driver took to start it, once it could */
    int64_t full_ns; /* for how long, while it ran, every slot of its pool was taken */
} Job;

typedef struct Graph {
    Job *jobs; /* by start time; the command is job 0 */
    size_t job_count;
    int32_t *by_end; /* the jobs in order of their end, a parent after its children */
    Need *needs;
    int32_t *job_of_invocation;
    Pool *pools;
    size_t pool_count;
    int32_t main_pool;     /* the one that did the most work, or NONE where the build had none */
    GArray *critical_path; /* of int32_t: invocations in time order, without drivers */
} Graph;

/* The pass that fills in Profile.jobs and Profile.critical_path. It needs the stages, and runs at
 * the same time as the verdict, which it therefore must not read. */
void jobs_analyse(Profile *profile);
/* Only its first half, the jobs and pools without their order: enough for graph_slots. */
void jobs_form(Profile *profile);
void graph_free(Graph *graph);

/* The build's -j: that of its main pool, and 1 where it had none. May be SLOTS_UNLIMITED. */
static inline int32_t graph_slots(const Graph *graph)
{
    return graph->main_pool != NONE ? graph->pools[graph->main_pool].slots : 1;
}
