#include "wrapper/rehearsal.h"

#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/limits.h"
#include "recording/model/usage.h"

/* The kernel's default period, and its smallest quota of 1 ms in each. */
#define PERIOD_US 100000
constexpr double MIN_CPUS = 0.01;
/* With less, the command is killed while it loads: the user has probably left out the unit. */
constexpr int MIN_MEMORY_BYTES = 4 << 20;

static char *size_text(int64_t bytes)
{
    g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    /* GLib puts a no-break space before the unit. */
    return g_str_to_ascii(text, "C");
}

bool rehearsal_check(const Rehearsal *rehearsal, const Limits *allowed, GError **error)
{
    double cpus =
        limits_tighter(CPU_COUNT(&allowed->affinity) * 1000, allowed->quota_millicpus) / 1000.0;
    if (rehearsal->cpus > cpus)
        return fail(error, "--cpus %g is more than the %g that this build may use", rehearsal->cpus,
                    cpus);
    if (rehearsal->cpus != 0 && !(rehearsal->cpus >= MIN_CPUS))
        return fail(error, "--cpus must be at least %g", MIN_CPUS);
    if (rehearsal->memory_bytes == 0)
        return true;

    int64_t memory_bytes = limits_tighter((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                          allowed->memory_bytes);
    g_autofree char *asked = size_text(rehearsal->memory_bytes);
    g_autofree char *available = size_text(memory_bytes);
    if (rehearsal->memory_bytes > memory_bytes)
        return fail(error, "--memory %s is more than the %s that this build may use", asked,
                    available);
    return rehearsal->memory_bytes >= MIN_MEMORY_BYTES ||
           fail(error, "--memory %s is too little to start a program; write a size like 512M",
                asked);
}

bool rehearsal_needs_quota(const Rehearsal *rehearsal)
{
    return rehearsal->cpus != floor(rehearsal->cpus);
}

cpu_set_t rehearsal_affinity(const Rehearsal *rehearsal, const cpu_set_t *allowed)
{
    cpu_set_t chosen = *allowed;
    int excess = rehearsal->cpus > 0 ? CPU_COUNT(allowed) - (int)ceil(rehearsal->cpus) : 0;
    for (int cpu = CPU_SETSIZE - 1; excess > 0; cpu--) {
        excess -= CPU_ISSET(cpu, &chosen);
        CPU_CLR(cpu, &chosen);
    }
    return chosen;
}

bool rehearsal_limit_cpu(const Rehearsal *rehearsal, Group *group, Hierarchy hierarchy,
                         GError **error)
{
    bool unified = hierarchy == HIERARCHY_UNIFIED;
    g_autofree char *quota = g_strdup_printf("%ld%s", lround(rehearsal->cpus * PERIOD_US),
                                             unified ? " " G_STRINGIFY(PERIOD_US) : "");
    return group_set(group, unified ? "cpu.max" : "cpu.cfs_quota_us", quota, error);
}

bool rehearsal_limit_memory(const Rehearsal *rehearsal, Group *group, Hierarchy hierarchy,
                            GError **error)
{
    g_autofree char *bytes = g_strdup_printf("%" G_GINT64_FORMAT, rehearsal->memory_bytes);
    return group_set(group, hierarchy == HIERARCHY_UNIFIED ? "memory.max" : "memory.limit_in_bytes",
                     bytes, error);
}
