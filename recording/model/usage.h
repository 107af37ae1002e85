/* What a process used. A metric is declared once: the store, sums and exports follow the table. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A figure that the host could not give. No real figure is negative. */
constexpr int64_t UNKNOWN = -1;

typedef enum { UNIT_NS, UNIT_BYTES, UNIT_COUNT } Unit;
typedef enum { FOLD_SUM, FOLD_MAX } Fold;

/* Field and column, key in exports (where times are seconds), unit, fold, heading. */
#define USAGE_METRICS(X)                                                        \
    X(cpu_ns, "cpu_s", UNIT_NS, FOLD_SUM, "cpu")                                \
    X(system_ns, "system_s", UNIT_NS, FOLD_SUM, "system")                       \
    X(cpu_wait_ns, "cpu_wait_s", UNIT_NS, FOLD_SUM, "cpu wait")                 \
    X(io_wait_ns, "io_wait_s", UNIT_NS, FOLD_SUM, "io wait")                    \
    X(peak_rss_bytes, "peak_rss_bytes", UNIT_BYTES, FOLD_MAX, "peak rss")       \
    X(read_bytes, "read_bytes", UNIT_BYTES, FOLD_SUM, "read")                   \
    X(write_bytes, "write_bytes", UNIT_BYTES, FOLD_SUM, "written")              \
    X(major_faults, "major_faults", UNIT_COUNT, FOLD_SUM, "faults")             \
    X(minor_faults, "minor_faults", UNIT_COUNT, FOLD_SUM, "minor faults")       \
    X(voluntary_switches, "voluntary_switches", UNIT_COUNT, FOLD_SUM, "sleeps") \
    X(involuntary_switches, "involuntary_switches", UNIT_COUNT, FOLD_SUM, "preempted")

/* Those, and what is stored only to correct them. The kernel counts a write when it reaches the
 * page cache, and as cancelled for whoever deletes or truncates it before it reaches the disk. */
#define USAGE_FIELDS(X) \
    USAGE_METRICS(X) X(cancelled_write_bytes, nullptr, UNIT_BYTES, FOLD_SUM, nullptr)

/* A process's own use, over all its threads and without its children. cpu_ns includes system_ns. */
typedef struct {
#define X(field, ...) int64_t field;
    USAGE_FIELDS(X)
#undef X
} Usage;

typedef struct {
    const char *key;
    const char *heading;
    Unit unit;
    Fold fold;
    size_t offset;
} UsageMetric;

enum { USAGE_METRIC_COUNT = offsetof(Usage, cancelled_write_bytes) / sizeof(int64_t) };
extern const UsageMetric USAGE_METRIC_TABLE[USAGE_METRIC_COUNT];
extern const Usage USAGE_UNKNOWN;

static inline int64_t usage_get(const Usage *usage, const UsageMetric *metric)
{
    return *(const int64_t *)((const char *)usage + metric->offset);
}

/* Folds `part` into `total`. A metric stays UNKNOWN only while no part has known it. */
void usage_fold(Usage *total, const Usage *part);

/* Zero in each metric that `model` knows, and UNKNOWN in the rest. */
Usage usage_none_of(const Usage *model);
