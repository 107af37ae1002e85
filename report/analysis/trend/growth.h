/* Finds a steady rise or fall in a signal, apart from its steps. */
#pragma once

#include "report/analysis/trend/signal.h"

/* Whether there is one that lasts to the end. It then sets the point at which that begins. */
bool growth_find(const Signal *signal, size_t *start);

/* The whole change from `start` to the end that is not in a step. */
Estimate growth_estimate(const Signal *signal, size_t start);
