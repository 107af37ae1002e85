/* Time is monotonic nanoseconds, so a step of the wall clock changes no duration. */
#pragma once

#include <stdint.h>
#include <time.h>

constexpr int64_t NS_PER_US = 1000;
constexpr int64_t NS_PER_MS = 1'000'000;
constexpr int64_t NS_PER_S = 1'000'000'000;

/* -1 if the clock cannot be read, as when it belongs to a process that has gone. */
static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * NS_PER_S + now.tv_nsec : -1;
}

static inline int64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline double seconds_from_ns(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}
