/* Things in time order, for analyses that sweep through the build. */
#pragma once

#include <glib.h>

typedef struct {
    int64_t time_ns;
    int32_t index;
} Moment;

/* For g_array_sort. */
static inline int moment_compare(const void *a, const void *b)
{
    const Moment *x = a, *y = b;
    return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}
