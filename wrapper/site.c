#include "wrapper/site.h"

#include "base/error.h"
#include "collectors/cgroups.h"
#include "collectors/limits.h"
#include "recording/model/usage.h"

static const char *const NO_FILES[] = {nullptr};

bool site_mounted_together(const Site *site, Hierarchy a, Hierarchy b)
{
    return g_strcmp0(site->mount.directory[a], site->mount.directory[b]) == 0;
}

static bool governs(const Site *site, Hierarchy hierarchy, Hierarchy resource)
{
    Hierarchy governing = cgroups_governing(&site->caller, resource);
    return hierarchy == governing || (site->mount.directory[hierarchy] != nullptr &&
                                      site_mounted_together(site, hierarchy, governing));
}

static bool sets_quota(const Site *site, Hierarchy hierarchy)
{
    return rehearsal_needs_quota(&site->rehearsal) && governs(site, hierarchy, HIERARCHY_CPU);
}

static bool sets_memory(const Site *site, Hierarchy hierarchy)
{
    return site->rehearsal.memory_bytes > 0 && governs(site, hierarchy, HIERARCHY_MEMORY);
}

const char *site_rehearsed_option(const Site *site, Hierarchy hierarchy)
{
    if (sets_memory(site, hierarchy))
        return "--memory";
    return sets_quota(site, hierarchy) ? "a fractional --cpus" : nullptr;
}

static bool has_controller(const char *parent, const char *controller, GError **error)
{
    return cgroups_enables(parent, controller) ||
           fail(error, "%s gives its children no %s controller", parent, controller);
}

/* The group gets those of the `inherited` limits that `home` sets, and then the rehearsal's. */
static Group *make(const Site *site, Hierarchy hierarchy, const char *parent, const char *home,
                   const char *const *inherited, GError **error)
{
    bool quota = sets_quota(site, hierarchy);
    bool memory = sets_memory(site, hierarchy);
    if (hierarchy == HIERARCHY_UNIFIED && ((memory && !has_controller(parent, "memory", error)) ||
                                           (quota && !has_controller(parent, "cpu", error))))
        return nullptr;
    g_autoptr(Group) group =
        group_create(hierarchy, site->mount.directory[hierarchy], parent, home, error);
    if (group == nullptr)
        return nullptr;
    for (const char *const *file = inherited; *file != nullptr; file++) {
        if (limits_value(home, *file) != UNKNOWN && !group_copy(group, *file, home, error))
            return nullptr;
    }
    if ((quota && !rehearsal_limit_cpu(&site->rehearsal, group, hierarchy, error)) ||
        (memory && !rehearsal_limit_memory(&site->rehearsal, group, hierarchy, error)))
        return nullptr;
    return g_steal_pointer(&group);
}

/* Go, Ninja and the JVM read these in their own cgroup only. A v2 cgroup that holds processes
 * cannot give its children the controllers that would show them. */
static bool v2_child_shows_limits(const char *caller, GError **error)
{
    static const char *const WATCHED[] = {"cpu.max", "memory.max"};
    for (size_t i = 0; i < G_N_ELEMENTS(WATCHED); i++) {
        if (limits_value(caller, WATCHED[i]) != UNKNOWN)
            return fail(error, "a child cgroup would hide %s/%s from the build", caller,
                        WATCHED[i]);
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

Group *site_make_child(const Site *site, Hierarchy hierarchy, GError **error)
{
    /* For programs that read only their own cgroup. The order matters: the limit on memory plus
     * swap may never be the smaller. */
    static const char *const V1_INHERITED[] = {"memory.limit_in_bytes",
                                               "memory.memsw.limit_in_bytes",
                                               "memory.soft_limit_in_bytes", nullptr};
    const char *caller = site->caller.directory[hierarchy];
    if (caller == nullptr) {
        fail(error, "no cgroup file system shows the caller's cgroup");
        return nullptr;
    }
    bool unified = hierarchy == HIERARCHY_UNIFIED;
    if (!(unified ? v2_child_shows_limits : v1_child_keeps_limits)(caller, error))
        return nullptr;
    return make(site, hierarchy, caller, caller, unified ? NO_FILES : V1_INHERITED, error);
}

Group *site_make_sibling(const Site *site, GError **error)
{
    static const char *const INHERITED[] = {
        "cpu.max",     "cpuset.cpus", "cpuset.mems", "memory.max", "memory.swap.max",
        "memory.high", "io.max",      "pids.max",    "cpu.weight", nullptr};
    const char *caller = site->caller.directory[HIERARCHY_UNIFIED];
    g_autofree char *parent = g_strdup(caller);
    if (cgroups_ascend(parent, site->mount.directory[HIERARCHY_UNIFIED]))
        return make(site, HIERARCHY_UNIFIED, parent, caller, INHERITED, error);
    fail(error, "no cgroup above %s is visible", caller);
    return nullptr;
}

Group *site_make_in_scope(const Site *site, const Scope *scope, GError **error)
{
    return make(site, HIERARCHY_UNIFIED, scope_directory(scope), scope_home(scope), NO_FILES,
                error);
}
