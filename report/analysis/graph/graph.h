/* The job graph: what ran in which slot, and what had to wait for what. */
#pragma once

#include "report/analysis/graph/needs.h"
#include "toolchains/schedulers.h"

typedef enum {
    SLOTS_GIVEN,    /* on the command line, in MAKEFLAGS, or by a setting */
    SLOTS_SERIAL,   /* none was given, and the tool then runs one job at a time */
    SLOTS_BY_CORES, /* none was given, and the tool then sizes itself by the cores */
    SLOTS_OBSERVED, /* an unknown driver, which kept this many jobs running */
    SLOTS_SCRIPT,   /* a driver that has no slots, and starts its jobs one by one */
} SlotSource;

/* The slots of one driver, and of the sub-makes that share its jobserver. */
typedef struct {
    int32_t invocation;         /* the driver that owns the slots */
    const Scheduler *scheduler; /* null for an unknown driver */
    int32_t outer;              /* the pool inside which that driver ran, or NONE */
    int32_t slots;
    SlotSource source;
    const char *setting;   /* the variable or key that gave the slots, or null */
    bool setting_is_guess; /* it only has the same value as the driver's -j */
    int32_t spare_cores;   /* that SLOTS_BY_CORES was told to leave */
    int32_t nested_count;  /* the schedulers among its jobs that have slots of their own */
    bool lost_jobserver;   /* a make that ran one job at a time beneath a parallel one */
    bool is_inner;         /* a script or makefile sets its slots, not the user's command */
    int32_t peak_jobs;     /* the most that ran at once */
} Pool;

typedef enum : uint8_t {
    /* A driver does not start a job until these have room. */
    CAP_POOL,    /* as Ninja calls it: some of a driver's jobs */
    CAP_SETTING, /* all of a driver's jobs */
    CAP_LOAD,    /* the same, by a limit on the load average */
    CAP_UNSEEN,  /* the same, where only the timing shows it. Its name is the usual cause */
    CAP_SCRIPT,  /* the steps of a script or recipe. Its name is their tool, or null for builds */
    /* A job waits for these in its slot. */
    CAP_LOCK,
    CAP_SERVER, /* another job, at the far end of a socket or pipe */
} CapKind;

/* Something other than -j that lets only so many jobs run at once. */
typedef struct {
    CapKind kind;
    int32_t slots;
    int32_t invocation; /* the driver or the server; NONE for a lock */
    const char *name;   /* interned: of the pool, setting, lock or server */
} Cap;

/* What can keep a job that is ready from running. At most one of the two is set. */
typedef struct {
    const Pool *pool;
    const Cap *cap;
} Limiter;

static inline bool is_scripted(Limiter limit)
{
    return limit.cap != nullptr ? limit.cap->kind == CAP_SCRIPT
                                : limit.pool != nullptr && limit.pool->source == SLOTS_SCRIPT;
}

/* A recording shows only part of the order of its jobs, so there are three estimates of it. */
typedef enum : uint8_t { ORDER_LOOSE, ORDER_LIKELY, ORDER_TIGHT, ORDER_COUNT } Order;

/* The moments in a job's life that another can wait for. */
typedef enum : uint8_t {
    JOB_ENDED,
    JOB_AND_EARLIER_ENDED, /* and so have all the siblings that ended before it */
    JOB_WROTE_INTERFACE,   /* of the library that it is still compiling */
} JobEvent;

/* Leads from a job to a sibling that had to wait for it. */
typedef struct {
    int32_t waiter;
    JobEvent event;
    EdgeSource source;
    Order order;   /* it holds in this one and the tighter ones */
    bool is_guess; /* the waiter may have needed another job instead, or none */
    int32_t next;  /* another edge from the same job, or NONE */
} Edge;

/* What a driver runs in one slot. A job has jobs of its own only where a pool lies within it, or
 * it is a recipe of many compiles: `sh -c 'a | b'` and a configure script are each a single job. */
typedef struct {
    int32_t invocation; /* its topmost; for a recipe, the first line */
    int32_t parent;     /* the job that started it, or NONE for the command */
    int32_t pool;       /* where it takes a slot, or NONE */
    int32_t inner_pool; /* where its own jobs do, or NONE */
    int32_t cap;        /* that must have room before it starts, or NONE */
    int32_t lock;       /* the cap that it takes once it runs, or NONE */
    float locked_share; /* of its work, for which it holds that */
    int32_t child_count;
    int32_t first_edge; /* or NONE */
    bool schedules;     /* it fills slots as make does, rather than follow a script */
    bool builds;        /* it holds a compiler, linker or archiver */
    bool configures;    /* it holds a configure script */
    bool needs_builder; /* it reads the output of a sibling that builds */
    bool is_background; /* it lives as long as others do, like a daemon or `| tee` */
    Inputs inputs;
    int32_t *children; /* in order of their end */
    int64_t start_ns;  /* when it took its slot, even if the governor then held it */
    int64_t end_ns;    /* no later than its parent's */
    int64_t held_ns;
    int64_t inputs_made_ns; /* when the last sibling that made one of them ended, or UNKNOWN */
    int64_t interface_ns;   /* when it had its interface out, if a sibling needs that */
    int64_t dispatch_ns;    /* how long its driver took to start it, once it could */
    int64_t full_ns;        /* for how long, while it ran, every slot of its pool was taken */
    int64_t full_before_ns; /* the same, from the start of the build to its own */
    int64_t lock_wait_ns;
} Job;

typedef struct {
    const Invocations *invocations;
    Needs *needs;
    Job *jobs; /* by start time; the command is job 0 */
    size_t job_count;
    int32_t *by_end;   /* the jobs in order of their end, a parent after its children */
    int32_t *children; /* holds those of every job */
    GArray *edges;     /* of Edge */
    int32_t *job_of_invocation;
    Pool *pools;
    size_t pool_count;
    GArray *caps;          /* of Cap */
    bool hides_order;      /* most of its work is of a kind that has needs which were not seen */
    int32_t main_pool;     /* the one that has the build's -j, or NONE */
    GArray *critical_path; /* of int32_t: invocations in time order, without drivers */
} Graph;

Graph *graph_build(const Invocations *invocations);
/* Quicker: only the jobs and pools, without needs, edges, timing or the critical path. */
Graph *graph_build_jobs(const Invocations *invocations);
void graph_free(Graph *graph);

/* The build's -j: that of its main pool, and 1 where it had none. May be SLOTS_UNLIMITED. */
static inline int32_t graph_slots(const Graph *graph)
{
    return graph->main_pool != NONE ? graph->pools[graph->main_pool].slots : 1;
}

/* Whether the pool was evidently given the build's -j. */
bool pool_follows_main(const Graph *graph, const Pool *pool);

/* Null for NONE. */
static inline const Cap *cap_at(const Graph *graph, int32_t index)
{
    return index != NONE ? &g_array_index(graph->caps, Cap, index) : nullptr;
}

static inline void graph_add_edge(Graph *graph, int32_t from, Edge edge)
{
    edge.next = graph->jobs[from].first_edge;
    graph->jobs[from].first_edge = (int32_t)graph->edges->len;
    g_array_append_val(graph->edges, edge);
}

/* Null for NONE. */
static inline const Edge *edge_at(const Graph *graph, int32_t index)
{
    return index != NONE ? &g_array_index(graph->edges, Edge, index) : nullptr;
}

/* Whether a script started it in its turn, though it may have been ready sooner. */
static inline bool is_script_step(const Graph *graph, const Job *job)
{
    const Job *driver = &graph->jobs[job->parent];
    return driver->schedules ? graph->pools[driver->inner_pool].source == SLOTS_SCRIPT
                             : job->cap != NONE && cap_at(graph, job->cap)->kind == CAP_SCRIPT;
}

/* Whether it has to wait only for what its edges say, and not for all that came before it. */
static inline bool can_start_sooner(const Graph *graph, const Job *job)
{
    return graph->jobs[job->parent].schedules || is_script_step(graph, job);
}

static inline const Invocation *job_invocation(const Graph *graph, const Job *job)
{
    return &graph->invocations->items[job->invocation];
}

/* For how long it had its slot. */
static inline int64_t job_life_ns(const Job *job)
{
    return job->end_ns - job->start_ns;
}

/* Without the time for which it was held. */
static inline int64_t job_wall_ns(const Job *job)
{
    return MAX(job_life_ns(job) - job->held_ns, 0);
}

/* When it began to work, if all of its held time is taken to have come first. */
static inline int64_t job_release_ns(const Job *job)
{
    return job->end_ns - job_wall_ns(job);
}

/* Of a job that has jobs, the last of them to end. */
static inline const Job *job_last_child(const Graph *graph, const Job *job)
{
    return &graph->jobs[job->children[job->child_count - 1]];
}
