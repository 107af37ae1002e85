/* The model of a build: its replay, fitted so that it gives back the recorded run. */
#pragma once

#include "report/analysis/predict/replay.h"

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
    int32_t slots;
    int64_t memory_bytes; /* UNKNOWN for enough */
    Disk disk;
    bool quiet; /* without the neighbours that the recording had */
} Machine;

typedef struct {
    const Profile *profile;
    Demand *demands;
    Machine recorded;
    ReplayResult baseline; /* the replay on the recorded machine */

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

/* 0 for a disk that is only known as so many times the recorded one. */
double model_disk_s_per_byte(const Model *model, const Disk *disk);
