/* Finds where a signal moves to another level and stays there. */
#pragma once

#include "report/analysis/trend/signal.h"

/* What a change must gain, as a t statistic squared: where something else shows one at that very
 * point; anywhere, which allows for the many places that are tried; and against the links. */
constexpr double GAIN_WITH_EVIDENCE = 9;
constexpr double GAIN_WITHOUT_EVIDENCE = 20;
constexpr double GAIN_AGAINST_LINKS = 49;

/* Fewer runs may be outliers, so they make a level only with other evidence. */
constexpr size_t LASTING_RUNS = 3;

/* Sets starts_level at each step, and keeps those that are set. A link that a step proves wrong is
 * dropped. */
void steps_find(Signal *signal);

/* The size of a step at a point that starts a level. */
Estimate step_estimate(const Signal *signal, size_t at);
