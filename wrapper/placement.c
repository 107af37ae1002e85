#include "wrapper/placement.h"

#include <string.h>

#include "collectors/cgroups.h"
#include "collectors/kernel_text.h"
#include "collectors/limits.h"
#include "recording/error.h"
#include "recording/usage.h"
#include "wrapper/group.h"
#include "wrapper/scope.h"

struct Placement {
    Build build;
    Rehearsal rehearsal;
    CgroupDirectories caller;
    cpu_set_t caller_affinity;
    Group *groups[HIERARCHY_COUNT];
    Scope *scope;
    GError *obstacle;
};

/* Whether the rehearsal needs a limit that `hierarchy` would have to set. */
static bool limits_cpu(const Placement *placement, Hierarchy hierarchy)
{
    return rehearsal_needs_quota(&placement->rehearsal) &&
           cgroups_governing(&placement->caller, HIERARCHY_CPU) == hierarchy;
}

static bool limits_memory(const Placement *placement, Hierarchy hierarchy)
{
    return placement->rehearsal.memory_bytes > 0 &&
           cgroups_governing(&placement->caller, HIERARCHY_MEMORY) == hierarchy;
}

static bool is_rehearsed(const Placement *placement, Hierarchy hierarchy)
{
    return limits_cpu(placement, hierarchy) || limits_memory(placement, hierarchy);
}

static bool has_controller(const char *parent, const char *controller, GError **error)
{
    char text[256];
    kernel_read(parent, "cgroup.subtree_control", text, sizeof text);
    g_auto(GStrv) enabled = g_strsplit(g_strchomp(text), " ", -1);
    return g_strv_contains((const char *const *)enabled, controller) ||
           fail(error, "%s gives its children no %s controller", parent, controller);
}

/* Copies the limits that the caller's own cgroup sets, among `files`. */
static bool copy_limits(Group *group, const char *caller, const char *const *files, GError **error)
{
    for (; *files != NULL; files++) {
        if (limits_value(caller, *files) != UNKNOWN && !group_copy(group, *files, caller, error))
            return false;
    }
    return true;
}

/* Makes the build's group in `parent`, with the caller's limits among `inherited` and then the
 * rehearsal's, and moves the build in. */
static bool join(Placement *placement, Hierarchy hierarchy, const char *parent,
                 const char *const *inherited, GError **error)
{
    const char *caller = placement->caller.directory[hierarchy];
    const Rehearsal *rehearsal = &placement->rehearsal;
    bool cpu = limits_cpu(placement, hierarchy);
    bool memory = limits_memory(placement, hierarchy);
    if (hierarchy == HIERARCHY_UNIFIED && ((cpu && !has_controller(parent, "cpu", error)) ||
                                           (memory && !has_controller(parent, "memory", error))))
        return false;
    g_autoptr(Group) group =
        group_create(hierarchy, placement->build.mount.directory[hierarchy], parent, caller, error);
    if (group == NULL || !copy_limits(group, caller, inherited, error) ||
        (cpu && !rehearsal_limit_cpu(rehearsal, group, hierarchy, error)) ||
        (memory && !rehearsal_limit_memory(rehearsal, group, hierarchy, error)) ||
        !group_attach(group, placement->build.pid, error))
        return false;
    placement->groups[hierarchy] = g_steal_pointer(&group);
    return true;
}

static const char *const NO_FILES[] = {NULL};

static bool join_unified_child(Placement *placement, GError **error)
{
    const char *caller = placement->caller.directory[HIERARCHY_UNIFIED];
    /* Go, Ninja and the JVM read these in their own cgroup only. A cgroup that holds processes
     * cannot give its children the controllers that would show them. */
    static const char *const WATCHED[] = {"cpu.max", "memory.max"};
    for (size_t i = 0; i < G_N_ELEMENTS(WATCHED); i++) {
        if (limits_value(caller, WATCHED[i]) != UNKNOWN)
            return fail(error, "a child cgroup would hide %s/%s from the build", caller,
                        WATCHED[i]);
    }
    return join(placement, HIERARCHY_UNIFIED, caller, NO_FILES, error);
}

static bool join_scope(Placement *placement, GError **error)
{
    char **caller = &placement->caller.directory[HIERARCHY_UNIFIED];
    placement->scope = scope_create(placement->build.pid, *caller,
                                    placement->build.mount.directory[HIERARCHY_UNIFIED], error);
    if (placement->scope == NULL)
        return false;
    /* There is no way back, so the scope now stands for the caller's cgroup. */
    g_free(*caller);
    *caller = g_strdup(scope_home(placement->scope));
    return join(placement, HIERARCHY_UNIFIED, scope_directory(placement->scope), NO_FILES, error);
}

static bool join_unified_sibling(Placement *placement, GError **error)
{
    static const char *const INHERITED[] = {"cpu.max",    "cpuset.cpus",     "cpuset.mems",
                                            "memory.max", "memory.swap.max", "memory.high",
                                            "io.max",     "pids.max",        NULL};
    g_autofree char *parent = g_strdup(placement->caller.directory[HIERARCHY_UNIFIED]);
    if (!cgroups_ascend(parent, placement->build.mount.directory[HIERARCHY_UNIFIED]))
        return fail(error, "no cgroup above %s is visible", parent);
    return join(placement, HIERARCHY_UNIFIED, parent, INHERITED, error);
}

static bool join_unified(Placement *placement, GError **error)
{
    bool rehearsed = is_rehearsed(placement, HIERARCHY_UNIFIED);
    /* On a hybrid host systemd delegates no controller, and would move the build in v1 too. */
    bool hybrid = placement->caller.directory[HIERARCHY_MEMORY] != NULL ||
                  placement->caller.directory[HIERARCHY_CPU] != NULL;
    g_autoptr(GError) child = NULL;
    g_autoptr(GError) scope = NULL;
    g_autoptr(GError) sibling = NULL;
    if (join_unified_child(placement, &child) || (!hybrid && join_scope(placement, &scope)) ||
        (rehearsed && join_unified_sibling(placement, &sibling)))
        return true;
    return fail(error, "%s%s%s%s%s", child->message, scope != NULL ? "; " : "",
                scope != NULL ? scope->message : "", sibling != NULL ? "; " : "",
                sibling != NULL ? sibling->message : "");
}

static bool join_v1(Placement *placement, Hierarchy hierarchy, GError **error)
{
    /* Copied down for programs that read only their own cgroup. The order matters: the limit on
     * memory plus swap may never be the smaller. */
    static const char *const INHERITED[] = {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes",
                                            "memory.soft_limit_in_bytes", NULL};
    const char *caller = placement->caller.directory[hierarchy];
    /* Before Linux 5.11, a parent could be set not to count or limit its children. */
    if (limits_value(caller, "memory.use_hierarchy") == 0 && limits_memory_bytes(caller) != UNKNOWN)
        return fail(error, "a child of %s would escape its memory limit", caller);
    return join(placement, hierarchy, caller, INHERITED, error);
}

static bool mounted_together(const Placement *placement, Hierarchy a, Hierarchy b)
{
    const CgroupDirectories *mount = &placement->build.mount;
    return g_strcmp0(mount->directory[a], mount->directory[b]) == 0;
}

/* A v1 cpu group would change the build's weight against its neighbours, so it is joined only for
 * a quota; and cpuacct only where the unified hierarchy does not count CPU time already. */
static bool is_wanted(const Placement *placement, Hierarchy hierarchy)
{
    if (hierarchy == HIERARCHY_UNIFIED || is_rehearsed(placement, hierarchy))
        return true;
    return !mounted_together(placement, hierarchy, HIERARCHY_CPU) &&
           (hierarchy == HIERARCHY_MEMORY || placement->groups[HIERARCHY_UNIFIED] == NULL);
}

static bool join_hierarchy(Placement *placement, Hierarchy hierarchy, GError **error)
{
    if (placement->caller.directory[hierarchy] == NULL)
        return fail(error, "no cgroup file system is mounted");
    for (Hierarchy joined = 0; joined < hierarchy; joined++) {
        if (placement->groups[joined] != NULL && mounted_together(placement, hierarchy, joined))
            return !limits_cpu(placement, hierarchy) ||
                   rehearsal_limit_cpu(&placement->rehearsal, placement->groups[joined], hierarchy,
                                       error);
    }
    return hierarchy == HIERARCHY_UNIFIED ? join_unified(placement, error)
                                          : join_v1(placement, hierarchy, error);
}

static bool join_all(Placement *placement, GError **error)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        g_autoptr(GError) cause = NULL;
        bool absent = h != HIERARCHY_UNIFIED && placement->caller.directory[h] == NULL;
        if (absent || !is_wanted(placement, h) || join_hierarchy(placement, h, &cause))
            continue;
        if (is_rehearsed(placement, h))
            return fail(error, "%s needs a cgroup that can set the limit, but %s",
                        limits_memory(placement, h) ? "--memory" : "a fractional --cpus",
                        cause->message);
        g_clear_error(&placement->obstacle);
        placement->obstacle = g_steal_pointer(&cause);
    }
    return true;
}

static void sweep(const Placement *placement)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        g_autofree char *directory = g_strdup(placement->caller.directory[h]);
        if (directory == NULL)
            continue;
        group_sweep(directory);
        if (h == HIERARCHY_UNIFIED &&
            cgroups_ascend(directory, placement->build.mount.directory[h]))
            group_sweep(directory);
    }
}

/* After the moves, because entering a cgroup with another cpuset resets the affinity. */
static bool set_affinity(const Placement *placement, GError **error)
{
    cpu_set_t wanted = rehearsal_affinity(&placement->rehearsal, &placement->caller_affinity);
    cpu_set_t actual;
    pid_t pid = placement->build.pid;
    return (sched_getaffinity(pid, sizeof actual, &actual) == 0 && CPU_EQUAL(&actual, &wanted)) ||
           sched_setaffinity(pid, sizeof wanted, &wanted) == 0 || placement->rehearsal.cpus == 0 ||
           fail_errno(error, "--cpus cannot set the build's affinity");
}

static void describe(Placement *placement)
{
    Build *build = &placement->build;
    CgroupDirectories current = placement->caller;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        for (Hierarchy joined = 0; joined < HIERARCHY_COUNT; joined++) {
            if (placement->groups[joined] != NULL && mounted_together(placement, h, joined))
                build->own.directory[h] = g_strdup(group_directory(placement->groups[joined]));
        }
        char *own = build->own.directory[h];
        current.directory[h] = own != NULL ? own : current.directory[h];
        build->enclosing.directory[h] =
            own != NULL ? g_path_get_dirname(own) : g_strdup(current.directory[h]);
    }
    limits_clear(&build->limits);
    limits_read(&build->limits, build->pid, &current, &build->mount);
}

Placement *placement_create(pid_t pid, const Rehearsal *rehearsal, GError **error)
{
    g_autoptr(Placement) placement = g_new0(Placement, 1);
    Build *build = &placement->build;
    build->pid = pid;
    placement->rehearsal = *rehearsal;
    cgroups_find(&placement->caller, &build->mount);
    limits_read(&build->limits, pid, &placement->caller, &build->mount);
    placement->caller_affinity = build->limits.affinity;
    sweep(placement);
    if (!rehearsal_check(rehearsal, &build->limits, error) || !join_all(placement, error) ||
        !set_affinity(placement, error))
        return NULL;
    describe(placement);
    return g_steal_pointer(&placement);
}

const Build *placement_build(const Placement *placement)
{
    return &placement->build;
}

const char *placement_version(const Placement *placement)
{
    for (Hierarchy h = HIERARCHY_UNIFIED + 1; h < HIERARCHY_COUNT; h++) {
        if (placement->groups[h] != NULL)
            return "v1";
    }
    return placement->groups[HIERARCHY_UNIFIED] != NULL ? "v2" : NULL;
}

const char *placement_obstacle(const Placement *placement)
{
    return placement_version(placement) == NULL ? placement->obstacle->message : NULL;
}

/* A daemon that outlives a rehearsal gets its CPUs back, unless it has chosen its own. */
static void release_affinity(const Placement *placement, const char *directory, const char *list)
{
    const cpu_set_t *allowed = &placement->caller_affinity;
    cpu_set_t rehearsed = rehearsal_affinity(&placement->rehearsal, allowed);
    g_auto(GStrv) threads = cgroups_lines(directory, list);
    for (char **thread = threads; *thread != NULL; thread++) {
        pid_t id = kernel_number(*thread);
        cpu_set_t actual;
        if (sched_getaffinity(id, sizeof actual, &actual) == 0 && CPU_EQUAL(&actual, &rehearsed))
            sched_setaffinity(id, sizeof *allowed, allowed);
    }
}

void placement_free(Placement *placement)
{
    if (placement == NULL)
        return;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        if (placement->groups[h] != NULL && placement->rehearsal.cpus > 0)
            release_affinity(placement, group_directory(placement->groups[h]),
                             h == HIERARCHY_UNIFIED ? "cgroup.threads" : "tasks");
        group_free(placement->groups[h]);
    }
    scope_free(placement->scope);
    cgroups_clear(&placement->caller);
    cgroups_clear(&placement->build.own);
    cgroups_clear(&placement->build.enclosing);
    cgroups_clear(&placement->build.mount);
    limits_clear(&placement->build.limits);
    g_clear_error(&placement->obstacle);
    g_free(placement);
}
