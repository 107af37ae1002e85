/* The verdict on the time in which the governor held jobs. */
#pragma once

#include "report/analysis/stages/stage.h"
#include "report/analysis/verdict/timeline.h"

/* Gives the time in which jobs were held beside idle cores to memory. Where there was always plenty
 * of that, it is buildstat's own cost. */
void holds_charge(Timeline *timeline, const Stages *stages);
