#include "recording/model/usage.h"

#include <math.h>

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

int64_t usage_own_peak_bytes(const Usage *usage)
{
    /* Any program maps about this much of the C library. */
    constexpr int64_t LEAST_FILE_BYTES = 3 << 19;
    int64_t peak_bytes = usage->peak_rss_bytes, file_bytes = usage->file_rss_bytes;
    if (file_bytes == UNKNOWN)
        file_bytes = peak_bytes / 2 < LEAST_FILE_BYTES ? peak_bytes / 2 : LEAST_FILE_BYTES;
    return peak_bytes > file_bytes ? peak_bytes - file_bytes : 0;
}

double usage_instructions_per_cycle(const Usage *usage)
{
    bool is_known = usage->instructions > 0 && usage->cycles > 0;
    return is_known ? (double)usage->instructions / (double)usage->cycles : NAN;
}
