#include "recording/model/usage.h"

const UsageMetric USAGE_METRIC_TABLE[USAGE_METRIC_COUNT] = {
#define X(field, key, unit, fold, heading) {key, heading, unit, fold, offsetof(Usage, field)},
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
#define X(field, key, unit, fold, heading) \
    total->field = fold_values(fold, total->field, part->field);
    USAGE_FIELDS(X)
#undef X
}

Usage usage_none_of(const Usage *model)
{
#define X(field, ...) .field = model->field == UNKNOWN ? UNKNOWN : 0,
    return (Usage){USAGE_FIELDS(X)};
#undef X
}
