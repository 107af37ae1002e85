/* Make starts each line of a recipe as a process of its own, as soon as the one before has ended.
 */
#pragma once

#include "base/clock.h"
#include "report/analysis/invocations/invocation.h"

/* The kernel can report an exit this long after the parent has started its next child. */
constexpr int64_t EXIT_LAG_NS = 2 * NS_PER_MS;

/* Gives each start the latest end just before it that no other start has taken, or NONE. An
 * invocation's end waits on the stack that `ends_on` names, and its start takes from that in
 * `starts_from`. A stack is NONE, or below the count of invocations. The result is a new array. */
int32_t *lines_match_ends(const Invocations *invocations, const int32_t *ends_on,
                          const int32_t *starts_from);

/* Whether both of the row's processes were started by one driver. Gives their invocations. */
bool prerequisite_pair(const Invocations *invocations, const Prerequisite *row, int32_t *later,
                       int32_t *earlier);

/* A new array with the line before each invocation in a makefile's recipe, or NONE. */
int32_t *lines_find_previous(const Invocations *invocations);
