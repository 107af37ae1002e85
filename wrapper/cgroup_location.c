#include "wrapper/cgroup_location.h"

#include <math.h>

#include "base/error.h"
#include "base/interned.h"
#include "collectors/kernel_text.h"
#include "recording/model/usage.h"

/* The kernel's default period for a CPU quota, which a new cgroup has. */
constexpr int QUOTA_PERIOD_US = 100'000;

/* Gives `own` those of the limits in `files` that the caller's cgroup sets. */
static bool inherit(const OwnCgroup *own, const char *const *files, GError **error)
{
    for (const char *const *file = files; *file != nullptr; file++) {
        if (limits_value(own->caller, *file) == UNKNOWN)
            continue;
        g_auto(GStrv) lines = cgroups_read_lines(own->caller, *file);
        for (char **line = lines; *line != nullptr; line++) {
            if (!own_cgroup_set(own, *file, *line, error))
                return false;
        }
    }
    return true;
}

static OwnCgroup *create(const Cgroup *cgroups, Hierarchy hierarchy, Cgroup parent,
                         const char *const *inherited, const RequestedLimits *requested,
                         GError **error)
{
    g_autoptr(OwnCgroup) own =
        own_cgroup_create(hierarchy, parent, cgroups[hierarchy].directory, error);
    if (own == nullptr || !inherit(own, inherited, error))
        return nullptr;
    bool v2 = hierarchy == HIERARCHY_UNIFIED;
    if (requested_memory_in(requested, cgroups, hierarchy) &&
        !own_cgroup_set(own, v2 ? "memory.max" : "memory.limit_in_bytes",
                        intern_printf("%" G_GINT64_FORMAT, requested->memory_bytes), error))
        return nullptr;
    long quota_us = lround(requested->cpus * QUOTA_PERIOD_US);
    /* On v2 the period is given too, since the caller's may have been inherited. */
    if (requested_quota_in(requested, cgroups, hierarchy) &&
        !own_cgroup_set(own, v2 ? "cpu.max" : "cpu.cfs_quota_us",
                        v2 ? intern_printf("%ld %d", quota_us, QUOTA_PERIOD_US)
                           : intern_printf("%ld", quota_us),
                        error))
        return nullptr;
    return g_steal_pointer(&own);
}

/* Go, Ninja and the JVM read these in their own cgroup only. A v2 cgroup that holds processes
 * cannot give its children the controllers that would show them. */
static bool v2_child_shows_limits(const char *caller, GError **error)
{
    static const char *const FILES[] = {"cpu.max", "memory.max"};
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        if (limits_value(caller, FILES[i]) != UNKNOWN)
            return fail(error, "a child cgroup would hide %s/%s from the build", caller, FILES[i]);
    }
    return true;
}

/* Before Linux 5.11, a parent could be set not to count or limit its children. */
static bool v1_child_keeps_limits(const char *caller, GError **error)
{
    return limits_value(caller, "memory.use_hierarchy") != 0 ||
           limits_memory_bytes(caller) == UNKNOWN ||
           fail(error, "a child of %s would escape its memory limit", caller);
}

OwnCgroup *cgroup_location_child(const Cgroup *cgroups, Hierarchy hierarchy,
                                 const RequestedLimits *requested, GError **error)
{
    /* These are for programs that read only their own cgroup, and exist only on v1. The order
     * matters: the limit on memory plus swap may never be the smaller. */
    static const char *const INHERITED[] = {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes",
                                            "memory.soft_limit_in_bytes", nullptr};
    const char *caller = cgroups[hierarchy].directory;
    if (caller == nullptr)
        fail(error, "no cgroup file system shows the caller's cgroup");
    else if (v2_child_shows_limits(caller, error) && v1_child_keeps_limits(caller, error))
        return create(cgroups, hierarchy, cgroups[hierarchy], INHERITED, requested, error);
    return nullptr;
}

OwnCgroup *cgroup_location_sibling(const Cgroup *cgroups, const RequestedLimits *requested,
                                   GError **error)
{
    static const char *const INHERITED[] = {
        "cpu.max",     "cpuset.cpus", "cpuset.mems", "memory.max", "memory.swap.max",
        "memory.high", "io.max",      "pids.max",    "cpu.weight", nullptr};
    Cgroup parent = cgroups_parent(cgroups[HIERARCHY_UNIFIED]);
    if (parent.directory != nullptr)
        return create(cgroups, HIERARCHY_UNIFIED, parent, INHERITED, requested, error);
    fail(error, "no cgroup above %s is visible", cgroups[HIERARCHY_UNIFIED].directory);
    return nullptr;
}
