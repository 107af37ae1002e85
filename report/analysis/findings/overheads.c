/* Time that built nothing: configuring, and starting processes. */
#include "base/clock.h"
#include "report/analysis/findings/finder.h"

/* A program that needs less CPU than this does little more than start and end. */
constexpr int64_t BRIEF_CPU_NS = 5 * NS_PER_MS;
/* Fewer are not worth rewriting a recipe for. */
enum { FEWEST_BRIEF = 200 };
/* Where the command does nothing but configure, that is no news. */
constexpr double WHOLE_SHARE = 0.98;

static void find_configure(Profile *profile)
{
    int64_t cost_ns = 0, count = 0, cpu_ns = 0;
    for (const Stage *stage = profile->stages->items;
         stage < profile->stages->items + profile->stages->count; stage++) {
        if (stage->phase != PHASE_CONFIGURE)
            continue;
        cost_ns += stage->weighted_ns;
        cpu_ns += MAX(stage->usage.cpu_ns, 0);
        count += stage->invocation_count;
    }
    double share = share_of(cost_ns, profile->recording->run.wall_ns);
    if (is_worth_finding(profile, cost_ns) && share < WHOLE_SHARE)
        finding_add(profile, "configure", cost_ns,
                    "Configuring took %s (%s of the build) in %s invocations, on %.1f cores. Keep "
                    "the build directory, or cache its results.",
                    show_duration(cost_ns).text, show_percent(share).text, show_exact(count).text,
                    share_of(cpu_ns, cost_ns));
}

static bool is_brief(const Invocation *invocation)
{
    return invocation->usage.cpu_ns != UNKNOWN && invocation->usage.cpu_ns < BRIEF_CPU_NS &&
           !invocation->configures;
}

static void find_start_up(Profile *profile)
{
    g_autoptr(GHashTable) runs_by_tool = g_hash_table_new(g_str_hash, g_str_equal);
    const char *commonest = nullptr;
    int64_t cost_ns = 0, count = 0;
    gsize most_runs = 0;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (!is_brief(invocation))
            continue;
        count++;
        /* What it weighs beyond its CPU time, it spent asleep. */
        cost_ns += MIN(invocation->weighted_ns, invocation->usage.cpu_ns);
        gsize runs = GPOINTER_TO_SIZE(g_hash_table_lookup(runs_by_tool, invocation->tool)) + 1;
        g_hash_table_insert(runs_by_tool, (char *)invocation->tool, GSIZE_TO_POINTER(runs));
        if (runs > most_runs) {
            most_runs = runs;
            commonest = invocation->tool;
        }
    }
    if (count >= FEWEST_BRIEF && is_worth_finding(profile, cost_ns))
        finding_add(profile, "process_startup", cost_ns,
                    "Starting %s brief programs took %s; %s of them were %s. Fewer, larger steps "
                    "would save most of that.",
                    show_exact(count).text, show_duration(cost_ns).text,
                    show_exact((int64_t)most_runs).text, commonest);
}

void find_overheads(Profile *profile)
{
    find_configure(profile);
    find_start_up(profile);
}
