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
/* Sorts them. Midway between two values where they share the weight equally, and 0 for none. */
double weighted_median(GArray *values);
