/* Turns the runs of a series into one signal for each figure, with the machine taken out. */
#pragma once

#include "report/analysis/trend/trend_run.h"

typedef struct {
    Signal of[FIGURE_COUNT];
} Signals;

/* With their steps. One that a signal has is also a break in those after it: CPU time, then wall
 * time, then memory. */
Signals signals_new(const GPtrArray *runs);
void signals_clear(Signals *signals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signals, signals_clear)

constexpr Figure SIGNAL_ORDER[FIGURE_COUNT] = {FIGURE_CPU, FIGURE_WALL, FIGURE_MEMORY};

/* Sets each run's slowness: its CPU time over what its work takes at the usual speed. */
void signals_set_slowness(const Signals *signals, const GPtrArray *runs);

/* What the other signals leave out of the wall time, with its steps. It needs the slowness. */
Signal host_signal_new(const GPtrArray *runs);
