/* The verdict on each stretch of time between two samples. */
#pragma once

#include "recording/model/recording.h"
#include "report/analysis/verdict/timeline.h"

/* The caller frees its slices. */
Timeline timeline_judge(const Recording *recording);

/* For a build that is still running. */
Verdict verdict_between(const Host *host, const Sample *before, const Sample *after);
