/* Predicts how a recorded build would run on another machine, by replaying its job graph. */
#pragma once

#include "report/analysis/graph/graph.h"

/* All zero for the disk of the recording. */
typedef struct {
    double speedup; /* over the recorded disk; or else one or both of: */
    double iops;
    double bytes_per_s;
} Disk;

/* Whatever is left zero stays as it was recorded. */
typedef struct {
    double cpus;
    double cpu_speed; /* of one core, over a recorded one */
    /* Where zero, a -j that filled the recorded cores is raised to fill `cpus`. */
    int32_t jobs;
    int64_t memory_bytes; /* UNKNOWN for enough */
    Disk disk;
    bool quiet; /* without the neighbours that the recording had */
} Machine;

typedef struct {
    Machine machine; /* with the cores, speed, -j and memory that were assumed */
    double wall_s;
    double low_s;
    double high_s;
    double neighbours_s; /* what those of the recording add; not in wall_s on a quiet machine */
    int64_t peak_memory_bytes; /* or UNKNOWN */
    bool fits;                 /* in the machine's memory */
} Prediction;

enum { CURVE_POINT_COUNT = 16 };

/* From 1 to 256 cores, each with a -j that fills them with memory enough and no neighbours. */
typedef struct {
    Prediction points[CURVE_POINT_COUNT];
    size_t knee; /* the point beyond which more cores gain little */
} Curve;

typedef struct Model Model;

/* Borrows the profile. */
Model *model_new(const Profile *profile);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* The host that the recording was made on, with its disk's speed if the build was held up by it. */
Machine model_host(const Model *model);

Prediction model_predict(Model *model, Machine machine);

/* These two leave out the range, so they are three times as quick: low_s and high_s are wall_s. */
Prediction model_estimate(Model *model, Machine machine);
Curve model_curve(Model *model, Machine machine);

typedef struct {
    int64_t jobs; /* 0 where even one does not fit; UNKNOWN where the recording has no figures */
    bool any;     /* all that the build can run at once fits, so a higher -j does no harm */
} SafeJobs;

/* The highest -j that fits in the machine's memory. */
SafeJobs model_safe_jobs(Model *model, Machine machine);
