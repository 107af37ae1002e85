/* Figures as people read them. UNKNOWN and NaN are shown as "-". */
#pragma once

#include <glib.h>

#include "report/analysis/verdict/capacity.h"

/* Returned by value, to be used within one expression: printf("%s", show_bytes(n).text). */
typedef struct {
    char text[40];
} Shown;

Shown show(const char *format, ...) G_GNUC_PRINTF(1, 2);
Shown show_duration(int64_t ns);    /* 0s, 12ms, 3.4s, 28s, 4m12s, 1h05m */
Shown show_seconds(double seconds); /* the same */
Shown show_bytes(int64_t bytes);    /* 512 B, 310 MiB, 1.2 GiB, 21.4 GiB, 16 GiB */
Shown show_count(int64_t count);    /* 950, 9.1k, 412k, 1.2M */
Shown show_exact(int64_t count);    /* 11,880 */
Shown show_percent(double share);   /* 58%, <1% */
Shown show_change(double ratio);    /* -50% for 0.5, +12% for 1.12 */
Shown show_cores(double cores);     /* 1 core, 0.5 cores, 8 cores */
Shown show_cpus(Capacity capacity); /* 8 cores, 24 threads (16 cores, 8 small) */
Shown show_figure(int64_t value, Unit unit);
/* The same, but with digits enough to tell it from `other`: 17.04s beside 17.01s. */
Shown show_figure_beside(int64_t value, int64_t other, Unit unit);

/* The "s" of an English plural. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
