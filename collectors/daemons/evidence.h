/* Whether an unknown peer's work follows the build's requests: it is busy while one is open, and
 * falls quiet when none is. */
#pragma once

#include <stdint.h>

/* What one look saw, and the time since the look before. */
typedef struct {
    int64_t duration_ns;
    int64_t cpu_ns;
    bool is_running; /* a thread of it was on a core, or waiting for one or for the disk */
    bool has_request;
    bool is_shared;
} Reading;

/* Starts as zeros. */
typedef struct {
    int64_t asked_ns;
    int64_t asked_busy_ns;
    int64_t asked_cpu_ns;
    int64_t unasked_ns;
    int64_t unasked_busy_ns;
    int64_t quiet_ns; /* without a break, up to the last look */
    bool had_request;
} Evidence;

void evidence_add(Evidence *evidence, Reading reading);
/* All that is missing is to see it quiet. */
bool evidence_is_promising(const Evidence *evidence);
bool evidence_is_enough(const Evidence *evidence);
