/* Bounds what a thread that reads the build's files adds to the time after the build. */
#pragma once

#include "base/clock.h"

/* It is CPU time, so that a busy host changes no result. */
constexpr int64_t CLOSING_CPU_NS = 30 * NS_PER_MS;

typedef struct {
    _Atomic bool build_ended;
    int64_t cpu_ns; /* of the reading thread, at which it stops; 0 until it has seen the end */
} ReadDeadline;

/* For the reading thread only. */
static inline bool read_deadline_has_passed(ReadDeadline *deadline)
{
    if (!deadline->build_ended)
        return false;
    int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (deadline->cpu_ns == 0)
        deadline->cpu_ns = cpu_ns + CLOSING_CPU_NS;
    return cpu_ns > deadline->cpu_ns;
}
