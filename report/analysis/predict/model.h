/* The inside of the model: the replay, fitted so that it gives back the recorded run. */
#pragma once

#include "report/analysis/predict/prediction.h"
#include "report/analysis/predict/replay.h"

struct Model {
    const Profile *profile;
    Demand *demands;
    Replay *replays[ORDER_COUNT]; /* each made when it is first needed */
    Machine recorded;
    Outcome baseline; /* the replay on the recorded machine */

    /* The recorded wall time is the baseline's, corrected by these three. */
    double calibration; /* a factor */
    double crowding;    /* what neighbours added to each second of computing */
    double paging_s;

    double disk_stall_scale;  /* the part of a stall in which the disk served that very job */
    double disk_s_per_byte;   /* on the recorded disk; 0 where nothing waited for it */
    double request_bytes;     /* the mean size of a request to it */
    double shared_bytes;      /* memory that the build needs once, however many jobs run */
    double memory_scale;      /* jobs do not all peak at the same moment */
    double largest_bytes;     /* but each reaches its own peak, and this is the highest */
    double unavailable_bytes; /* memory that the recorded build was allowed, but did not get */
};

/* The machine with what it leaves open filled in from the recording. */
Machine model_complete(const Model *model, Machine machine);

/* Takes a complete machine. */
Outcome model_replay(Model *model, const Machine *machine, Order order);

/* 0 for a disk that is only known as so many times the recorded one. */
double model_disk_s_per_byte(const Model *model, const Disk *disk);

/* Then the recording shows only the least that the build needs. */
static inline bool model_was_killed(const Model *model)
{
    return model->profile->verdicts->timeline.oom != OOM_NONE;
}
