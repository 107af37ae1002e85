/* The kernel's counters for the build's cgroup, or else for the nearest one that has them, or else
 * for the host. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/cgroups.h"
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
} Source;

#define FIGURE(name) (offsetof(Figures, name) / sizeof(int64_t))
#define SAMPLE(name) FIGURE(sample.name)

// clang-format off
#define STALL(name, resource, key)                                          \
    {SAMPLE(name), NS_PER_US, OWN_UNIFIED, resource ".pressure", {key}},    \
    {SAMPLE(name), NS_PER_US, SHARED_UNIFIED, resource ".pressure", {key}}, \
    {SAMPLE(name), NS_PER_US, HOST, "pressure/" resource, {key}}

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

/* A figure comes from the first of its sources that this host has. */
static const Source SOURCES[] = {
    {SAMPLE(cpu_ns), NS_PER_US, OWN_UNIFIED, "cpu.stat", {"usage_usec"}},
    {SAMPLE(cpu_ns), 1, OWN_CPUACCT, "cpuacct.usage", {}},

    {SAMPLE(quota_cpu_ns), NS_PER_US, QUOTA, "cpu.stat", {"usage_usec"}},
    {SAMPLE(quota_cpu_ns), 1, QUOTA, "cpuacct.usage", {}},
    {SAMPLE(quota_periods), 1, QUOTA, "cpu.stat", {"nr_periods"}},
    {SAMPLE(throttled_periods), 1, QUOTA, "cpu.stat", {"nr_throttled"}},
    {SAMPLE(throttled_ns), NS_PER_US, QUOTA, "cpu.stat", {"throttled_usec"}},
    {SAMPLE(throttled_ns), 1, QUOTA, "cpu.stat", {"throttled_time"}},

    {FIGURE(anonymous_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_rss"}},
    {FIGURE(anonymous_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"anon"}},
    {FIGURE(mapped_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_mapped_file"}},
    {FIGURE(mapped_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"file_mapped"}},
    {SAMPLE(cache_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_cache"}},
    {SAMPLE(cache_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"file"}},
    {SAMPLE(dirty_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_dirty", "total_writeback"}},
    {SAMPLE(dirty_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"file_dirty", "file_writeback"}},
    {SAMPLE(swap_bytes), LEVEL, OWN_MEMORY, "memory.stat", {"total_swap"}},
    {SAMPLE(swap_bytes), LEVEL, OWN_MEMORY, "memory.swap.current", {}},

    {SAMPLE(memory_limit_hits), 1, MEMORY_LIMIT, "memory.events", {"max", "high"}},
    {SAMPLE(memory_limit_hits), 1, MEMORY_LIMIT, "memory.failcnt", {}},
    {SAMPLE(limited_memory_bytes), LEVEL, MEMORY_LIMIT, "memory.current", {}},
    {SAMPLE(limited_memory_bytes), LEVEL, MEMORY_LIMIT, "memory.usage_in_bytes", {}},

    {SAMPLE(shared_dirty_bytes), LEVEL, SHARED_MEMORY, "memory.stat",
     {"total_dirty", "total_writeback"}},
    {SAMPLE(shared_dirty_bytes), LEVEL, SHARED_MEMORY, "memory.stat",
     {"file_dirty", "file_writeback"}},
    {FIGURE(host_dirty_pages), LEVEL, HOST, "vmstat", {"nr_dirty"}},
    {SAMPLE(written_back_pages), 1, HOST, "vmstat", {"nr_written"}},

    PAGING(OWN_MEMORY),
    PAGING(SHARED_MEMORY),
    REFAULTS(HOST, "vmstat", ""),
    {SAMPLE(host_reclaimed_pages), 1, HOST, "vmstat", {"pgsteal_kswapd", "pgsteal_direct"}},
    {SAMPLE(oom_kills), 1, HOST, "vmstat", {"oom_kill"}},
    {SAMPLE(swapped_in_pages), 1, HOST, "vmstat", {"pswpin"}},
    {SAMPLE(swapped_out_pages), 1, HOST, "vmstat", {"pswpout"}},

    STALL(cpu_some_ns, "cpu", "some"),
    STALL(cpu_full_ns, "cpu", "full"),
    STALL(memory_some_ns, "memory", "some"),
    STALL(memory_full_ns, "memory", "full"),
    STALL(io_some_ns, "io", "some"),
    STALL(io_full_ns, "io", "full"),
};
// clang-format on

/* memory.stat has up to 3 KiB. One read of /proc/vmstat gives its first page, which has our keys.
 */
enum { TEXT_BYTES = 8192 };

typedef struct {
    int fd;
    bool used;
    char text[TEXT_BYTES];
} File;

typedef struct {
    const Source *source; /* Null where the host has none */
    const File *file;
    int64_t start;
} Reading;

typedef struct {
    GHashTable *files; /* by path, so that each is read once a tick */
    Reading readings[FIGURE_COUNT];
} Counters;

static int64_t parse_key(const Source *source, const char *text, const char *key)
{
    if (strstr(source->file, "pressure") == nullptr)
        return kernel_field(text, key);
    const char *line = strstr(text, key);
    const char *total = line != nullptr ? strstr(line, "total=") : nullptr;
    return total != nullptr ? kernel_number(total + strlen("total=")) : UNKNOWN;
}

static int64_t parse(const Source *source, const char *text)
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

static File *open_file(Counters *counters, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    File *file = g_hash_table_lookup(counters->files, path);
    if (file == nullptr) {
        file = g_new0(File, 1);
        file->fd = open(path, O_RDONLY | O_CLOEXEC);
        kernel_reread(file->fd, file->text, sizeof file->text);
        g_hash_table_insert(counters->files, g_steal_pointer(&path), file);
    }
    return file;
}

static void close_file(void *data)
{
    File *file = data;
    if (file->fd >= 0)
        close(file->fd);
    g_free(file);
}

static gboolean is_unused(void *, void *file, void *)
{
    return !((File *)file)->used;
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

static const char *scope_of(const Reading *reading)
{
    return reading->source != nullptr ? SCOPES[reading->source->place] : nullptr;
}

static void *open_counters(CollectorContext *context, GError **)
{
    const Build *build = context->build;
    Host *host = &context->host;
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
    counters->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_file);
    for (const Source *source = SOURCES; source < SOURCES + G_N_ELEMENTS(SOURCES); source++) {
        Reading *reading = &counters->readings[source->figure];
        if (reading->source != nullptr || directories[source->place] == nullptr)
            continue;
        File *file = open_file(counters, directories[source->place], source->file);
        int64_t start = parse(source, file->text);
        if (start != UNKNOWN) {
            *reading = (Reading){source, file, start};
            file->used = true;
        }
    }
    g_hash_table_foreach_remove(counters->files, is_unused, nullptr);
    host->paging_scope = scope_of(&counters->readings[SAMPLE(refaults)]);
    host->pressure_scope = scope_of(&counters->readings[SAMPLE(io_some_ns)]);
    if (counters->readings[SAMPLE(shmem_bytes)].source != nullptr)
        host->shmem_bytes = counters->readings[SAMPLE(shmem_bytes)].start;
    if (counters->readings[FIGURE(host_dirty_pages)].source != nullptr)
        host->dirty_bytes = counters->readings[FIGURE(host_dirty_pages)].start * getpagesize();
    return counters;
}

static void reread(void *, void *data, void *)
{
    File *file = data;
    kernel_reread(file->fd, file->text, sizeof file->text);
}

static void collect_counters(void *state, Sample *sample)
{
    Counters *counters = state;
    g_hash_table_foreach(counters->files, reread, nullptr);
    union {
        Figures named;
        int64_t indexed[FIGURE_COUNT];
    } figures = {.named = {*sample, UNKNOWN, 0, UNKNOWN}};
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        const Reading *reading = &counters->readings[i];
        int64_t value = reading->source ? parse(reading->source, reading->file->text) : UNKNOWN;
        if (value == UNKNOWN)
            continue;
        int64_t scale = reading->source->scale;
        figures.indexed[i] = scale == LEVEL ? value : MAX(value - reading->start, 0) * scale;
    }
    *sample = figures.named.sample;

    const Figures *memory = &figures.named;
    if (memory->anonymous_bytes != UNKNOWN)
        sample->memory_bytes =
            memory->anonymous_bytes + MAX(sample->shmem_bytes, memory->mapped_bytes);
}

static void close_counters(void *state)
{
    g_hash_table_unref(((Counters *)state)->files);
    g_free(state);
}

const CollectorOps CGROUP_COLLECTOR = {
    .open = open_counters, .collect = collect_counters, .close = close_counters};
