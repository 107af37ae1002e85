/* How fast the build's cores were, going by the speed probe, which owes nothing to the build.
 *
 * A speed is about 1 on an otherwise idle AMD EPYC core, and larger on a faster one. CPU time
 * multiplied by it is the same on a fast and a slow machine. NAN is unknown. */
#pragma once

#include "recording/model/recording.h"

/* The probe's times at a speed of 1. Recordings are compared by these, so they must not change. */
constexpr SpeedSample REFERENCE_PROBE = {.cache_ns = 7'000, .branch_ns = 9'000, .fault_ns = 36'000};

/* Two builds of some seconds on a shared machine must differ in speed by this share to be told
 * apart 19 times in 20. */
constexpr double CORE_SPEED_ERROR = 0.07;

/* Hosts differ in how they compute. But what slows a compiler from one minute to the next on one
 * host is mostly others' use of its caches and memory, which page faults show best. Their cost also
 * depends on the kernel, so the closer measure holds only among runs with the same conditions. */
typedef enum { SCALE_ANY_HOST, SCALE_SAME_CONDITIONS, SCALE_COUNT } SpeedScale;

/* A hash of the processor's model, the kernel's release and the capture method. */
uint64_t recording_speed_conditions(const Recording *recording);

/* The mean over the build's CPU time. */
double recording_core_speed(const Recording *recording, SpeedScale scale);
/* Its standard error as a measure of what a compiler met, as a share of it. */
double recording_core_speed_error(const Recording *recording);

/* A new array of what each of its speed samples found; 0 where the clock was too coarse. */
double *recording_probe_speeds(const Recording *recording, SpeedScale scale);
