#include "scheduling/forecast.h"

#include <math.h>

#include "base/order.h"

/* Sums of slopes are not exact. */
constexpr double ROUNDING_BYTES = 1;

/* From its time on, the total is higher by `bytes`, and rises faster by `bytes_per_ns`. */
typedef struct {
    double time_ns;
    double bytes;
    double bytes_per_ns;
} Change;

struct MemoryForecast {
    GArray *changes;
    bool is_sorted;
};

MemoryForecast *memory_forecast_new(void)
{
    MemoryForecast forecast = {.changes = g_array_new(false, false, sizeof(Change))};
    return g_memdup2(&forecast, sizeof forecast);
}

void memory_forecast_free(MemoryForecast *forecast)
{
    g_array_unref(forecast->changes);
    g_free(forecast);
}

static void add_change(MemoryForecast *forecast, Change change)
{
    if (isfinite(change.time_ns))
        g_array_append_val(forecast->changes, change);
    forecast->is_sorted = false;
}

void memory_forecast_add(MemoryForecast *forecast, MemoryCurve curve, double start_ns)
{
    if (curve.ramp_ns > 0) {
        double slope = (curve.peak_bytes - curve.first_bytes) / curve.ramp_ns;
        add_change(forecast, (Change){start_ns, curve.first_bytes, slope});
        add_change(forecast, (Change){start_ns + curve.ramp_ns, 0, -slope});
    } else {
        add_change(forecast, (Change){start_ns, curve.peak_bytes, 0});
    }
    add_change(forecast, (Change){start_ns + curve.length_ns, -curve.peak_bytes, 0});
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const Change *)left)->time_ns, ((const Change *)right)->time_ns);
}

/* For how long a job stays within so much memory, which is less than its peak. */
static double time_within_ns(MemoryCurve curve, double bytes)
{
    if (bytes <= curve.first_bytes)
        return 0;
    return curve.ramp_ns * (bytes - curve.first_bytes) / (curve.peak_bytes - curve.first_bytes);
}

/* No job shrinks before its end, so each stretch between two changes is fullest at its close. */
double memory_forecast_wait_ns(MemoryForecast *forecast, MemoryCurve curve, double limit_bytes)
{
    if (!forecast->is_sorted)
        g_array_sort(forecast->changes, by_time);
    forecast->is_sorted = true;
    double wait_ns = 0, time_ns = 0, free_bytes = limit_bytes + ROUNDING_BYTES, slope = 0;
    for (guint i = 0; i < forecast->changes->len; i++) {
        const Change *change = &g_array_index(forecast->changes, Change, i);
        double end_ns = wait_ns + curve.length_ns, stretch_ns = change->time_ns - time_ns;
        if (end_ns <= change->time_ns &&
            curve.peak_bytes <= free_bytes - slope * (end_ns - time_ns))
            return wait_ns;
        free_bytes -= slope * stretch_ns;
        if (stretch_ns > 0 && free_bytes < curve.peak_bytes)
            wait_ns = fmax(wait_ns, change->time_ns - time_within_ns(curve, free_bytes));
        time_ns = change->time_ns;
        free_bytes -= change->bytes;
        slope += change->bytes_per_ns;
    }
    return curve.peak_bytes <= free_bytes ? wait_ns : INFINITY;
}
