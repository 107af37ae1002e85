/* What would help: the few changes that a user can make, each with its predicted wall time. */
#pragma once

#include "report/analysis/predict/cure.h"
#include "report/analysis/predict/prediction.h"

typedef enum {
    REMEDY_SLOTS,
    REMEDY_LIMIT, /* any other than the build's -j; see Machine.raised */
    REMEDY_GOVERN,
    REMEDY_CURE, /* the last of those that need no hardware */
    REMEDY_MEMORY,
    REMEDY_DISK,
    REMEDY_QUIET,
    REMEDY_CORES,
    REMEDY_CPU_SPEED,
    REMEDY_COUNT
} RemedyKind;

typedef struct {
    RemedyKind kind;
    Prediction prediction;
    bool gains;              /* more than two runs differ by anyway */
    bool may_gain;           /* instead: whether it does depends on an order that was not seen */
    bool is_capped;          /* a higher -j would not fit in memory */
    bool may_not_fit;        /* an OOM kill hides whether even this is enough */
    int32_t revealing_slots; /* a -j at which a run on the recorded machine narrows it; or 0 */
    bool reveals_governed;   /* that run is to be governed */
    const Cure *cure;        /* for REMEDY_CURE */
} Remedy;

/* There are fewer kinds of cure than this, and a build has one of each at most. */
constexpr size_t MOST_CURES = 8;

/* The greatest gain first. A build that failed has no wall time to improve on: it gets none, or
 * after an OOM kill the ways to fit, whose times are NAN. */
typedef struct {
    Remedy items[REMEDY_COUNT + SERIAL_CAUSE_COUNT + MOST_CURES];
    size_t count;
    /* Of a governed build. The slots are 0 where there is nothing to compare it with. */
    Prediction best_fixed;
    double governing_gain_s; /* over that; 0 where two runs differ by as much anyway */
    int64_t stall_ns;        /* see governed_stall_ns. 0 unless it rules out the comparison */
} Remedies;

/* Whether the build ended well, was seen whole, and is more than its start-up. */
bool has_time_to_gain(const Profile *profile);
/* Or else it needs no model. */
bool may_have_remedies(const Profile *profile);

/* A range takes three more replays. Without `with_ranges`, a very large build gets one only for its
 * best remedy, and the others' low_s and high_s are wall_s. */
Remedies remedies_of_model(const Model *model, bool with_ranges);
/* The same, with a model of its own. */
Remedies remedies_find(const Profile *profile, bool with_ranges);
