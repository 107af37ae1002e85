/* What filled memory, what the OOM killer took, and a -j that was more than the machine holds. */
#include <math.h>

#include "base/share.h"
#include "report/analysis/findings/finding.h"

/* A peak this near the limit leaves no room for one more job, or for any cache. */
constexpr double TIGHT_MEMORY_SHARE = 0.9;
/* So much in a tmpfs can decide whether a build fits a small container, and no process shows it. */
constexpr int64_t NOTABLE_TMPFS_BYTES = INT64_C(128) << 20;
/* A few jobs to a core hide the gaps between them. Beyond this they only use up memory. */
constexpr double MOST_JOBS_PER_CORE = 4.0;

/* UNKNOWN where paging cost little. */
static int64_t paging_ns(const Profile *profile)
{
    int64_t lost_ns = profile->verdicts->timeline.lost.memory_ns;
    return is_notable(profile, lost_ns) ? lost_ns : UNKNOWN;
}

static Finding find_oom_kills(const Profile *profile)
{
    const Verdicts *verdicts = profile->verdicts;
    int64_t wasted_ns = UNKNOWN;
    for (size_t i = 0; i < verdicts->victims->len; i++) {
        const Contributor *victim = contributor_at(verdicts->victims, i);
        wasted_ns = MAX(wasted_ns, victim->process->end_ns - victim_start_ns(victim));
    }
    return (Finding){
        .id = "oom_kill",
        .applies = verdicts->oom == OOM_AT_LIMIT ? verdicts->victims->len > 0
                                                 : ran_out_of_memory(verdicts),
        .urgency = 2,
        .gain_ns = wasted_ns,
        .figures = {{"limit_bytes", verdicts->memory.limit_bytes}},
        .contributors = g_array_ref(verdicts->victims),
        .amount_name = "memory_bytes",
    };
}

static Finding find_memory_peak(const Profile *profile)
{
    const MemoryUse *memory = &profile->verdicts->memory;
    int64_t peak_bytes = profile->stages->peak_memory_bytes;
    bool killed = ran_out_of_memory(profile->verdicts);
    bool tight = share_of(peak_bytes, profile->recording->host.memory_bytes) >= TIGHT_MEMORY_SHARE;
    bool hidden = memory->mostly_tmpfs && memory->tmpfs_bytes >= NOTABLE_TMPFS_BYTES;
    return (Finding){
        .id = "memory_peak",
        .applies = peak_bytes > 0 && (paging_ns(profile) != UNKNOWN || killed || tight || hidden),
        .urgency = killed,
        .gain_ns = paging_ns(profile),
        .figures = {{"peak_bytes", peak_bytes},
                    {"limit_bytes", memory->limit_bytes},
                    {"at_ns", profile->stages->peak_memory_time_ns},
                    {"tmpfs_bytes", memory->tmpfs_bytes}},
        .contributors = g_array_ref(memory->holders),
        .amount_name = "memory_bytes",
    };
}

/* That of the first victim, since the main pool may be a retry's. Null where there is none. */
static const Pool *crowded_pool(const Profile *profile)
{
    const Graph *graph = profile->graph;
    int32_t pool = NONE;
    if (profile->verdicts->victims->len > 0) {
        const Invocation *victim = contributor_at(profile->verdicts->victims, 0)->invocation;
        pool = graph->jobs[graph->job_of_invocation[victim - profile->invocations->items]].pool;
    }
    if (pool == NONE || graph->pools[pool].peak_jobs <= 1)
        pool = graph->main_pool;
    return pool != NONE ? &graph->pools[pool] : nullptr;
}

static Finding find_too_many_slots(const Profile *profile)
{
    const Pool *pool = crowded_pool(profile);
    int32_t peak_jobs = pool != nullptr ? MIN(pool->peak_jobs, pool->slots) : 1;
    const MemoryUse *memory = &profile->verdicts->memory;
    bool paged = paging_ns(profile) != UNKNOWN && !memory->short_of_cache;
    bool did_not_fit = (paged || ran_out_of_memory(profile->verdicts)) && !memory->mostly_tmpfs;

    const Usage *total = &profile->stages->total;
    int64_t wall_ns = profile->recording->run.wall_ns;
    double cpus = host_cpus(&profile->recording->host);
    double runnable = share_of(MAX(total->cpu_wait_ns, 0) + MAX(total->cpu_ns, 0), wall_ns);
    bool queued = fmin(runnable, peak_jobs) > ceil(cpus) * MOST_JOBS_PER_CORE;
    return (Finding){
        .id = "jobs_too_high",
        .applies = !has_held_jobs(profile) &&
                   (did_not_fit ? peak_jobs > 1 : queued && is_notable(profile, wall_ns)),
        .gain_ns = did_not_fit ? paging_ns(profile) : UNKNOWN,
        .figures = {{"peak_jobs", peak_jobs},
                    {"limit_bytes", memory->limit_bytes},
                    {"cores", cpus},
                    {"advised_jobs", did_not_fit ? UNKNOWN : ceil(cpus) + 1}},
        .pool = pool,
    };
}

Finder *const MEMORY_FINDERS[] = {find_oom_kills, find_memory_peak, find_too_many_slots, nullptr};
