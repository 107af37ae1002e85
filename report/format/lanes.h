/* Lays invocations out in lanes, for anything that draws them along a time axis. */
#pragma once

#include "report/analysis/profile.h"

/* A new array with each invocation's lane: the lowest that was free when it started. Drivers have
 * lanes of their own, also counted from 0. */
int32_t *lanes_assign(const Profile *profile);
