/* Which invocation read what which other had made. */
#pragma once

#include "report/analysis/graph/access.h"

typedef struct {
    int32_t maker; /* an invocation that started before the one that needs it */
    EdgeSource source;
    bool is_interface; /* only the part that its maker writes long before it ends */
} Need;

typedef struct {
    Need *items;
    uint32_t *first;       /* where each invocation's items start, and then their count */
    Inputs *inputs;        /* of each invocation alone */
    bool *wrote_header;    /* by invocation, going by its command */
    int64_t *interface_ns; /* by invocation: when it had its interface out; 0 if that is unknown */
    Inputs *tree_inputs;   /* of each invocation with all that it started */
} Needs;

Needs *needs_find(const Invocations *invocations);
void needs_free(Needs *needs);

/* Each maker is there once. */
static inline const Need *needs_of(const Needs *needs, size_t invocation, size_t *count)
{
    *count = needs->first[invocation + 1] - needs->first[invocation];
    return needs->items + needs->first[invocation];
}
