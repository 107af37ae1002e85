#include "collectors/limits.h"

#include <glib.h>
#include <unistd.h>

#include "collectors/cgroups.h"
#include "collectors/kernel_text.h"
#include "recording/model/usage.h"

/* v1 spells "no limit" as the largest multiple of the page size; no real limit comes near it. */
constexpr int64_t UNLIMITED_FROM = INT64_C(1) << 62;

static int64_t finite_or_unknown(int64_t limit)
{
    return limit < UNLIMITED_FROM ? limit : UNKNOWN;
}

int64_t limits_value(const char *directory, const char *name)
{
    char text[64];
    kernel_read(directory, name, text, sizeof text);
    return finite_or_unknown(kernel_number(text));
}

int64_t limits_tighter(int64_t a, int64_t b)
{
    return a == UNKNOWN || (b != UNKNOWN && b < a) ? b : a;
}

int64_t limits_quota_millicpus(const char *directory)
{
    char text[64];
    bool unified = kernel_read(directory, "cpu.max", text, sizeof text);
    int64_t quota_us = unified ? kernel_number(text) : limits_value(directory, "cpu.cfs_quota_us");
    if (quota_us == UNKNOWN)
        return UNKNOWN;
    int64_t period_us =
        unified ? kernel_column(text, 1) : limits_value(directory, "cpu.cfs_period_us");
    return period_us > 0 ? quota_us * 1000 / period_us : UNKNOWN;
}

/* memory.high counts: above it the kernel reclaims and stalls just as it does at the hard limit. */
int64_t limits_memory_bytes(const char *directory)
{
    int64_t unified = limits_tighter(limits_value(directory, "memory.max"),
                                     limits_value(directory, "memory.high"));
    return limits_tighter(unified, limits_value(directory, "memory.limit_in_bytes"));
}

/* Of equal limits the outermost binds first, since more is charged to it. */
static int64_t tightest(const char *start, const char *top, int64_t (*read)(const char *),
                        char **where)
{
    if (start == nullptr)
        return UNKNOWN;
    g_autofree char *directory = g_strdup(start);
    int64_t limit = UNKNOWN;
    do {
        int64_t here = read(directory);
        if (here != UNKNOWN && limits_tighter(limit, here) == here) {
            limit = here;
            g_free(*where);
            *where = g_strdup(directory);
        }
    } while (cgroups_ascend(directory, top));
    return limit;
}

/* In a container, v1 still tells the limit of the ancestors that the mount hides. */
static void add_hidden_memory_limit(Limits *limits, const char *top)
{
    char text[4096];
    bool true_root = kernel_read(top, "release_agent", text, sizeof text);
    if (true_root || !kernel_read(top, "memory.stat", text, sizeof text))
        return;
    int64_t hidden = finite_or_unknown(kernel_field(text, "hierarchical_memory_limit"));
    if (limits_tighter(limits->memory_bytes, hidden) != limits->memory_bytes) {
        limits->memory_bytes = hidden;
        g_free(limits->memory_directory);
        limits->memory_directory = g_strdup(top);
    }
}

void limits_read(Limits *limits, pid_t pid, const CgroupDirectories *current,
                 const CgroupDirectories *mount)
{
    *limits = (Limits){};
    /* This fails only where the kernel numbers more CPUs than a cpu_set_t holds. */
    if (sched_getaffinity(pid, sizeof limits->affinity, &limits->affinity) != 0) {
        for (long cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1; cpu >= 0; cpu--)
            CPU_SET(cpu, &limits->affinity);
    }
    Hierarchy cpu = cgroups_governing(current, HIERARCHY_CPU);
    Hierarchy memory = cgroups_governing(current, HIERARCHY_MEMORY);
    limits->quota_millicpus = tightest(current->directory[cpu], mount->directory[cpu],
                                       limits_quota_millicpus, &limits->quota_directory);
    limits->memory_bytes = tightest(current->directory[memory], mount->directory[memory],
                                    limits_memory_bytes, &limits->memory_directory);
    if (memory == HIERARCHY_MEMORY)
        add_hidden_memory_limit(limits, mount->directory[memory]);
}

void limits_clear(Limits *limits)
{
    g_clear_pointer(&limits->quota_directory, g_free);
    g_clear_pointer(&limits->memory_directory, g_free);
}
