/* Why cores were left idle while the build ran. */
#pragma once

#include "report/analysis/graph/graph.h"
#include "report/analysis/verdict/stage_verdicts.h"

typedef enum {
    SERIAL_DEPENDENCIES,
    SERIAL_SLOTS,
    SERIAL_CONFIGURE,
    SERIAL_CAUSE_COUNT
} SerialCause;

typedef struct {
    SerialCause cause; /* of the largest part of it */
    const Pool *pool;  /* the one most to blame, for SERIAL_SLOTS */
    IdleTime *of_pool; /* what each pool's -j caused. Without a jobserver, sleep counts as serial */
} SerialTime;

SerialTime serial_time_explain(const Invocations *invocations, const Graph *graph,
                               const IdleTime *idle);

/* The pool whose -j kept cores idle while `invocation` ran, or null. */
const Pool *limiting_pool(const Invocations *invocations, const Graph *graph, size_t invocation);
