#include "wrapper/placement.h"

#include <unistd.h>

#include "base/error.h"
#include "base/interned.h"
#include "collectors/kernel_text.h"
#include "wrapper/children.h"
#include "wrapper/systemd_scope.h"

static void note_obstacle(Placement *placement, Hierarchy hierarchy, GError **cause)
{
    if (*cause == nullptr)
        return;
    const char *earlier = placement->obstacles[hierarchy];
    placement->obstacles[hierarchy] =
        intern_printf("%s%s%s", earlier ?: "", earlier != nullptr ? "; " : "", (*cause)->message);
    g_clear_error(cause);
}

/* The option that needs a limit which `hierarchy` would have to set, or null. */
static const char *option_needing(const Placement *placement, Hierarchy hierarchy)
{
    if (requested_memory_in(&placement->requested, placement->build.cgroups, hierarchy))
        return "--memory";
    if (requested_quota_in(&placement->requested, placement->build.cgroups, hierarchy))
        return "a fractional --cpus";
    return nullptr;
}

/* One cgroup serves all the hierarchies that are mounted together, as in v1's "cpu,cpuacct". */
static const OwnCgroup *own_cgroup_in(const Placement *placement, Hierarchy hierarchy)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        const OwnCgroup *own = placement->own[h];
        if (own != nullptr && own->cgroup.mount == placement->build.cgroups[hierarchy].mount)
            return own;
    }
    return nullptr;
}

/* A v1 cpu cgroup would change the build's weight against its neighbours, so it is made only for
 * a quota. cpuacct is needed only where the unified hierarchy does not count CPU time already. */
static bool needs_child(const Placement *placement, Hierarchy hierarchy)
{
    const Cgroup *cgroups = placement->build.cgroups;
    if (hierarchy == HIERARCHY_UNIFIED)
        return true;
    if (cgroups[hierarchy].directory == nullptr || own_cgroup_in(placement, hierarchy) != nullptr)
        return false;
    if (option_needing(placement, hierarchy) != nullptr)
        return true;
    return cgroups[hierarchy].mount != cgroups[HIERARCHY_CPU].mount &&
           (hierarchy == HIERARCHY_MEMORY || placement->own[HIERARCHY_UNIFIED] == nullptr);
}

static void make_children(Placement *placement)
{
    const Cgroup *cgroups = placement->build.cgroups;
    /* An earlier run may have left a sibling too. */
    own_cgroup_remove_stale(cgroups_parent(cgroups[HIERARCHY_UNIFIED]).directory);
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        GError *cause = nullptr;
        own_cgroup_remove_stale(cgroups[h].directory);
        if (needs_child(placement, h))
            placement->own[h] = own_cgroup_create_child(cgroups, h, &placement->requested, &cause);
        note_obstacle(placement, h, &cause);
    }
}

/* Moving another process makes the kernel wait for an RCU grace period, 7 to 20 ms where we
 * measured it. It does not wait for one that is born in a v2 cgroup, or that enters a v1 cgroup by
 * itself. Where either fails, placement_complete moves the process after all. */
pid_t placement_fork(Placement *placement)
{
    Build *build = &placement->build;
    cgroups_find(build->cgroups);
    build->limits = limits_read(0, build->cgroups);
    placement->caller_affinity = build->limits.affinity;
    if (requested_limits_check(&placement->requested, &build->limits, nullptr))
        make_children(placement);

    const OwnCgroup *unified = placement->own[HIERARCHY_UNIFIED];
    build->pid = unified != nullptr ? own_cgroup_fork(unified) : -1;
    if (build->pid < 0)
        build->pid = fork();
    for (Hierarchy h = HIERARCHY_UNIFIED + 1; build->pid == 0 && h < HIERARCHY_COUNT; h++) {
        if (placement->own[h] != nullptr)
            own_cgroup_attach(placement->own[h], 0, nullptr);
    }
    return build->pid;
}

/* Sees that the build is in our cgroup of `hierarchy`, or else gives that cgroup up. */
static void attach(Placement *placement, Hierarchy hierarchy)
{
    OwnCgroup **own = &placement->own[hierarchy];
    GError *cause = nullptr;
    if (*own != nullptr && !own_cgroup_attach(*own, placement->build.pid, &cause))
        g_clear_pointer(own, own_cgroup_free);
    note_obstacle(placement, hierarchy, &cause);
}

/* There is no way back from a scope, so the cgroup that the build gets there stands for the
 * caller's from then on. Outside a scope, a sibling is made only for a requested limit. */
static void try_sibling(Placement *placement)
{
    Cgroup *cgroups = placement->build.cgroups;
    bool required = option_needing(placement, HIERARCHY_UNIFIED) != nullptr;
    GError *cause = nullptr;
    /* On a hybrid host systemd delegates no controller, and would move the build in v1 too. */
    if (cgroups[HIERARCHY_MEMORY].mount == nullptr && cgroups[HIERARCHY_CPU].mount == nullptr)
        placement->scope_keeper = systemd_scope_enter(
            placement->build.pid, &cgroups[HIERARCHY_UNIFIED],
            requested_quota_in(&placement->requested, cgroups, HIERARCHY_UNIFIED), required,
            &cause);
    note_obstacle(placement, HIERARCHY_UNIFIED, &cause);
    if (placement->scope_keeper == 0 && !required)
        return;
    placement->own[HIERARCHY_UNIFIED] =
        own_cgroup_create_sibling(cgroups, &placement->requested, &cause);
    note_obstacle(placement, HIERARCHY_UNIFIED, &cause);
    attach(placement, HIERARCHY_UNIFIED);
}

/* After the moves, because entering a cgroup with another cpuset resets the affinity. */
static bool set_affinity(const Placement *placement, GError **error)
{
    cpu_set_t wanted = requested_affinity(&placement->requested, &placement->caller_affinity);
    cpu_set_t actual;
    pid_t pid = placement->build.pid;
    return (sched_getaffinity(pid, sizeof actual, &actual) == 0 && CPU_EQUAL(&actual, &wanted)) ||
           sched_setaffinity(pid, sizeof wanted, &wanted) == 0 || placement->requested.cpus == 0 ||
           fail_errno(error, "--cpus cannot set the build's affinity");
}

bool placement_complete(Placement *placement, GError **error)
{
    Build *build = &placement->build;
    if (!requested_limits_check(&placement->requested, &build->limits, error))
        return false;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++)
        attach(placement, h);
    if (placement->own[HIERARCHY_UNIFIED] == nullptr &&
        build->cgroups[HIERARCHY_UNIFIED].directory != nullptr)
        try_sibling(placement);

    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        const OwnCgroup *own = own_cgroup_in(placement, h);
        build->is_own[h] = own != nullptr;
        if (own != nullptr)
            build->cgroups[h] = own->cgroup;
        else if (option_needing(placement, h) != nullptr)
            return fail(error, "%s needs a cgroup that can set the limit, but %s",
                        option_needing(placement, h), placement->obstacles[h]);
    }
    if (!set_affinity(placement, error))
        return false;
    build->limits = limits_read(build->pid, build->cgroups);
    return true;
}

const char *placement_version(const Placement *placement)
{
    for (Hierarchy h = HIERARCHY_UNIFIED + 1; h < HIERARCHY_COUNT; h++) {
        if (placement->own[h] != nullptr)
            return "v1";
    }
    return placement->own[HIERARCHY_UNIFIED] != nullptr ? "v2" : nullptr;
}

/* A daemon that outlives a build under --cpus gets its CPUs back, unless it has chosen its own. */
static void restore_affinity(const Placement *placement, Hierarchy hierarchy)
{
    const cpu_set_t *allowed = &placement->caller_affinity;
    cpu_set_t imposed = requested_affinity(&placement->requested, allowed);
    g_auto(GStrv) threads =
        cgroups_read_lines(placement->own[hierarchy]->cgroup.directory,
                           hierarchy == HIERARCHY_UNIFIED ? "cgroup.threads" : "tasks");
    for (char **thread = threads; *thread != nullptr; thread++) {
        pid_t id = kernel_number(*thread);
        cpu_set_t actual;
        if (sched_getaffinity(id, sizeof actual, &actual) == 0 && CPU_EQUAL(&actual, &imposed))
            sched_setaffinity(id, sizeof *allowed, allowed);
    }
}

void placement_clear(Placement *placement)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        if (placement->own[h] != nullptr && placement->requested.cpus > 0)
            restore_affinity(placement, h);
        own_cgroup_free(placement->own[h]);
    }
    child_kill(placement->scope_keeper);
}
