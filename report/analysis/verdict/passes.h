/* The steps of verdict_analyse that follow the timeline. */
#pragma once

#include "report/analysis/profile.h"

void verdict_judge_stages(Profile *profile);
/* Sets the timeline's confidence, and names work that went on out of sight as a blind spot. */
void verdict_doubt(Profile *profile);
