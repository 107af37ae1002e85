/* How the jobs' times might differ in another run of the same build. */
#include "report/analysis/predict/demand.h"

#include <math.h>

#include "base/order.h"
#include "base/weighted_median.h"

/* On a quiet host, two runs of one command differ in length by up to about this share. */
constexpr double RERUN_SPREAD = 0.1;
/* Jobs whose peaks are within this factor of each other may well do the same work. */
constexpr double LIKE_SIZE_FACTOR = 1.04;
/* A cold start on a slow core can make one of them take this many times as long. */
constexpr double MOST_CHANCE_FACTOR = 3;

void demands_scatter(Demand *demands, size_t count, GRand *chance)
{
    for (size_t i = 0; i < count; i++) {
        float factor = (float)g_rand_double_range(chance, 1 - RERUN_SPREAD, 1 + RERUN_SPREAD);
        demands[i].cpu_s *= factor;
        demands[i].sleep_s *= factor;
    }
}

static int by_memory(const void *a, const void *b)
{
    return COMPARE((*(Demand *const *)a)->memory_bytes, (*(Demand *const *)b)->memory_bytes);
}

static void give_median_time(Demand *const *alike, size_t count)
{
    g_autoptr(GArray) times = weighted_values_new();
    for (size_t i = 0; i < count; i++)
        weighted_values_add(times, alike[i]->cpu_s, 1);
    double median_s = weighted_median(times);
    for (size_t i = 0; i < count; i++) {
        if (fabs(log(alike[i]->cpu_s / median_s)) < log(MOST_CHANCE_FACTOR))
            alike[i]->cpu_s = (float)median_s;
    }
}

void demands_even_out(Demand *demands, size_t count)
{
    g_autofree Demand **sorted = g_new(Demand *, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &demands[i];
        demands[i].disk_s = 0;
    }
    qsort(sorted, count, sizeof *sorted, by_memory);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double most_bytes = sorted[first]->memory_bytes * LIKE_SIZE_FACTOR;
        for (end++; end < count && sorted[end]->memory_bytes <= most_bytes;)
            end++;
        give_median_time(sorted + first, end - first);
    }
}
