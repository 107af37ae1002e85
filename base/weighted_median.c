#include "base/weighted_median.h"

#include <math.h>

#include "base/order.h"

GArray *weighted_values_new(void)
{
    return g_array_new(false, false, sizeof(WeightedValue));
}

void weighted_values_add(GArray *values, double value, double weight)
{
    if (isfinite(value))
        g_array_append_vals(values, &(WeightedValue){(float)value, (float)weight}, 1);
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(((const WeightedValue *)a)->value, ((const WeightedValue *)b)->value);
}

double weighted_quantile(GArray *values, double share)
{
    g_array_sort(values, by_value);
    const WeightedValue *sorted = (const WeightedValue *)values->data;
    double wanted = 0, below = 0;
    for (guint i = 0; i < values->len; i++)
        wanted += sorted[i].weight * share;
    for (guint i = 0; i < values->len; i++) {
        below += sorted[i].weight;
        if (below == wanted && i + 1 < values->len)
            return (sorted[i].value + sorted[i + 1].value) / 2.0;
        if (below >= wanted)
            return sorted[i].value;
    }
    return 0;
}
