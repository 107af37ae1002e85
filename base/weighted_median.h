/* The median of values that each have a weight. */
#pragma once

#include <glib.h>

typedef struct {
    float value;
    float weight;
} WeightedValue;

/* A new array of WeightedValue. */
GArray *weighted_values_new(void);
/* Leaves out a value that is not finite. */
void weighted_values_add(GArray *values, double value, double weight);
/* Sorts them, and gives the one that has `share` of the weight below it. Midway between two values
 * where it falls between them, and 0 for none. */
double weighted_quantile(GArray *values, double share);

static inline double weighted_median(GArray *values)
{
    return weighted_quantile(values, 0.5);
}
