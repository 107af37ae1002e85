#include "wrapper/placement.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/cgroups.h"
#include "collectors/kernel_text.h"
#include "collectors/limits.h"
#include "wrapper/site.h"

struct Placement {
    Build build;
    Site site; /* its mounts are those of `build` */
    cpu_set_t caller_affinity;
    Group *groups[HIERARCHY_COUNT];
    bool entered[HIERARCHY_COUNT];
    char *obstacles[HIERARCHY_COUNT]; /* why each attempt at a group failed */
    Scope *scope;
};

Placement *placement_new(const Rehearsal *rehearsal)
{
    Placement *placement = g_new0(Placement, 1);
    placement->site.rehearsal = *rehearsal;
    return placement;
}

static void note_obstacle(Placement *placement, Hierarchy hierarchy, GError **cause)
{
    if (*cause == nullptr)
        return;
    g_autofree char *earlier = placement->obstacles[hierarchy];
    placement->obstacles[hierarchy] =
        g_strconcat(earlier ?: "", earlier != nullptr ? "; " : "", (*cause)->message, nullptr);
    g_clear_error(cause);
}

/* The group that serves `hierarchy`, which may have been made for one mounted with it. */
static const Group *serving_group(const Placement *placement, Hierarchy hierarchy)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        if (placement->groups[h] != nullptr &&
            site_mounted_together(&placement->site, h, hierarchy))
            return placement->groups[h];
    }
    return nullptr;
}

/* A v1 cpu group would change the build's weight against its neighbours, so it is made only for
 * a quota; and cpuacct only where the unified hierarchy does not count CPU time already. */
static bool is_wanted(const Placement *placement, Hierarchy hierarchy)
{
    const Site *site = &placement->site;
    if (hierarchy == HIERARCHY_UNIFIED)
        return true;
    if (site->caller.directory[hierarchy] == nullptr ||
        serving_group(placement, hierarchy) != nullptr)
        return false;
    if (site_rehearsed_option(site, hierarchy) != nullptr)
        return true;
    return !site_mounted_together(site, hierarchy, HIERARCHY_CPU) &&
           (hierarchy == HIERARCHY_MEMORY || placement->groups[HIERARCHY_UNIFIED] == nullptr);
}

static void sweep(const Site *site, Hierarchy hierarchy)
{
    g_autofree char *directory = g_strdup(site->caller.directory[hierarchy]);
    if (directory == nullptr)
        return;
    group_sweep(directory);
    if (hierarchy == HIERARCHY_UNIFIED &&
        cgroups_ascend(directory, site->mount.directory[hierarchy]))
        group_sweep(directory);
}

static void make_children(Placement *placement)
{
    Site *site = &placement->site;
    cgroups_find(&site->caller, &site->mount);
    placement->build.mount = site->mount;
    limits_read(&placement->build.limits, 0, &site->caller, &site->mount);
    placement->caller_affinity = placement->build.limits.affinity;
    if (!rehearsal_check(&site->rehearsal, &placement->build.limits, nullptr))
        return;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        GError *cause = nullptr;
        sweep(site, h);
        if (is_wanted(placement, h))
            placement->groups[h] = site_make_child(site, h, &cause);
        note_obstacle(placement, h, &cause);
    }
}

/* Moving another process makes the kernel wait for an RCU grace period, 7 to 20 ms where we
 * measured it. It does not wait for one that is born in a v2 group, or that enters a v1 group by
 * itself. Where either fails, placement_complete moves the process after all. */
pid_t placement_fork(Placement *placement)
{
    make_children(placement);
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    Group *unified = placement->groups[HIERARCHY_UNIFIED];
    pid_t pid = unified != nullptr ? group_fork(unified) : -1;
    placement->entered[HIERARCHY_UNIFIED] = pid >= 0;
    if (pid < 0)
        pid = fork();
    if (pid == 0) {
        for (Hierarchy h = HIERARCHY_UNIFIED + 1; h < HIERARCHY_COUNT; h++)
            placement->entered[h] = placement->groups[h] && group_enter(placement->groups[h]);
        (void)!write(report[1], placement->entered, sizeof placement->entered);
    }
    close(report[1]);
    if (pid > 0)
        (void)!read(report[0], placement->entered, sizeof placement->entered);
    close(report[0]);
    placement->build.pid = pid;
    return pid;
}

/* Moves the build into `group`, which is null where `cause` stood in its way. */
static void occupy(Placement *placement, Hierarchy hierarchy, Group *group, GError **cause)
{
    if (group != nullptr && !group_attach(group, placement->build.pid, cause))
        g_clear_pointer(&group, group_free);
    note_obstacle(placement, hierarchy, cause);
    placement->groups[hierarchy] = group;
}

static void occupy_scope_or_sibling(Placement *placement)
{
    Site *site = &placement->site;
    char **caller = &site->caller.directory[HIERARCHY_UNIFIED];
    GError *cause = nullptr;
    /* On a hybrid host systemd delegates no controller, and would move the build in v1 too. */
    if (site->caller.directory[HIERARCHY_MEMORY] == nullptr &&
        site->caller.directory[HIERARCHY_CPU] == nullptr)
        placement->scope =
            scope_create(placement->build.pid, *caller, site->mount.directory[HIERARCHY_UNIFIED],
                         rehearsal_needs_quota(&site->rehearsal),
                         site_rehearsed_option(site, HIERARCHY_UNIFIED) != nullptr, &cause);
    note_obstacle(placement, HIERARCHY_UNIFIED, &cause);
    if (placement->scope != nullptr) {
        /* There is no way back, so the scope now stands for the caller's cgroup. */
        g_free(*caller);
        *caller = g_strdup(scope_home(placement->scope));
        occupy(placement, HIERARCHY_UNIFIED, site_make_in_scope(site, placement->scope, &cause),
               &cause);
    } else if (site_rehearsed_option(site, HIERARCHY_UNIFIED) != nullptr) {
        occupy(placement, HIERARCHY_UNIFIED, site_make_sibling(site, &cause), &cause);
    }
}

static bool check_rehearsed_limits(const Placement *placement, GError **error)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        const char *option = site_rehearsed_option(&placement->site, h);
        if (option != nullptr && serving_group(placement, h) == nullptr)
            return fail(error, "%s needs a cgroup that can set the limit, but %s", option,
                        placement->obstacles[h]);
    }
    return true;
}

/* After the moves, because entering a cgroup with another cpuset resets the affinity. */
static bool set_affinity(const Placement *placement, GError **error)
{
    const Rehearsal *rehearsal = &placement->site.rehearsal;
    cpu_set_t wanted = rehearsal_affinity(rehearsal, &placement->caller_affinity);
    cpu_set_t actual;
    pid_t pid = placement->build.pid;
    return (sched_getaffinity(pid, sizeof actual, &actual) == 0 && CPU_EQUAL(&actual, &wanted)) ||
           sched_setaffinity(pid, sizeof wanted, &wanted) == 0 || rehearsal->cpus == 0 ||
           fail_errno(error, "--cpus cannot set the build's affinity");
}

static void describe(Placement *placement)
{
    Build *build = &placement->build;
    CgroupDirectories current = placement->site.caller;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        const Group *group = serving_group(placement, h);
        if (group != nullptr)
            current.directory[h] = build->own.directory[h] = g_strdup(group_directory(group));
        build->enclosing.directory[h] = group != nullptr ? g_path_get_dirname(current.directory[h])
                                                         : g_strdup(current.directory[h]);
    }
    limits_clear(&build->limits);
    limits_read(&build->limits, build->pid, &current, &build->mount);
}

bool placement_complete(Placement *placement, GError **error)
{
    const Site *site = &placement->site;
    if (!rehearsal_check(&site->rehearsal, &placement->build.limits, error))
        return false;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        if (!placement->entered[h])
            occupy(placement, h, placement->groups[h], &(GError *){nullptr});
    }
    if (placement->groups[HIERARCHY_UNIFIED] == nullptr &&
        site->caller.directory[HIERARCHY_UNIFIED] != nullptr)
        occupy_scope_or_sibling(placement);
    if (!check_rehearsed_limits(placement, error) || !set_affinity(placement, error))
        return false;
    describe(placement);
    return true;
}

const Build *placement_build(const Placement *placement)
{
    return &placement->build;
}

const char *placement_version(const Placement *placement)
{
    for (Hierarchy h = HIERARCHY_UNIFIED + 1; h < HIERARCHY_COUNT; h++) {
        if (placement->groups[h] != nullptr)
            return "v1";
    }
    return placement->groups[HIERARCHY_UNIFIED] != nullptr ? "v2" : nullptr;
}

const char *placement_obstacle(const Placement *placement)
{
    if (placement_version(placement) != nullptr)
        return nullptr;
    return placement->obstacles[HIERARCHY_MEMORY] ?: placement->obstacles[HIERARCHY_UNIFIED];
}

/* A daemon that outlives a rehearsal gets its CPUs back, unless it has chosen its own. */
static void release_affinity(const Placement *placement, const char *directory, const char *list)
{
    const cpu_set_t *allowed = &placement->caller_affinity;
    cpu_set_t rehearsed = rehearsal_affinity(&placement->site.rehearsal, allowed);
    g_auto(GStrv) threads = cgroups_lines(directory, list);
    for (char **thread = threads; *thread != nullptr; thread++) {
        pid_t id = kernel_number(*thread);
        cpu_set_t actual;
        if (sched_getaffinity(id, sizeof actual, &actual) == 0 && CPU_EQUAL(&actual, &rehearsed))
            sched_setaffinity(id, sizeof *allowed, allowed);
    }
}

void placement_free(Placement *placement)
{
    if (placement == nullptr)
        return;
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        if (placement->groups[h] != nullptr && placement->site.rehearsal.cpus > 0)
            release_affinity(placement, group_directory(placement->groups[h]),
                             h == HIERARCHY_UNIFIED ? "cgroup.threads" : "tasks");
        group_free(placement->groups[h]);
        g_free(placement->obstacles[h]);
    }
    scope_free(placement->scope);
    cgroups_clear(&placement->site.caller);
    cgroups_clear(&placement->build.own);
    cgroups_clear(&placement->build.enclosing);
    cgroups_clear(&placement->build.mount);
    limits_clear(&placement->build.limits);
    g_free(placement);
}
