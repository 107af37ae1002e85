/* What can limit a build, and how a stretch of its time is shared among those limits. */
#pragma once

typedef enum {
    BOUND_CPU,
    BOUND_MEMORY,
    BOUND_DISK,
    BOUND_SERIAL,
    BOUND_CONTENTION,
    BOUND_WAITING,
    BOUND_COUNT
} Bound;

extern const char *const BOUND_NAMES[BOUND_COUNT];

typedef struct {
    Bound bound;                /* the one with the largest gain */
    double shares[BOUND_COUNT]; /* of the wall time; they sum to 1 */
    double gains[BOUND_COUNT];  /* the share of the wall time that relieving each would save */
} Verdict;

extern const Verdict OUT_OF_MEMORY;

/* What serial time would shrink by if its work were spread over `cores`. Time with s of c cores
 * busy is (c-s)/(c-1) serial, and could shrink by (c-s)/c. */
static inline double serial_gain(double serial, double cores)
{
    return cores > 1 ? serial * (1 - 1 / cores) : 0;
}

/* Adds `weight` times `part` to `total`, which starts at zero and is normalised at the end. */
void verdict_add(Verdict *total, const Verdict *part, double weight);
/* Scales the shares to sum to 1, and chooses the bound. No shares at all become `serial`. */
void verdict_normalise(Verdict *verdict);
/* The index of the largest of a verdict's shares, or of its gains. */
Bound largest_bound(const double values[BOUND_COUNT]);
