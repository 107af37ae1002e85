/* What a build may use, and by how much it may grow. */
#pragma once

#include "recording/model/usage.h"

/* The figures that a budget can limit: name, key, key for an invocation, unit. */
#define FIGURES(X)                                          \
    X(FIGURE_WALL, "wall", "wall", UNIT_NS)                 \
    X(FIGURE_CPU, "cpu", "cpu", UNIT_NS)                    \
    X(FIGURE_MEMORY, "peak_memory", "peak_rss", UNIT_BYTES) \
    X(FIGURE_READ, "read", "read", UNIT_BYTES)              \
    X(FIGURE_WRITTEN, "written", "written", UNIT_BYTES)

typedef enum {
#define X(name, ...) name,
    FIGURES(X)
#undef X
        FIGURE_COUNT
} Figure;

/* Far above any real figure, and safe to convert to an integer. */
constexpr double LARGEST_FIGURE = 0x1p62;

typedef struct {
    const char *key;
    const char *invocation_key;
    Unit unit;
} FigureInfo;

extern const FigureInfo FIGURE_TABLE[FIGURE_COUNT];

typedef enum { SCOPE_BUILD, SCOPE_STAGE, SCOPE_INVOCATION } Scope;

typedef struct {
    Scope scope;
    const char *stage; /* of SCOPE_STAGE: a path such as "stage2/gcc", which may have wildcards */
    Figure figure;
    int64_t most;  /* in the figure's unit; UNKNOWN for a limit on growth */
    double growth; /* the fraction by which it may exceed the baseline */
} Limit;

static inline bool limit_is_on_growth(const Limit *limit)
{
    return limit->most == UNKNOWN;
}
