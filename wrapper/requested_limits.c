#include "wrapper/requested_limits.h"

#include <math.h>
#include <unistd.h>

#include "base/error.h"

/* The kernel's smallest quota: 1 ms in each period of 100 ms. */
constexpr double MIN_CPUS = 0.01;
/* With less, the command is killed while it loads: the user has probably left out the unit. */
constexpr int MIN_MEMORY_BYTES = 4 << 20;

static char *size_text(int64_t bytes)
{
    g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    /* GLib puts a no-break space before the unit. */
    return g_str_to_ascii(text, "C");
}

bool requested_limits_check(const RequestedLimits *requested, const Limits *allowed, GError **error)
{
    double cpus =
        limits_tighter(CPU_COUNT(&allowed->affinity) * 1000, allowed->quota_millicpus) / 1000.0;
    if (requested->cpus > cpus)
        return fail(error, "--cpus %g is more than the %g that this build may use", requested->cpus,
                    cpus);
    if (requested->cpus != 0 && !(requested->cpus >= MIN_CPUS))
        return fail(error, "--cpus must be at least %g", MIN_CPUS);
    if (requested->memory_bytes == 0)
        return true;

    int64_t memory_bytes = limits_tighter((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                          allowed->memory_bytes);
    g_autofree char *asked = size_text(requested->memory_bytes);
    g_autofree char *available = size_text(memory_bytes);
    if (requested->memory_bytes > memory_bytes)
        return fail(error, "--memory %s is more than the %s that this build may use", asked,
                    available);
    return requested->memory_bytes >= MIN_MEMORY_BYTES ||
           fail(error, "--memory %s is too little to start a program; write a size like 512M",
                asked);
}

cpu_set_t requested_affinity(const RequestedLimits *requested, const cpu_set_t *allowed)
{
    cpu_set_t chosen = *allowed;
    int excess = requested->cpus > 0 ? CPU_COUNT(allowed) - (int)ceil(requested->cpus) : 0;
    for (int cpu = CPU_SETSIZE - 1; excess > 0; cpu--) {
        excess -= CPU_ISSET(cpu, &chosen);
        CPU_CLR(cpu, &chosen);
    }
    return chosen;
}

/* Whether `hierarchy` holds the controller that v1 would mount as `v1`. */
static bool governs(const Cgroup *cgroups, Hierarchy hierarchy, Hierarchy v1)
{
    return cgroups[hierarchy].mount == cgroups_governing(cgroups, v1).mount;
}

bool requested_quota_in(const RequestedLimits *requested, const Cgroup *cgroups, Hierarchy h)
{
    return requested->cpus != floor(requested->cpus) && governs(cgroups, h, HIERARCHY_CPU);
}

bool requested_memory_in(const RequestedLimits *requested, const Cgroup *cgroups, Hierarchy h)
{
    return requested->memory_bytes > 0 && governs(cgroups, h, HIERARCHY_MEMORY);
}
