/* What to expect of each job: from earlier builds, or else from its kin. */
#pragma once

#include "scheduling/job.h"
#include "toolchains/job_keys.h"

typedef struct Plan Plan;

/* One run of a job. It is sure if it ran to its end; otherwise its figures are lower bounds. */
typedef struct {
    Expectation figures;
    bool is_driver; /* it ran jobs of its own, or served others */
} PlannedJob;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* The jobs that are added after this are of a build older than all so far. */
void plan_begin_build(Plan *plan);
void plan_add(Plan *plan, JobKeys keys, PlannedJob job);
/* A job of the build that is running has ended, and sets the guess for its kin. */
void plan_learn(Plan *plan, JobKeys keys, Expectation measured);

PlannedJob plan_look_up(const Plan *plan, JobKeys keys);
