#include "collectors/timed/topology.h"

#include <glib.h>
#include <stdlib.h>

#include "collectors/kernel_text.h"

/* Cores of one design differ in their highest frequency by up to a tenth. */
constexpr double SMALL_CORE_SHARE = 0.85;

typedef struct {
    bool is_atom;
    int64_t capacity; /* or UNKNOWN, like the next */
    int64_t frequency_khz;
} Core;

/* A list such as "0-7,16". */
static bool list_has(const char *list, long cpu)
{
    for (char *end; g_ascii_isdigit(*list); list = end + (*end == ',')) {
        long first = strtol(list, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (cpu >= first && cpu <= last)
            return true;
    }
    return false;
}

/* Those that have an allowed thread. Empty if any thread does not tell its core. */
static GArray *read_cores(const char *devices, const cpu_set_t *allowed)
{
    char atoms[1024];
    kernel_read(devices, "cpu_atom/cpus", atoms, sizeof atoms);
    GArray *cores = g_array_new(false, false, sizeof(Core));
    cpu_set_t seen = {};
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, allowed))
            continue;
        g_autofree char *directory = g_strdup_printf("%s/system/cpu/cpu%d", devices, cpu);
        /* A core is known by its lowest thread, since core_id repeats across packages. */
        int64_t lowest = kernel_read_number(directory, "topology/thread_siblings_list");
        if (lowest == UNKNOWN || lowest > cpu)
            return g_array_set_size(cores, 0);
        if (CPU_ISSET(lowest, &seen))
            continue;
        CPU_SET(lowest, &seen);
        Core core = {list_has(atoms, cpu), kernel_read_number(directory, "cpu_capacity"),
                     kernel_read_number(directory, "cpufreq/cpuinfo_max_freq")};
        g_array_append_val(cores, core);
    }
    return cores;
}

static bool falls_short(int64_t figure, int64_t best)
{
    return figure > 0 && (double)figure < SMALL_CORE_SHARE * (double)best;
}

static int64_t mean_of(double sum, int64_t count)
{
    return sum > 0 ? (int64_t)MIN(sum / (double)count, INT32_MAX) : UNKNOWN;
}

void topology_read(const char *devices, const cpu_set_t *allowed, Host *host)
{
    g_autoptr(GArray) list = read_cores(devices, allowed);
    const Core *cores = (const Core *)list->data;
    if (list->len == 0)
        return;
    Core best = {true, UNKNOWN, UNKNOWN};
    for (guint i = 0; i < list->len; i++)
        best = (Core){best.is_atom && cores[i].is_atom, MAX(best.capacity, cores[i].capacity),
                      MAX(best.frequency_khz, cores[i].frequency_khz)};
    host->physical_cores = list->len;
    host->max_frequency_khz = best.frequency_khz;
    host->small_cores = 0;
    double capacity = 0, frequency_khz = 0;
    for (const Core *core = cores; core < cores + list->len; core++) {
        /* Where its cores have threads, Intel's driver gives all of them the same capacity. */
        if (core->is_atom && !best.is_atom)
            host->small_core_type = SMALL_CORE_ATOM;
        else if (!falls_short(core->capacity, best.capacity) &&
                 !falls_short(core->frequency_khz, best.frequency_khz))
            continue;
        host->small_cores++;
        capacity += core->capacity > 0 ? (double)core->capacity / (double)best.capacity : 0;
        frequency_khz += (double)core->frequency_khz;
    }
    host->small_capacity_percent = mean_of(100 * capacity, host->small_cores);
    host->small_frequency_khz = mean_of(frequency_khz, host->small_cores);
}
