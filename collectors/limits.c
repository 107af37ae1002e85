#include "collectors/limits.h"

#include <unistd.h>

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
    return finite_or_unknown(kernel_read_number(directory, name));
}

int64_t limits_tighter(int64_t a, int64_t b)
{
    return a == UNKNOWN || (b != UNKNOWN && b < a) ? b : a;
}

int64_t limits_quota_millicpus(const char *directory)
{
    char text[64];
    bool unified = kernel_read(directory, "cpu.max", text, sizeof text) > 0;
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
static int64_t tightest(Cgroup cgroup, int64_t (*read)(const char *), const char **directory)
{
    int64_t limit = UNKNOWN;
    for (; cgroup.directory != nullptr; cgroup = cgroups_parent(cgroup)) {
        int64_t here = read(cgroup.directory);
        if (here != UNKNOWN && limits_tighter(limit, here) == here) {
            limit = here;
            *directory = cgroup.directory;
        }
    }
    return limit;
}

/* In a container, v1 still tells the limit of the ancestors that the mount hides. */
static void add_hidden_memory_limit(Limits *limits, const char *mount)
{
    char text[4096];
    bool is_true_root = kernel_has(mount, "release_agent");
    if (is_true_root || !kernel_read(mount, "memory.stat", text, sizeof text))
        return;
    int64_t hidden = finite_or_unknown(kernel_field(text, "hierarchical_memory_limit"));
    if (limits_tighter(limits->memory_bytes, hidden) != limits->memory_bytes) {
        limits->memory_bytes = hidden;
        limits->memory_directory = mount;
    }
}

Limits limits_read(pid_t pid, const Cgroup *cgroups)
{
    Limits limits = {};
    /* This fails only where the kernel numbers more CPUs than a cpu_set_t holds. */
    if (sched_getaffinity(pid, sizeof limits.affinity, &limits.affinity) != 0) {
        for (long cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1; cpu >= 0; cpu--)
            CPU_SET(cpu, &limits.affinity);
    }
    limits.quota_millicpus = tightest(cgroups_governing(cgroups, HIERARCHY_CPU),
                                      limits_quota_millicpus, &limits.quota_directory);
    limits.memory_bytes = tightest(cgroups_governing(cgroups, HIERARCHY_MEMORY),
                                   limits_memory_bytes, &limits.memory_directory);
    if (cgroups[HIERARCHY_MEMORY].mount != nullptr)
        add_hidden_memory_limit(&limits, cgroups[HIERARCHY_MEMORY].mount);
    return limits;
}
