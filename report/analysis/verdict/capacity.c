#include "report/analysis/verdict/capacity.h"

/* What a second thread adds to a core that compiles, so each of the two runs at five eighths. */
constexpr double TWIN_SPEED = 0.25;
/* What Intel's efficiency cores do in a cycle, over its performance cores. */
constexpr double ATOM_WORK_PER_CYCLE = 0.8;
/* Their usual frequency over that of the others, for a host that gives none. */
constexpr double SMALL_FREQUENCY_SHARE = 0.75;

static double small_core_speed(const Host *host)
{
    if (host->small_capacity_percent > 0 && host->small_capacity_percent < 100)
        return (double)host->small_capacity_percent / 100;
    double frequency = host->small_frequency_khz > 0 && host->max_frequency_khz > 0
                           ? (double)host->small_frequency_khz / (double)host->max_frequency_khz
                           : SMALL_FREQUENCY_SHARE;
    bool is_atom = g_strcmp0(host->small_core_type, SMALL_CORE_ATOM) == 0;
    return MIN(frequency, 1) * (is_atom ? ATOM_WORK_PER_CYCLE : 1);
}

Capacity capacity_of_host(const Host *host)
{
    double cpus = host_cpus(host);
    if (host->physical_cores <= 0)
        return (Capacity){.large = cpus};
    double cores = MIN((double)host->physical_cores, cpus);
    double large = MIN((double)MAX(host->physical_cores - MAX(host->small_cores, 0), 1), cores);
    return (Capacity){large, cores - large, cpus - cores, small_core_speed(host)};
}

Capacity capacity_resized(Capacity capacity, double cpus)
{
    if (capacity_is_uniform(&capacity))
        return (Capacity){.large = cpus};
    double large = MAX(capacity.large * cpus / capacity_cpus(&capacity), MIN(cpus, 1));
    double scale = (cpus - large) / (capacity.small + capacity.twins);
    return (Capacity){large, capacity.small * scale, capacity.twins * scale, capacity.small_speed};
}

double capacity_work(const Capacity *capacity, double threads)
{
    double beyond_large = threads - capacity->large;
    if (beyond_large <= 0)
        return threads;
    return capacity->large + MIN(beyond_large, capacity->small) * capacity->small_speed +
           CLAMP(beyond_large - capacity->small, 0, capacity->twins) * TWIN_SPEED;
}
