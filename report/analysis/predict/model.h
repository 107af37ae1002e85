/* The model of a build: its replay, fitted so that it gives back the recorded run. */
#pragma once

#include "report/analysis/predict/memory_model.h"

typedef struct {
    const Profile *profile;
    Demand *demands;
    Machine recorded;
    ReplayResult baseline; /* the replay on the recorded machine */

    /* The recorded wall time is the baseline's, corrected by these three. */
    double calibration; /* a factor */
    double crowding;    /* what neighbours added to each second of computing */
    double paging_s;
    double paging_crowded_share; /* the part of that which neighbours added */

    /* What a governed run takes over its replay. A fixed -j has none of that cost. */
    double governing_factor;

    double disk_stall_scale; /* the part of a stall in which the disk served that very job */
    double request_bytes;    /* the mean size of a request to it */
    MemoryModel memory;
} Model;

/* Borrows the profile. */
Model *model_new(const Profile *profile);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* The host that the recording was made on, with its disk's speed if the build was held up by it. */
Machine model_host(const Model *model);

/* The machine with what it leaves open filled in from the recording. */
Machine model_complete(const Model *model, Machine machine);

/* Takes a complete machine. */
ReplayResult model_replay(const Model *model, const Machine *machine, Order order);

/* How long a disk's limits let the recorded reads take; 0 for one that is given by its speed-up. */
double model_reading_s(const Model *model, const Disk *disk);
