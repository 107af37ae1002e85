/* What --govern gains over any fixed -j. */
#pragma once

#include "report/analysis/predict/prediction.h"

/* Whether the build ran without the governor, and has jobs that it could hold. */
bool could_be_governed(const Profile *profile);

/* The recorded machine under the governor, at a -j that gives it plenty of jobs to choose from. */
Machine governed_machine(const Model *model);

/* The quickest run without the governor that safely fits in the recorded memory, or else one job at
 * a time. Its slots are 0 where the build has no -j. */
Prediction best_fixed_slots(const Model *model);

/* For a build that could be governed. Its slots are 0 unless it surely beats the recorded run, and
 * every fixed -j. */
Prediction gainful_governing(const Model *model);

/* The wall time of a governed build in which its running jobs only slept, until the governor gave
 * up on them and released another. They may have been waiting for that one. */
int64_t governed_stall_ns(const Profile *profile);
