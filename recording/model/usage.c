#include "recording/model/usage.h"

#define KEY_SUFFIX_UNIT_NS "_s"
#define KEY_SUFFIX_UNIT_BYTES "_bytes"
#define KEY_SUFFIX_UNIT_COUNT ""

const Metric METRICS[METRIC_COUNT] = {
    [METRIC_WEIGHTED] = {"weighted", "weighted_s", UNIT_NS, "weighted",
                         "Wall time; a part's is its share of the build's.", FOLD_SUM},
    [METRIC_WALL] = {"wall", "wall_s", UNIT_NS, "wall", nullptr, FOLD_SUM},
    [METRIC_START] = {"start", "start_s", UNIT_NS, "start", nullptr, FOLD_SUM},
    [METRIC_MEMORY] = {"memory", "peak_memory_bytes", UNIT_BYTES, "peak mem",
                       "The most memory needed at one moment.", FOLD_MAX},
#define X(field, name, unit, fold, heading, description) \
    {name, name KEY_SUFFIX_##unit, unit, heading, description, fold},
    USAGE_METRICS(X)
#undef X
};

const Usage USAGE_UNKNOWN = {
#define X(field, ...) .field = UNKNOWN,
    USAGE_FIELDS(X)
#undef X
};

static int64_t fold_values(Fold fold, int64_t a, int64_t b)
{
    if (fold == FOLD_MAX || a == UNKNOWN || b == UNKNOWN)
        return a > b ? a : b;
    return a + b;
}

void usage_fold(Usage *total, const Usage *part)
{
#define X(field, name, unit, fold, ...) total->field = fold_values(fold, total->field, part->field);
    USAGE_FIELDS(X)
#undef X
}

Usage usage_none_of(const Usage *model)
{
#define X(field, ...) .field = model->field == UNKNOWN ? UNKNOWN : 0,
    return (Usage){USAGE_FIELDS(X)};
#undef X
}
