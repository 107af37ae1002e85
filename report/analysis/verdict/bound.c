#include "report/analysis/verdict/bound.h"

#include <math.h>

const char *const BOUND_NAMES[BOUND_COUNT] = {"cpu",    "memory",     "disk",
                                              "serial", "contention", "waiting"};

const Verdict OUT_OF_MEMORY = {BOUND_MEMORY, {[BOUND_MEMORY] = 1}, {[BOUND_MEMORY] = 1}};

void verdict_add(Verdict *total, const Verdict *part, double weight)
{
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        total->shares[bound] += part->shares[bound] * weight;
        total->gains[bound] += part->gains[bound] * weight;
    }
}

void verdict_normalise(Verdict *verdict)
{
    double sum = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        /* Rounding can leave a share just under zero. */
        verdict->shares[bound] = fmax(verdict->shares[bound], 0);
        sum += verdict->shares[bound];
    }
    if (sum == 0) {
        *verdict = (Verdict){BOUND_SERIAL, .shares = {[BOUND_SERIAL] = 1}};
        return;
    }
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        verdict->shares[bound] /= sum;
        verdict->gains[bound] = fmax(verdict->gains[bound], 0) / sum;
    }
    verdict->bound = largest_bound(verdict->gains);
}

Bound largest_bound(const double values[BOUND_COUNT])
{
    Bound largest = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (values[bound] > values[largest])
            largest = bound;
    }
    return largest;
}
