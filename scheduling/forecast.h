/* How much memory a set of jobs is expected to have at each moment from now on. */
#pragma once

#include <glib.h>

/* One job's memory. It rises steadily from `first_bytes` to its peak, and stays until the end. */
typedef struct {
    double first_bytes;
    double peak_bytes;
    double ramp_ns;   /* at most the length */
    double length_ns; /* INFINITY where no end is expected */
} MemoryCurve;

typedef struct MemoryForecast MemoryForecast;

MemoryForecast *memory_forecast_new(void);
void memory_forecast_free(MemoryForecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryForecast, memory_forecast_free)

void memory_forecast_add(MemoryForecast *forecast, MemoryCurve curve, double start_ns);

/* How soon one more job could start, so that all stay within `limit_bytes` until it has ended.
 * INFINITY if it never could. */
double memory_forecast_wait_ns(MemoryForecast *forecast, MemoryCurve curve, double limit_bytes);
