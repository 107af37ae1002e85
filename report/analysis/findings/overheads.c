/* Time that built nothing: configuring, and starting processes. */
#include <math.h>

#include "base/share.h"
#include "report/analysis/findings/finding.h"

/* A program that needs less CPU than this does little more than start and end. */
constexpr int64_t BRIEF_CPU_NS = 5 * NS_PER_MS;
/* Fewer are not worth rewriting a recipe for. */
constexpr int64_t FEWEST_BRIEF_PROGRAMS = 200;
/* Where the command does nothing but configure, that is no news. */
constexpr double ONLY_CONFIGURE_SHARE = 0.98;

static Finding find_configure(const Profile *profile)
{
    int64_t cost_ns = 0, count = 0, cpu_ns = 0;
    for (size_t i = 0; i < profile->stages->count; i++) {
        const Stage *stage = &profile->stages->items[i];
        if (stage->phase != PHASE_CONFIGURE)
            continue;
        cost_ns += stage->weighted_ns;
        cpu_ns += MAX(stage->usage.cpu_ns, 0);
        count += stage->invocation_count;
    }
    double share = share_of(cost_ns, profile->recording->run.wall_ns);
    return (Finding){
        .id = "configure",
        .applies = is_notable(profile, cost_ns) && share < ONLY_CONFIGURE_SHARE,
        .gain_ns = cost_ns,
        .figures = {{"share", share},
                    {"invocation_count", count},
                    {"cores", round(10 * share_of(cpu_ns, cost_ns)) / 10}},
    };
}

static Finding find_process_startup(const Profile *profile)
{
    Tally runs = tally_start();
    int64_t cost_ns = 0, count = 0;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        int64_t cpu_ns = invocation->usage.cpu_ns;
        if (cpu_ns == UNKNOWN || cpu_ns >= BRIEF_CPU_NS || invocation->configures)
            continue;
        /* What it weighs beyond its CPU time, it spent asleep. */
        cost_ns += MIN(invocation->weighted_ns, cpu_ns);
        count++;
        tally_add(&runs, invocation->tool, invocation, 1);
    }
    return (Finding){
        .id = "process_startup",
        .applies = count >= FEWEST_BRIEF_PROGRAMS && is_notable(profile, cost_ns),
        .gain_ns = cost_ns,
        .figures = {{"invocation_count", count}},
        .contributors = tally_finish(&runs),
        .amount_name = "runs",
    };
}

Finder *const OVERHEAD_FINDERS[] = {find_configure, find_process_startup, nullptr};
