/* What a process used, and the one list of metrics. The store, the sums, every format, --sort and
 * the shell completions follow this list, so a new metric is a row here and code that reads it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A figure that the host could not give. No real figure is negative. */
constexpr int64_t UNKNOWN = -1;

typedef enum { UNIT_NS, UNIT_BYTES, UNIT_COUNT } Unit;
typedef enum { FOLD_SUM, FOLD_MAX } Fold;

/* A row is the field, which also names the recording's column; the name; the unit; how two values
 * combine; the heading; and the description. See Metric. */
#define USAGE_METRICS(X)                                                                        \
    X(cpu_ns, "cpu", UNIT_NS, FOLD_SUM, "cpu", "User and system CPU time.")                     \
    X(system_ns, "system", UNIT_NS, FOLD_SUM, "system", nullptr)                                \
    X(cpu_wait_ns, "cpu_wait", UNIT_NS, FOLD_SUM, "cpu wait", nullptr)                          \
    X(io_wait_ns, "io_wait", UNIT_NS, FOLD_SUM, "io wait", nullptr)                             \
    X(peak_rss_bytes, "peak_rss", UNIT_BYTES, FOLD_MAX, "peak rss", nullptr)                    \
    X(read_bytes, "read", UNIT_BYTES, FOLD_SUM, "read", "Read from storage.")                   \
    X(write_bytes, "write", UNIT_BYTES, FOLD_SUM, "written", "Written to storage.")             \
    X(major_faults, "major_faults", UNIT_COUNT, FOLD_SUM, "faults",                             \
      "Page faults that needed the disk.")                                                      \
    X(minor_faults, "minor_faults", UNIT_COUNT, FOLD_SUM, "minor faults", nullptr)              \
    X(voluntary_switches, "voluntary_switches", UNIT_COUNT, FOLD_SUM, "sleeps", nullptr)        \
    X(involuntary_switches, "involuntary_switches", UNIT_COUNT, FOLD_SUM, "preempted", nullptr) \
    X(instructions, "instructions", UNIT_COUNT, FOLD_SUM, "instructions", nullptr)              \
    X(cycles, "cycles", UNIT_COUNT, FOLD_SUM, "cycles", nullptr)

/* Those, and what is stored only to correct them. The kernel counts a write when it reaches the
 * page cache, and as cancelled for whoever deletes or truncates it before it reaches the disk.
 * Its peak includes the files that it maps, of which it had file_rss_bytes resident at its end. */
#define CORRECTING_FIELDS(X)                                \
    X(cancelled_write_bytes, nullptr, UNIT_BYTES, FOLD_SUM) \
    X(file_rss_bytes, nullptr, UNIT_BYTES, FOLD_MAX)
#define USAGE_FIELDS(X) USAGE_METRICS(X) CORRECTING_FIELDS(X)

/* A process's own use, over all its threads and without its children. cpu_ns includes system_ns. */
typedef struct {
#define X(field, ...) int64_t field;
    USAGE_FIELDS(X)
#undef X
} Usage;

extern const Usage USAGE_UNKNOWN;

/* An index into METRICS. Those before METRIC_USAGE are not recorded: the analyses work them out. */
typedef enum {
    METRIC_NONE,
    METRIC_WEIGHTED,
    METRIC_WALL,
    METRIC_START,
    METRIC_MEMORY,
    METRIC_USAGE, /* the first of USAGE_METRICS */
    METRIC_COUNT = METRIC_USAGE + offsetof(Usage, cancelled_write_bytes) / sizeof(int64_t)
} MetricId;

#define METRIC_OF(field) ((MetricId)(METRIC_USAGE + offsetof(Usage, field) / sizeof(int64_t)))

typedef struct {
    const char *name; /* as the user types it: "cpu" */
    const char *key;  /* in JSON and CSV, where times are seconds: "cpu_s" */
    Unit unit;
    const char *heading;
    /* Only a metric that has one is given for each stage in OpenMetrics and in the page's data. */
    const char *description;
    Fold fold;
} Metric;

extern const Metric METRICS[METRIC_COUNT];

/* `metric` is METRIC_USAGE or a later one. */
static inline int64_t usage_get(const Usage *usage, MetricId metric)
{
    return *(const int64_t *)((const char *)usage + (metric - METRIC_USAGE) * sizeof(int64_t));
}

/* A process's peak without the files that it maps, which others share and the kernel can drop. 0
 * where it is unknown. */
int64_t usage_own_peak_bytes(const Usage *usage);

/* NAN where either is unknown. */
double usage_instructions_per_cycle(const Usage *usage);

/* Folds `part` into `total`. A metric stays UNKNOWN only while no part has known it. */
void usage_fold(Usage *total, const Usage *part);

/* Zero in each metric that `model` knows, and UNKNOWN in the rest. */
Usage usage_none_of(const Usage *model);
