/* Reads quantities as people type them. A form that could mean two things is refused, with an
 * error that quotes it and shows a form that works. None of them can be negative. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* 512M, 1.5G, 6 GB, 16GiB. Every unit is a power of 1024. */
bool parse_size(const char *text, int64_t *bytes, GError **error);
/* A size that is more than zero. */
bool parse_memory(const char *text, int64_t *bytes, GError **error);
/* 90s, 10 min, 1h30m, 500ms, 1:30:00. */
bool parse_duration(const char *text, int64_t *ns, GError **error);
/* 8, 0.5, 4 cores, 500m. More than zero. */
bool parse_cpus(const char *text, double *cpus, GError **error);
/* "10%" gives 0.1. */
bool parse_percentage(const char *text, double *fraction, GError **error);
/* 0.34, $0.34, 0,34 €. */
bool parse_price(const char *text, double *price, GError **error);
/* Its sign or code, or "". Interned. */
const char *price_currency(const char *text);
/* A number with no unit. */
bool parse_number(const char *text, double *number, GError **error);
