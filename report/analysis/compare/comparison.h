/* Why one build took longer than another. docs/compare.md gives the method. */
#pragma once

#include "report/analysis/compare/side.h"

typedef enum {
    CAUSE_WORK,
    CAUSE_CPU_SPEED,
    CAUSE_CPUS,
    CAUSE_JOBS,
    CAUSE_MEMORY,
    CAUSE_DISK,
    CAUSE_CONTENTION,
    CAUSE_WAITING,
    CAUSE_NOISE,
    CAUSE_COUNT
} Cause;

extern const char *const CAUSE_NAMES[CAUSE_COUNT];

/* Of the causes that are stalls: memory, disk, contention and waiting. */
Bound bound_of_cause(Cause cause);

/* A stage or an invocation, on both sides. */
typedef struct {
    Pair pair;
    bool work_changed; /* its CPU time moved by more than the speed of the cores explains */
} Move;

/* B's piece, or A's where B has none. */
static inline const Piece *move_piece(const Move *move)
{
    return move->pair.b ?: move->pair.a;
}

/* In weighted time. */
double move_change_s(const Move *move);

typedef struct {
    const Side *a; /* borrowed */
    const Side *b;
    double wall_ratio; /* B over A */
    Cause cause;       /* the largest part in the direction of the difference */
    /* They add up to B's wall time minus A's. A part too small to trust is moved to noise. */
    double parts_s[CAUSE_COUNT];
    double cpu_time_ratio; /* B over A for the same work; NAN where they share none */
    double memory_ratio;   /* the typical ratio of that work's peak RSS */
    double scatter;        /* of its pieces' ratios, as the deviation of their logarithms */
    bool related;          /* they seem to be builds of the same thing */
    size_t changed_count;  /* pieces of work that changed, appeared or vanished */
    GArray *stages;        /* of Move: those that moved most, in that order */
    GArray *invocations;
} Comparison;

static inline double comparison_difference_s(const Comparison *comparison)
{
    return side_wall_s(comparison->b) - side_wall_s(comparison->a);
}

Comparison *comparison_new(const Side *a, const Side *b);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* B's CPU time for the work that it shares with A, over A's; 0 if they share next to none. */
double cpu_time_ratio(const Profile *a, const Side *b);
