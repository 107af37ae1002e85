/* Fixed pieces of work, whose times rise and fall with a compiler's. */
#pragma once

#include "recording/model/samples.h"

/* Runs them, and sets their times in `sample`. One thread uses it. */
void probe_run(SpeedSample *sample);
