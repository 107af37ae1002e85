#pragma once

#include <stdbool.h>

/* The Makefile generates a network for each. */
#define NETWORK_SIZES(X) X(16) X(24) X(32) X(40) X(48) X(56)

#define DECLARE(size) void sort##size(int *values);
NETWORK_SIZES(DECLARE)

/* False where no network has that size. */
bool sort(int *values, int count);

static inline void order_pair(int *low, int *high)
{
    int a = *low, b = *high;
    *low = a < b ? a : b;
    *high = a < b ? b : a;
}
