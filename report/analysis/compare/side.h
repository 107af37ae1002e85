/* One side of a comparison: one or more runs of a build, reduced to what comparing needs.
 * It keeps nothing of their recordings, so each can be freed before the next is loaded. */
#pragma once

#include "report/analysis/compare/pieces.h"
#include "report/analysis/profile.h"
#include "report/format/units.h"

/* Keeps logarithms finite for a run that only slept. */
constexpr double SHORTEST_S = 1e-6;

/* A stretch of a run, without the time that it stalled. */
typedef struct {
    float running_s;
    float cpu_s;
} Stretch;

typedef struct {
    double wall_s;
    double cpu_s;
    double user_share;             /* of that CPU time; never 0 */
    double queued_s;               /* in which its processes waited for a core, summed */
    double short_of_memory_s;      /* by the verdict */
    double stalled_s[BOUND_COUNT]; /* of the whole build; 0 for cpu and serial */
    GArray *stretches;             /* of Stretch */

    /* Summed over the invocations. A driver counts only while it is alone. */
    double occupied_s;
    double asleep_s;
    double weighted_awake_s;
} RunDigest;

/* The time in which it ran or was ready to. */
double run_active_s(const RunDigest *run);

typedef struct {
    char *name;
    GArray *runs; /* of RunDigest, the fastest first */

    /* Of the first run that was added. */
    const char *command;
    const char *compiler; /* the one that did the most work, or null */
    Host host;
    int32_t jobs;            /* its -j */
    bool scheduled;          /* some driver ran jobs in slots; without that, `jobs` is 1 */
    const char *price_label; /* the value of price_per_hour, or null */
    double price_per_hour;   /* NAN until the caller has parsed that */
    Bound bound;

    GArray *stages; /* of Piece: the mean over the runs, like the invocations */
    GArray *invocations;

    /* The most that sampling can have missed: of one invocation's time, and of all CPU time. */
    double blur_s;
    double unattributed_share;

    size_t incomplete_runs;
    size_t running_runs; /* among those */
    size_t failed_runs;
    size_t paused_runs;
    size_t partial_runs; /* in which not every process was seen */
    size_t stray_runs;   /* of other work or on another machine than the first */
    GStringChunk *storage;
} Side;

Side *side_new(const char *name);
/* It does not need the recording's processes. */
void side_add_run(Side *side, const Profile *profile);
void side_free(Side *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

/* The median over the runs. */
double side_wall_s(const Side *side);
/* The one or two runs from which that comes, and how long they stalled. */
const RunDigest *side_middle_run(const Side *side, bool upper);
double side_stalled_s(const Side *side, Bound bound);
/* Why its time may be that of only a part of the build, as a predicate; or null. */
const char *side_fault(const Side *side);
/* NAN without a price. */
double side_cost_per_build(const Side *side);

/* Whether their processors are of one model, as far as is known. */
bool sides_have_same_cores(const Side *a, const Side *b);

/* Its -j, or a dash where it had no use for one. */
Shown side_show_jobs(const Side *side);
