/* Shares each instant of wall time among what limited the build then. */
#pragma once

#include "recording/recording.h"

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
    Bound bound;                /* the largest share */
    double shares[BOUND_COUNT]; /* they sum to 1 */
} Verdict;

/* A stretch of wall time between two samples. A figure is UNKNOWN where the host gave none. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t cpu_ns;       /* used by the build within the slice */
    int64_t memory_bytes; /* needed at its end */
    int64_t read_bytes;   /* within the slice, like the rest */
    int64_t write_bytes;
    int64_t major_faults;
    int64_t refaults;
    Verdict verdict;
} Slice;

/* Slices that cover the build from start to end. */
typedef struct {
    Slice *slices;
    size_t count;
} Timeline;
