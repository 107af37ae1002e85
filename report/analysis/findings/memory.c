/* What filled memory, what the OOM killer took, and a -j that was more than the machine holds. */
#include <math.h>

#include "base/clock.h"
#include "report/analysis/findings/finder.h"
#include "report/analysis/labels.h"
#include "report/analysis/verdict/holders.h"
#include "report/analysis/verdict/oom.h"
#include "report/analysis/verdict/victims.h"

enum { MOST_NAMED = 3 };

/* A peak this near the limit leaves no room for one more job, or for any cache. */
constexpr double TIGHT_SHARE = 0.9;
/* So much in a tmpfs can decide whether a build fits a small container, and no process shows it. */
constexpr int64_t NOTABLE_TMPFS_BYTES = INT64_C(128) << 20;
/* A few jobs to a core hide the gaps between them. Beyond this they only use up memory. */
constexpr double MOST_JOBS_PER_CORE = 4.0;

static char *name_holders(const Profile *profile)
{
    g_autoptr(GArray) holders = peak_holders(profile);
    int64_t tmpfs_bytes = peak_tmpfs_bytes(profile), rest_bytes = 0;
    size_t named = MIN(holders->len, MOST_NAMED), first = tmpfs_bytes > 0;
    size_t count = first + named + (holders->len > named);
    GString *text = g_string_new(count > 0 ? ", with " : nullptr);
    g_autofree char *files = first ? name_peak_tmpfs(profile) : nullptr;
    if (files != nullptr)
        append_listed(text, 0, count, "%s (%s)", files, show_bytes(tmpfs_bytes).text);
    for (size_t i = 0; i < holders->len; i++) {
        const Holder *holder = &g_array_index(holders, Holder, i);
        g_autofree char *label = i < named ? invocation_label(holder->invocation) : nullptr;
        if (label != nullptr)
            append_listed(text, first + i, count, "%s (%s)", label, show_bytes(holder->bytes).text);
        else
            rest_bytes = MIN(rest_bytes + holder->bytes, INT64_MAX / 2);
    }
    if (holders->len > named)
        append_listed(text, count - 1, count, "%zu more (%s)", holders->len - named,
                      show_bytes(rest_bytes).text);
    return g_string_free(text, false);
}

static void report_peak(Profile *profile, int64_t gain_ns)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    int64_t limit_bytes = profile->verdicts->timeline.memory_limit_bytes;
    g_string_printf(text, "Memory peaked at %s",
                    show_bytes(profile->stages->peak_memory_bytes).text);
    /* A mapped file counts against the limit of whoever read it first. */
    if (limit_bytes != UNKNOWN)
        g_string_append_printf(text,
                               profile->stages->peak_memory_bytes > limit_bytes
                                   ? " (counting shared files held outside its %s limit)"
                                   : " of %s",
                               show_bytes(limit_bytes).text);
    g_autofree char *holders = name_holders(profile);
    g_string_append_printf(text, ", %s into the build%s.",
                           show_duration(profile->stages->peak_memory_time_ns).text, holders);
    if (is_peak_mostly_tmpfs(profile))
        g_string_append(text,
                        " A tmpfs keeps its files in memory: on a disk they would need none.");
    if (gain_ns != UNKNOWN)
        g_string_append_printf(text, " %s cost %s.",
                               is_short_of_cache(profile)
                                   ? "Re-reading files that did not fit in the cache"
                                   : "Paging",
                               show_duration(gain_ns).text);
    finding_add(profile, FINDING_MEMORY_PEAK, gain_ns, "%s", text->str);
}

static void find_oom_kills(Profile *profile, const GArray *victims)
{
    g_autoptr(GString) names = g_string_new(nullptr);
    size_t named = MIN(victims->len, MOST_NAMED), count = named + (victims->len > named);
    int64_t wasted_ns = 0;
    for (size_t i = 0; i < victims->len; i++) {
        const Process *victim = g_array_index(victims, Victim, i).process;
        wasted_ns = MAX(wasted_ns, victim->end_ns - victim->start_ns);
        if (i >= named)
            continue;
        g_autofree char *label = invocation_label(
            &profile->invocations->items[profile->invocations->of_process[victim->id]]);
        append_listed(names, i, count, "%s (%s, at %s)", label,
                      show_bytes(g_array_index(victims, Victim, i).bytes).text,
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

/* That of the first victim, since the main pool may be a retry's. Null where there is none. */
static const Pool *crowded_pool(const Profile *profile, const GArray *victims)
{
    const Graph *graph = profile->graph;
    int32_t pool = NONE;
    if (victims->len > 0) {
        int32_t invocation =
            profile->invocations->of_process[g_array_index(victims, Victim, 0).process->id];
        pool = graph->jobs[graph->job_of_invocation[invocation]].pool;
    }
    if (pool == NONE || graph->pools[pool].peak_jobs <= 1)
        pool = graph->main_pool;
    return pool != NONE ? &graph->pools[pool] : nullptr;
}

static void find_too_many_jobs(Profile *profile, const Pool *pool, bool short_of_memory,
                               int64_t gain_ns)
{
    const Recording *recording = profile->recording;
    g_autofree char *limit = describe_memory_limit(profile);
    const char *tool = profile->invocations->items[pool->invocation].tool;
    double cores = ceil(host_cpus(&recording->host));
    double runnable =
        share_of(MAX(profile->stages->total.cpu_wait_ns, 0) + MAX(profile->stages->total.cpu_ns, 0),
                 recording->run.wall_ns);
    if (short_of_memory && pool->peak_jobs > 1)
        finding_add(profile, "jobs_too_high", gain_ns,
                    "%s ran %d jobs at once, which %sdid not fit in %s. A lower -j needs less.",
                    tool, pool->peak_jobs,
                    profile->verdicts->timeline.oom == OOM_AT_LIMIT ? "probably " : "", limit);
    else if (fmin(runnable, pool->peak_jobs) > cores * MOST_JOBS_PER_CORE &&
             is_worth_finding(profile, recording->run.wall_ns))
        finding_add(profile, "jobs_too_high", UNKNOWN,
                    "%s ran %d jobs at once on %s, so each mostly queued. -j%.0f is as fast, and "
                    "needs less memory.",
                    tool, pool->peak_jobs, show_cores(host_cpus(&recording->host)).text, cores + 1);
}

void find_memory_trouble(Profile *profile)
{
    int64_t lost_ns = profile->verdicts->timeline.lost.memory_ns;
    bool paged = is_worth_finding(profile, lost_ns);
    bool killed = ran_out_of_memory(profile);
    g_autoptr(GArray) victims = oom_victims(profile->recording, &profile->verdicts->timeline);
    bool tight = share_of(profile->stages->peak_memory_bytes,
                          profile->recording->host.memory_bytes) >= TIGHT_SHARE;
    if (victims->len > 0 || (killed && profile->verdicts->timeline.oom != OOM_AT_LIMIT))
        find_oom_kills(profile, victims);
    bool tmpfs = is_peak_mostly_tmpfs(profile);
    bool unexpected = tmpfs && peak_tmpfs_bytes(profile) >= NOTABLE_TMPFS_BYTES;
    if ((paged || killed || tight || unexpected) && profile->stages->peak_memory_bytes > 0)
        report_peak(profile, paged ? lost_ns : UNKNOWN);
    const Pool *pool = crowded_pool(profile, victims);
    if (pool != nullptr)
        find_too_many_jobs(profile, pool,
                           ((paged && !is_short_of_cache(profile)) || killed) && !tmpfs,
                           paged ? lost_ns : UNKNOWN);
}
