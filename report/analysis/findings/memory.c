/* What filled memory, what the OOM killer took, and a -j that was more than the machine holds. */
#include <math.h>

#include "recording/clock.h"
#include "report/analysis/findings/finder.h"
#include "report/analysis/labels.h"
#include "report/analysis/verdict/oom.h"

enum { MOST_NAMED = 3 };

/* A peak this near the limit leaves no room for one more job, or for any cache. */
#define TIGHT_SHARE 0.9
/* A few jobs to a core hide the gaps between them. Beyond this they only use up memory. */
#define MOST_JOBS_PER_CORE 4.0

static char *name_holders(const GArray *holders)
{
    GString *text = g_string_new(NULL);
    size_t named = MIN(holders->len, MOST_NAMED), count = named + (holders->len > named);
    int64_t rest_bytes = 0;
    for (size_t i = 0; i < holders->len; i++) {
        const Holder *holder = &g_array_index(holders, Holder, i);
        g_autofree char *label = i < named ? invocation_label(holder->invocation) : NULL;
        if (label != NULL)
            append_listed(text, i, count, "%s (%s)", label, show_bytes(holder->bytes).text);
        else
            rest_bytes = MIN(rest_bytes + holder->bytes, INT64_MAX / 2);
    }
    if (count > named)
        append_listed(text, named, count, "%zu more (%s)", holders->len - named,
                      show_bytes(rest_bytes).text);
    return g_string_free(text, false);
}

static void report_peak(Profile *profile, int64_t gain_ns)
{
    g_autoptr(GArray) holders = memory_holders_at(profile, profile->peak_memory_time_ns);
    g_autofree char *names = name_holders(holders);
    g_autofree char *cost =
        gain_ns == UNKNOWN ? NULL
                           : g_strdup_printf(" %s cost %s.",
                                             is_short_of_cache(profile)
                                                 ? "Re-reading files that did not fit in the cache"
                                                 : "Paging",
                                             show_duration(gain_ns).text);
    /* A mapped file counts against the limit of whoever read it first. */
    int64_t limit_bytes = profile->recording->host.memory_bytes;
    bool above = profile->peak_memory_bytes > limit_bytes;
    finding_add(
        profile, "memory_peak", gain_ns, "Memory peaked at %s %s %s%s, %s into the build%s%s.%s",
        show_bytes(profile->peak_memory_bytes).text,
        above ? "(counting shared files held outside its" : "of", show_bytes(limit_bytes).text,
        above ? " limit)" : "", show_duration(profile->peak_memory_time_ns).text,
        holders->len > 0 ? ", with " : "", names, cost ?: "");
}

static void find_oom_kills(Profile *profile, const GArray *victims)
{
    const Recording *recording = profile->recording;
    g_autoptr(GString) names = g_string_new(NULL);
    size_t named = MIN(victims->len, MOST_NAMED), count = named + (victims->len > named);
    int64_t wasted_ns = 0;
    for (size_t i = 0; i < victims->len; i++) {
        const Process *victim = &recording->processes[g_array_index(victims, int64_t, i)];
        wasted_ns = MAX(wasted_ns, victim->end_ns - victim->start_ns);
        if (i >= named)
            continue;
        g_autofree char *label =
            invocation_label(&profile->invocations[profile->invocation_of_process[victim->id]]);
        append_listed(names, i, count, "%s (%s, at %s)", label,
                      show_bytes(victim->usage.peak_rss_bytes).text,
                      show_duration(victim->end_ns).text);
    }
    if (count > named)
        append_listed(names, named, count, "%zu more", victims->len - named);
    if (victims->len == 0)
        g_string_append(names, "a process that the capture missed");
    g_autofree char *limit = describe_memory_limit(profile);
    finding_add(profile, FINDING_OOM_KILL, victims->len > 0 ? wasted_ns : UNKNOWN,
                "The OOM killer took %s: the build did not fit in %s.", names->str, limit);
}

/* That of the first victim, since the main pool may be a retry's. NULL where there is none. */
static const Pool *crowded_pool(const Profile *profile, const GArray *victims)
{
    const JobGraph *graph = profile->jobs;
    int32_t pool = NONE;
    if (victims->len > 0) {
        int32_t invocation = profile->invocation_of_process[g_array_index(victims, int64_t, 0)];
        pool = graph->jobs[graph->job_of_invocation[invocation]].pool;
    }
    if (pool == NONE || graph->pools[pool].peak_jobs <= 1)
        pool = graph->main_pool;
    return pool != NONE ? &graph->pools[pool] : NULL;
}

static void find_too_many_jobs(Profile *profile, const Pool *pool, bool short_of_memory,
                               int64_t gain_ns)
{
    const Recording *recording = profile->recording;
    g_autofree char *limit = describe_memory_limit(profile);
    const char *tool = profile->invocations[pool->invocation].tool;
    double cores = ceil(host_cpus(&recording->host));
    double runnable = share_of(MAX(profile->total.cpu_wait_ns, 0) + MAX(profile->total.cpu_ns, 0),
                               recording->run.wall_ns);
    if (short_of_memory && pool->peak_jobs > 1)
        finding_add(profile, "jobs_too_high", gain_ns,
                    "%s ran %d jobs at once, which did not fit in %s. A lower -j needs less.", tool,
                    pool->peak_jobs, limit);
    else if (fmin(runnable, pool->peak_jobs) > cores * MOST_JOBS_PER_CORE &&
             is_worth_finding(profile, recording->run.wall_ns))
        finding_add(profile, "jobs_too_high", UNKNOWN,
                    "%s ran %d jobs at once on %s, so each mostly queued. -j%.0f is as fast, and "
                    "needs less memory.",
                    tool, pool->peak_jobs, show_cores(host_cpus(&recording->host)).text, cores + 1);
}

void find_memory_trouble(Profile *profile)
{
    int64_t lost_ns = profile->timeline.lost.memory_ns;
    bool paged = is_worth_finding(profile, lost_ns);
    bool killed = ran_out_of_memory(profile);
    g_autoptr(GArray) victims = oom_victims(profile->recording, &profile->timeline);
    bool tight =
        share_of(profile->peak_memory_bytes, profile->recording->host.memory_bytes) >= TIGHT_SHARE;
    if (victims->len > 0 || (killed && profile->timeline.oom != OOM_AT_LIMIT))
        find_oom_kills(profile, victims);
    if ((paged || killed || tight) && profile->peak_memory_bytes > 0)
        report_peak(profile, paged ? lost_ns : UNKNOWN);
    const Pool *pool = crowded_pool(profile, victims);
    if (pool != NULL)
        find_too_many_jobs(profile, pool, (paged && !is_short_of_cache(profile)) || killed,
                           paged ? lost_ns : UNKNOWN);
}
