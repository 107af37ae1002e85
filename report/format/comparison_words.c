#include "report/format/comparison_words.h"

#include <math.h>

#include "report/format/phrases.h"

const CauseWords CAUSE_WORDS[CAUSE_COUNT] = {
    [CAUSE_WORK] = {"work", "work", "it did more work", "it did less work", nullptr},
    [CAUSE_CPU_SPEED] = {"cpu_speed", "cpu speed", "its cores are slower", "its cores are faster",
                         nullptr},
    [CAUSE_CPUS] = {"cpus", "cores", "it had fewer cores", "it had more cores", nullptr},
    [CAUSE_JOBS] = {"jobs", "jobs", "it ran fewer jobs at once", "it ran more jobs at once",
                    nullptr},
    [CAUSE_MEMORY] = {"memory", "memory", "it was short of memory", "it was less short of memory",
                      "paged"},
    [CAUSE_DISK] = {"disk", "disk", "it waited longer for the disk", "it waited less for the disk",
                    "stalled on I/O"},
    [CAUSE_CONTENTION] = {"contention", "contention", "other programs took its cores",
                          "other programs took less of its cores", "queued for cores"},
    [CAUSE_WAITING] = {"waiting", "waiting", "it spent longer asleep", "it spent less time asleep",
                       "slept"},
    [CAUSE_NOISE] = {"noise", "noise", "within noise", "within noise", nullptr},
};

Shown show_slots(const RunSet *set)
{
    return set->has_slots ? show_jobs(set->slots) : (Shown){"-"};
}

Shown show_cost(const RunSet *set)
{
    double cost = run_set_cost_per_build(set);
    if (!isfinite(cost))
        return show("-");
    /* Three significant digits, with no exponent: a build often costs a fraction of a cent. */
    return show("%.*f", cost > 0 ? (int)CLAMP(2 - floor(log10(cost)), 2, 9) : 2, cost);
}

const char *unfinished_clause(const RunSet *set)
{
    static const char *const CLAUSES[FLAW_COUNT] = {[FLAW_STILL_RUNNING] = "is still running",
                                                    [FLAW_INCOMPLETE] = "was recorded only in part",
                                                    [FLAW_FAILED] = "failed"};
    return CLAUSES[run_set_unfinished(set)];
}

const char *cause_clause(const Comparison *comparison)
{
    return comparison->wall_ratio > 1 ? CAUSE_WORDS[comparison->cause].slower
                                      : CAUSE_WORDS[comparison->cause].faster;
}
