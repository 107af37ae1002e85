/* What each job asks of a machine, with the queueing of the recorded run taken out. */
#pragma once

#include "report/analysis/profile.h"

/* A bound with less of the wall time than this is not told apart from the model's own error. */
constexpr double LEAST_MODELLED_SHARE = 0.05;
/* No job has all its memory sooner than this into its life. */
constexpr double LEAST_RAMP_SHARE = 0.01;

/* Floats, because a replay walks a million of these. */
typedef struct {
    float cpu_s;       /* on a large core that it has to itself */
    float threads;     /* the cores that it can keep busy */
    float slack_share; /* of its work, which it does first and with only slack_threads */
    float slack_threads;
    float sleep_s; /* on nothing that the model knows */
    float disk_s;  /* stalled on the recorded disk, behind other jobs too; never for paging */
    float disk_bytes;
    float disk_requests;
    float dispatch_cpu_s; /* its driver's work to start it, which holds up the driver's next job */
    float dispatch_sleep_s;
    float memory_bytes;    /* at its peak, without what all copies of a compiler share */
    float growth_bytes;    /* the part of that which it gains steadily as it runs */
    float ramp_share;      /* of its life, by which it has gained all that */
    float threaded_bytes;  /* what it would gain on several cores, where it was recorded on one */
    float interface_share; /* of its work, after which others can start; 0 where none waits */
    bool scalable;         /* it filled the recorded cores alone, and would use more */
    bool threads_take_slots;
    bool starts_first; /* whatever its place in the recorded order */
    bool may_be_held;  /* by the governor */
} Demand;

static inline bool was_held_back_by_disk(const Profile *profile)
{
    return profile->verdicts->whole.shares[BOUND_DISK] >= LEAST_MODELLED_SHARE;
}

/* One for each job. Free it with g_free. */
Demand *demands_measure(const Profile *profile);
void demands_discount_slow_cpus(Demand *demands, const Profile *profile);
/* Fills in disk_requests, and returns the mean size of one. */
double demands_measure_requests(Demand *demands, const Profile *profile);

typedef struct {
    double shared_bytes;   /* the code that the jobs share */
    double hot_bytes;      /* the part of that which they keep coming back to */
    double recorded_bytes; /* the build's peak, without files that were mapped only in passing */
    double unmapped_bytes; /* the part of that which was no file's */
} BuildMemory;

/* Fills in memory_bytes, threaded_bytes, and the most that ramp_share can be. */
BuildMemory demands_measure_memory(Demand *demands, const Profile *profile);
/* After that, fills in growth_bytes and ramp_share. */
void demands_measure_growth(Demand *demands, const Profile *profile, double shared_bytes);

/* Makes each job's time a little longer or shorter. */
void demands_scatter(Demand *demands, size_t count, GRand *chance);
/* As on a warm and steady host, where like jobs take equally long, and so peak together. */
void demands_even_out(Demand *demands, size_t count);
