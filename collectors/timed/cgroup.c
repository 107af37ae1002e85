/* The kernel's counters for the build's cgroup, or else for the nearest one that has them, or else
 * for the host. libcgroup would open a file again for every sample, and cannot parse pressure. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/collector.h"
#include "collectors/kernel_text.h"

typedef enum {
    OWN_UNIFIED,
    OWN_CPUACCT,
    OWN_MEMORY,
    SHARED_UNIFIED,
    SHARED_MEMORY,
    QUOTA,
    MEMORY_LIMIT,
    HOST,
    PLACE_COUNT
} Place;

static const char *const SCOPES[PLACE_COUNT] = {
    [OWN_UNIFIED] = COUNTED_FOR_BUILD,
    [OWN_MEMORY] = COUNTED_FOR_BUILD,
    [SHARED_UNIFIED] = COUNTED_FOR_SHARED,
    [SHARED_MEMORY] = COUNTED_FOR_SHARED,
    [HOST] = COUNTED_FOR_HOST,
};

typedef struct {
    Sample sample;
    int64_t anonymous_bytes;
    int64_t mapped_bytes; /* includes the mapped part of tmpfs */
    int64_t host_dirty_pages;
} Figures;

enum { FIGURE_COUNT = sizeof(Figures) / sizeof(int64_t), LEVEL = 0, MAX_KEYS = 2 };

typedef struct {
    size_t figure;
    int64_t scale; /* from a counter's unit to ours, or LEVEL */
    Place place;
    const char *file;
    const char *keys[MAX_KEYS]; /* their values are added; none where the file is one number */
} CounterFile;

#define FIGURE(name) (offsetof(Figures, name) / sizeof(int64_t))
#define SAMPLE(name) FIGURE(sample.name)

// clang-format off
#define STALLS(place, prefix, suffix)                                              \
    {SAMPLE(cpu_some_ns), NS_PER_US, place, prefix "cpu" suffix, {"some"}},        \
    {SAMPLE(cpu_full_ns), NS_PER_US, place, prefix "cpu" suffix, {"full"}},        \
    {SAMPLE(memory_some_ns), NS_PER_US, place, prefix "memory" suffix, {"some"}},  \
    {SAMPLE(memory_full_ns), NS_PER_US, place, prefix "memory" suffix, {"full"}},  \
    {SAMPLE(io_some_ns), NS_PER_US, place, prefix "io" suffix, {"some"}},          \
    {SAMPLE(io_full_ns), NS_PER_US, place, prefix "io" suffix, {"full"}}

/* Linux 5.9 split the count of refaults in two. */
#define REFAULTS(place, file, prefix)                                                          \
    {SAMPLE(refaults), 1, place, file,                                                         \
     {prefix "workingset_refault_file", prefix "workingset_refault_anon"}},                    \
    {SAMPLE(refaults), 1, place, file, {prefix "workingset_refault"}}

#define PAGING(place)                                                \
    REFAULTS(place, "memory.stat", "total_"),                        \
    REFAULTS(place, "memory.stat", ""),                              \
    {SAMPLE(shmem_bytes), LEVEL, place, "memory.stat", {"total_shmem"}}, \
    {SAMPLE(shmem_bytes), LEVEL, place, "memory.stat", {"shmem"}},   \
    {SAMPLE(reclaimed_pages), 1, place, "memory.stat", {"pgsteal"}}, \
    {SAMPLE(oom_kills), 1, place, "memory.events", {"oom_kill"}},    \
    {SAMPLE(oom_kills), 1, place, "memory.oom_control", {"oom_kill"}}

/* A figure comes from the first of its sources that this host has. Keep those of one file
 * together, so that it is read once. */
static const CounterFile SOURCES[] = {
    {SAMPLE(cpu_ns), NS_PER_US, OWN_UNIFIED, "cpu.stat", {"usage_usec"}},
    {SAMPLE(cpu_ns), 1, OWN_CPUACCT, "cpuacct.usage", {}},

    {SAMPLE(quota_cpu_ns), NS_PER_US, QUOTA, "cpu.stat", {"usage_usec"}},
    {SAMPLE(quota_periods), 1, QUOTA, "cpu.stat", {"nr_periods"}},
    {SAMPLE(throttled_periods), 1, QUOTA, "cpu.stat", {"nr_throttled"}},
    {SAMPLE(throttled_ns), NS_PER_US, QUOTA, "cpu.stat", {"throttled_usec"}},
    {SAMPLE(throttled_ns), 1, QUOTA, "cpu.stat", {"throttled_time"}},
    {SAMPLE(quota_cpu_ns), 1, QUOTA, "cpuacct.usage", {}},

    {FIGURE(anonymous_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_rss"}},
    {FIGURE(anonymous_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"anon"}},
    {FIGURE(mapped_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_mapped_file"}},
    {FIGURE(mapped_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"file_mapped"}},
    {SAMPLE(cache_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_cache"}},
    {SAMPLE(cache_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"file"}},
    {SAMPLE(dirty_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_dirty", "total_writeback"}},
    {SAMPLE(dirty_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"file_dirty", "file_writeback"}},
    {SAMPLE(swap_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_swap"}},
    PAGING(OWN_MEMORY),
    {SAMPLE(swap_bytes), LEVEL, OWN_MEMORY, "memory.swap.current", {}},

    {SAMPLE(memory_limit_hits), 1, MEMORY_LIMIT, "memory.events", {"max", "high"}},
    {SAMPLE(memory_limit_hits), 1, MEMORY_LIMIT, "memory.failcnt", {}},
    {SAMPLE(limited_memory_bytes), LEVEL, MEMORY_LIMIT, "memory.current", {}},
    {SAMPLE(limited_memory_bytes), LEVEL, MEMORY_LIMIT, "memory.usage_in_bytes", {}},

    {SAMPLE(shared_dirty_bytes), LEVEL, SHARED_MEMORY, "memory.stat",
     {"total_dirty", "total_writeback"}},
    {SAMPLE(shared_dirty_bytes), LEVEL, SHARED_MEMORY, "memory.stat",
     {"file_dirty", "file_writeback"}},
    PAGING(SHARED_MEMORY),

    {FIGURE(host_dirty_pages), LEVEL, HOST, "vmstat", {"nr_dirty"}},
    {SAMPLE(written_back_pages), 1, HOST, "vmstat", {"nr_written"}},
    REFAULTS(HOST, "vmstat", ""),
    {SAMPLE(host_reclaimed_pages), 1, HOST, "vmstat", {"pgsteal_kswapd", "pgsteal_direct"}},
    {SAMPLE(oom_kills), 1, HOST, "vmstat", {"oom_kill"}},
    {SAMPLE(swapped_in_pages), 1, HOST, "vmstat", {"pswpin"}},
    {SAMPLE(swapped_out_pages), 1, HOST, "vmstat", {"pswpout"}},

    STALLS(OWN_UNIFIED, "", ".pressure"),
    STALLS(SHARED_UNIFIED, "", ".pressure"),
    STALLS(HOST, "pressure/", ""),
};
// clang-format on

/* A source that is in use. */
typedef struct {
    const CounterFile *source;
    bool starts_file; /* else the text that was read for the one before serves it too */
    int fd;
    int64_t start;
} Counter;

typedef struct {
    Counter items[FIGURE_COUNT];
    size_t count;
} Counters;

static int64_t parse_key(const CounterFile *source, const char *text, const char *key)
{
    if (strstr(source->file, "pressure") == nullptr)
        return kernel_field(text, key);
    const char *line = strstr(text, key);
    const char *total = line != nullptr ? strstr(line, "total=") : nullptr;
    return total != nullptr ? kernel_number(total + strlen("total=")) : UNKNOWN;
}

static int64_t parse(const CounterFile *source, const char *text)
{
    if (source->keys[0] == nullptr)
        return kernel_number(text);
    int64_t sum = 0;
    for (size_t i = 0; i < MAX_KEYS && source->keys[i] != nullptr; i++) {
        int64_t value = parse_key(source, text, source->keys[i]);
        if (value == UNKNOWN)
            return UNKNOWN;
        sum += value;
    }
    return sum;
}

static const char *own_directory(const Build *build, Hierarchy hierarchy)
{
    return build->is_own[hierarchy] ? build->cgroups[hierarchy].directory : nullptr;
}

/* The innermost cgroup that holds more than the build. */
static Cgroup shared_cgroup(const Build *build, Hierarchy hierarchy)
{
    Cgroup cgroup = build->cgroups[hierarchy];
    return build->is_own[hierarchy] ? cgroups_parent(cgroup) : cgroup;
}

static bool same_file(const CounterFile *a, const CounterFile *b)
{
    return a != nullptr && a->place == b->place && strcmp(a->file, b->file) == 0;
}

static void describe_host(Host *host, const Counter *counter)
{
    size_t figure = counter->source->figure;
    if (figure == SAMPLE(refaults))
        host->paging_scope = SCOPES[counter->source->place];
    else if (figure == SAMPLE(io_some_ns))
        host->pressure_scope = SCOPES[counter->source->place];
    else if (figure == SAMPLE(shmem_bytes))
        host->shmem_bytes = counter->start;
    else if (figure == FIGURE(host_dirty_pages))
        host->dirty_bytes = counter->start * getpagesize();
}

static void *open_counters(CollectorContext *context, GError **)
{
    const Build *build = context->build;
    Cgroup shared = shared_cgroup(build, HIERARCHY_UNIFIED);
    const char *directories[PLACE_COUNT] = {
        [OWN_UNIFIED] = own_directory(build, HIERARCHY_UNIFIED),
        [OWN_CPUACCT] = own_directory(build, HIERARCHY_CPUACCT),
        [OWN_MEMORY] =
            own_directory(build, HIERARCHY_MEMORY) ?: own_directory(build, HIERARCHY_UNIFIED),
        [SHARED_UNIFIED] = shared.directory,
        [SHARED_MEMORY] = shared_cgroup(build, HIERARCHY_MEMORY).directory
                              ?: cgroups_nearest_with(shared, "memory.events"),
        [QUOTA] = build->limits.quota_directory,
        [MEMORY_LIMIT] = build->limits.memory_directory,
        [HOST] = "/proc",
    };
    Counters *counters = g_new0(Counters, 1);
    bool found[FIGURE_COUNT] = {};
    char text[KERNEL_STAT_BYTES];
    const CounterFile *last_read = nullptr;
    Counter last = {};
    for (const CounterFile *source = SOURCES; source < SOURCES + G_N_ELEMENTS(SOURCES); source++) {
        const char *directory = directories[source->place];
        if (found[source->figure] || directory == nullptr)
            continue;
        if (!same_file(last_read, source))
            kernel_read(directory, source->file, text, sizeof text);
        last_read = source;
        int64_t start = parse(source, text);
        if (start == UNKNOWN)
            continue;
        bool starts_file = !same_file(last.source, source);
        int fd = starts_file ? kernel_open(directory, source->file, O_RDONLY) : -1;
        counters->items[counters->count++] = last = (Counter){source, starts_file, fd, start};
        found[source->figure] = true;
        describe_host(&context->host, &last);
    }
    return counters;
}

static void collect_counters(void *state, Sample *sample)
{
    const Counters *counters = state;
    Figures figures = {.sample = *sample, .anonymous_bytes = UNKNOWN};
    char text[KERNEL_STAT_BYTES];
    for (size_t i = 0; i < counters->count; i++) {
        const Counter *counter = &counters->items[i];
        if (counter->starts_file)
            kernel_reread(counter->fd, text, sizeof text);
        int64_t value = parse(counter->source, text), scale = counter->source->scale;
        if (value != UNKNOWN)
            G_STRUCT_MEMBER(int64_t, &figures, counter->source->figure * sizeof value) =
                scale == LEVEL ? value : MAX(value - counter->start, 0) * scale;
    }
    *sample = figures.sample;
    if (figures.anonymous_bytes != UNKNOWN)
        sample->memory_bytes =
            figures.anonymous_bytes + MAX(sample->shmem_bytes, figures.mapped_bytes);
}

static void close_counters(void *state)
{
    Counters *counters = state;
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->items[i].fd >= 0)
            close(counters->items[i].fd);
    }
    g_free(counters);
}

const CollectorOps CGROUP_COLLECTOR = {
    .open = open_counters, .collect = collect_counters, .close = close_counters};
