/* An invocation's verdict is that of the time which it weighs, and a stage's is their sum. */
#pragma once

#include "report/analysis/stages/stage.h"
#include "report/analysis/verdict/timeline.h"

/* The parts of some weighted time in which cores were idle. */
typedef struct {
    int64_t serial_ns;
    int64_t waiting_ns;
} IdleTime;

/* A new array with the verdict of each stage. Fills in `idle` for each invocation. */
Verdict *judge_stages(const Stages *stages, const Timeline *timeline, IdleTime *idle);
