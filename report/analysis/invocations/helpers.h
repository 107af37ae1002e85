/* Splits an invocation into the programs that were folded into it: cc1, as, ld and the like. */
#pragma once

#include "report/analysis/invocations/invocation.h"

/* All of an invocation's processes that ran one program. */
typedef struct {
    const char *tool; /* interned */
    int64_t process_count;
    int64_t wall_ns; /* summed over its processes */
    Usage usage;
} Helper;

typedef struct HelperIndex HelperIndex;

HelperIndex *helper_index_new(const Invocations *invocations);
void helper_index_free(HelperIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HelperIndex, helper_index_free)

/* A new array of Helper, in the order that they started. They add up to the invocation. */
GArray *helpers_of(const HelperIndex *index, const Invocation *invocation);
