/* The steps that build the job graph, in the order in which jobs_analyse takes them. */
#pragma once

#include "report/analysis/graph/graph.h"

/* What a driver's invocations look like from outside. */
typedef struct {
    int32_t count;
    int32_t last;
    int64_t from_ns;  /* the first start among them */
    int64_t until_ns; /* the last end */
    double busy_ns;   /* the sum of their wall times */
} Children;

typedef enum { SLOTS_NOT_USED, SLOTS_OWN, SLOTS_SHARED } SlotUse;

/* Whether an invocation runs its children in slots, and in whose. For SLOTS_OWN it fills in `pool`.
 * `outer` is the pool that it runs in, or null. */
SlotUse slots_read(const Profile *profile, int32_t invocation, const Children *children,
                   const Pool *outer, Pool *pool);

/* The -j that a pool of source SLOTS_BY_CORES picks on so many cores. */
int32_t slots_for_cores(const Profile *profile, const Pool *pool, double cpus);

/* Marks the later lines of each recipe: the result gives an invocation's previous line, or NONE. */
int32_t *recipes_find(const Profile *profile, const bool *schedules);

/* Fills in the needs: outputs that are later inputs. */
void jobs_link_files(Graph *graph, const Profile *profile);

/* Fills in the waits and the leads, and how full each pool was. */
void jobs_infer_order(Graph *graph, const Profile *profile);

/* What its siblings had done when a job started. */
typedef struct {
    int32_t ended_count;
    int32_t awaited_count; /* the same, when one last ended that the driver had idled for */
    bool drained;          /* no other was running then */
} Timing;

/* For jobs_infer_order. It takes one driver's jobs in order of their start, and of their end. */
void jobs_decide_waits(Graph *graph, const Job *driver, const int32_t *started,
                       const int32_t *ended, const Timing *timings);

void critical_path_find(const Graph *graph, const Profile *profile, GArray *path);

/* Whether the job stays in its slot while its own jobs run. A sub-make passes its slot on. */
static inline bool job_keeps_slot(const Job *job)
{
    return job->child_count == 0 || job->inner_pool != job->pool;
}

/* What its parent asked for, before any wrapper went on to another program; or null. */
static inline const Exec *invocation_first_exec(const Profile *profile,
                                                const Invocation *invocation)
{
    const Process *process = &profile->recording->processes[invocation->process];
    return process->exec_count > 0 ? &profile->recording->execs[process->first_exec] : nullptr;
}

/* Configure's trial compiles build nothing. */
static inline bool invocation_builds(const Invocation *invocation)
{
    return builds_a_file(invocation->kind) && !invocation->configures;
}
