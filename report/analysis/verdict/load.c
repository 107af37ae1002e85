/* Reads the kernel's counters. Each has a trap, and many count for more than the build. */
#include "report/analysis/verdict/load.h"

#include <math.h>

/* A cgroup this close to its limit is reclaiming, whichever of its limits it hit. */
constexpr double FULL_SHARE = 0.95;
/* New pages are evicted from the inactive list, which is at least about this much of the cache. */
constexpr double TURNOVER_SHARE = 0.25;
/* A cgroup that is left its pages holds all that it read, but for the files that it deleted. */
constexpr int MOST_READ_PER_CACHED = 2;
/* Memory pressure was 0.3 to 0.65 of I/O pressure in builds that paged, and 0 with a cold cache. */
constexpr double MEMORY_STALL_SHARE = 0.1;
/* Loading a toolchain from a cold disk takes up to about this many. */
constexpr int COLD_START_MAJOR_FAULTS = 500;
/* A tracer wakes several times for each process, and not at all for a build that sleeps. */
constexpr int MOST_TRACER_WAITS = 4;
/* Keeps the ratios of a stretch that is all steal finite. */
constexpr double MOST_STOLEN_SHARE = 0.9;
/* A healthy process has hundreds of minor faults to each major one, and a compiler spends up to a
 * fifth of its time in the kernel. */
constexpr int MINOR_FAULTS_PER_MAJOR = 10;
constexpr double HEALTHY_SYSTEM_SHARE = 0.2;

typedef struct {
    const Host *host;
    const Sample *before;
    const Sample *after;
    double duration_ns;
} Stretch;

#define GROWTH(stretch, counter) \
    fmax((double)counter_growth((stretch)->before->counter, (stretch)->after->counter), 0)
#define RATE(stretch, counter) (GROWTH(stretch, counter) / (stretch)->duration_ns)
#define LEVEL(stretch, level) \
    ((double)(MAX((stretch)->before->level, 0) + MAX((stretch)->after->level, 0)) / 2)

static double fraction(double part, double whole)
{
    return part > 0 ? part / fmax(part, whole) : 0;
}

static double queued_cores(const Stretch *s, double used)
{
    double queued = RATE(s, cpu_wait_ns);
    if (s->after->cpu_wait_ns == UNKNOWN)
        queued = fmax(LEVEL(s, running_threads) - used, 0);
    if (is_counted_for_build(s->host->pressure_scope)) {
        /* The count of the processes misses brief ones under sampling, and this one saturates. */
        double some = fmin(RATE(s, cpu_some_ns), 1);
        queued = fmax(queued, some * fmax(used, some));
    }
    /* A traced process is stopped, not queued, while its tracer waits for a core. */
    queued += fmin(RATE(s, recorder_wait_ns), queued * MOST_TRACER_WAITS);
    /* A neighbour can exhaust a shared quota while the build sleeps. */
    double most_throttled = used * (double)s->host->allowed_cpus / host_cpus(s->host);
    return fmax(queued, fmin(RATE(s, throttled_ns), most_throttled));
}

/* A task's CPU time includes steal unless the kernel has CONFIG_PARAVIRT_TIME_ACCOUNTING. Either
 * way, the build lost the same share of its time on a core as the host did, and cannot have been on
 * cores for longer than they were busy or stolen. The host's busy time never includes steal. */
static void separate_steal(const Stretch *s, Load *load)
{
    double steal = RATE(s, cores_steal_ns), taken = RATE(s, cores_busy_ns) + steal;
    if (steal <= 0 || load->used <= 0)
        return;
    double kept = fmax(1 - steal / taken, 1 - MOST_STOLEN_SHARE);
    double on_cores = fmax(fmin(load->used / kept, taken), load->used);
    load->stolen = fmin(on_cores * (1 - kept), steal);
    load->steal_in_cpu = fmax(1 - (on_cores - load->stolen) / load->used, 0);
    load->used *= 1 - load->steal_in_cpu;
}

static double others_cores(const Stretch *s, double used, double steal_in_cpu)
{
    double beyond_quota = fmax((double)s->host->allowed_cpus - host_cpus(s->host), 0);
    double on_cores = RATE(s, cores_busy_ns) - used * (1 - steal_in_cpu) - beyond_quota;
    double in_quota = RATE(s, quota_cpu_ns) - used;
    return fmax(fmax(on_cores, in_quota), 0);
}

/* Pressure is averaged over the cores that were not idle, so it misses most of the stalls of a job
 * that moves between cores. iowait has them all, but also everybody else's. */
static double stalled_cores(const Stretch *s)
{
    double iowait = RATE(s, cores_iowait_ns), some = fmin(RATE(s, io_some_ns), 1);
    double blocked = LEVEL(s, blocked_threads);
    double most =
        s->after->io_some_ns != UNKNOWN ? some * (double)MAX(s->host->online_cpus, 1) : INFINITY;
    if (is_counted_for_build(s->host->pressure_scope))
        return fmax(some, fmin(fmax(iowait, blocked), most));
    double own_bytes = GROWTH(s, read_bytes) + GROWTH(s, write_bytes);
    double all_bytes = GROWTH(s, disk_read_bytes) + GROWTH(s, disk_write_bytes);
    double own_iowait = iowait * (blocked > 0 ? 1 : fraction(own_bytes, all_bytes));
    /* A busy core shows no iowait. Locks block too, so being blocked counts only beside I/O. */
    return fmin(fmax(own_iowait, own_bytes + all_bytes + iowait > 0 ? blocked : 0), most);
}

bool has_turned_cache_over(const Sample *sample)
{
    int64_t read_bytes = MAX(sample->disk_read_bytes, sample->read_bytes);
    int64_t write_bytes = MAX(sample->disk_write_bytes, sample->write_bytes);
    return (double)(read_bytes + write_bytes) >
           (double)sample->available_memory_bytes * TURNOVER_SHARE;
}

/* The signs of a limit that is out of sight: the build's cgroup could not keep what it read, or the
 * kernel counted much of the stall as one for memory, which it does not for a cold cache. */
static bool loses_own_pages(const Host *host, const Sample *sample)
{
    if (sample->cache_bytes > 0 &&
        MIN(sample->read_bytes, bytes_of_pages(host, sample->refaults)) / MOST_READ_PER_CACHED >
            sample->cache_bytes)
        return true;
    return sample->memory_some_ns > 0 &&
           (double)sample->memory_some_ns > (double)sample->io_some_ns * MEMORY_STALL_SHARE &&
           (is_counted_for_build(host->pressure_scope) ||
            sample->major_faults > COLD_START_MAJOR_FAULTS);
}

/* Refaults alone are no shortage: their pages may have been evicted before the build began. */
static bool has_reclaimed(const Host *host, const Sample *sample)
{
    if (sample->memory_limit_hits > 0 ||
        (host->memory_bytes > 0 &&
         (double)sample->limited_memory_bytes > (double)host->memory_bytes * FULL_SHARE))
        return true;
    /* Then it was for a limit that we cannot see. */
    if (sample->host_reclaimed_pages <= 0)
        return sample->reclaimed_pages > 0;
    /* A host that has been up for long reclaims for every read, and the newest kernels count the
     * reclaim for any cgroup's limit here too. */
    return sample->swapped_out_pages > 0 || has_turned_cache_over(sample) ||
           loses_own_pages(host, sample);
}

/* Nor is reclaim alone: a full cache drops pages that nobody will want again. */
static bool is_paging(const Stretch *s)
{
    return GROWTH(s, refaults) + GROWTH(s, swapped_in_pages) + GROWTH(s, swapped_out_pages) > 0;
}

/* Refaulted and swapped pages go through the disk, so that I/O is memory's fault. */
static double paging_share(const Stretch *s)
{
    double page_bytes = (double)bytes_of_pages(s->host, 1);
    double swapped_out = GROWTH(s, swapped_out_pages) * page_bytes;
    double paged = fmax(GROWTH(s, refaults), GROWTH(s, swapped_in_pages)) * page_bytes;
    double read = GROWTH(s, read_bytes);
    if (g_strcmp0(s->host->paging_scope, COUNTED_FOR_HOST) == 0)
        read = fmax(read, GROWTH(s, disk_read_bytes));
    double all = read + GROWTH(s, write_bytes) + swapped_out;
    double share = fraction(fmin(paged, read > 0 ? read : paged) + swapped_out, all);
    /* The kernel forgets evictions when it is very short, and then undercounts the refaults. */
    if (is_counted_for_build(s->host->pressure_scope))
        share = fmax(share, fraction(GROWTH(s, memory_some_ns), GROWTH(s, io_some_ns)));
    return share;
}

Load load_between(const Host *host, const Sample *before, const Sample *after)
{
    Stretch s = {host, before, after, (double)MAX(after->time_ns - before->time_ns, 1)};
    int64_t build_ns = MAX(counter_growth(sample_cpu_ns(before), sample_cpu_ns(after)), 0);
    double build = (double)build_ns / s.duration_ns;
    Load load = {host_cpus(host), .used = build, .recorder = RATE(&s, recorder_cpu_ns),
                 .capacity = capacity_of_host(host)};
    load.queued = queued_cores(&s, load.used);
    load.stalled = stalled_cores(&s);
    separate_steal(&s, &load);
    load.others = others_cores(&s, build + load.recorder, load.steal_in_cpu);
    if (has_reclaimed(host, after) && is_paging(&s)) {
        load.paging_share = paging_share(&s);
        /* Where others share the count, the build must be seen to fault as well. */
        if (is_counted_for_build(host->pressure_scope) || GROWTH(&s, major_faults) > 0)
            load.reclaiming_share = fmin(RATE(&s, memory_some_ns), 1);
    }
    return load;
}

double thrashing_ns(const Usage *usage)
{
    if (usage->major_faults <= MAX(usage->minor_faults, 0) / MINOR_FAULTS_PER_MAJOR)
        return 0;
    double healthy_ns = (double)usage->cpu_ns * HEALTHY_SYSTEM_SHARE;
    return fmax((double)usage->system_ns - healthy_ns, 0) / (1 - HEALTHY_SYSTEM_SHARE);
}
