#include "report/format/comparison_words.h"

#include <math.h>

/* For a side that it made slower, and for one that it made faster. */
static const struct {
    const char *label;
    const char *slower;
    const char *faster;
} CAUSE_WORDS[CAUSE_COUNT] = {
    [CAUSE_WORK] = {"work", "it did more work", "it did less work"},
    [CAUSE_CPU_SPEED] = {"cpu speed", "its cores are slower", "its cores are faster"},
    [CAUSE_CPUS] = {"cores", "it had fewer cores", "it had more cores"},
    [CAUSE_JOBS] = {"jobs", "it ran fewer jobs at once", "it ran more jobs at once"},
    [CAUSE_MEMORY] = {"memory", "it was short of memory", "it was less short of memory"},
    [CAUSE_DISK] = {"disk", "it waited longer for the disk", "it waited less for the disk"},
    [CAUSE_CONTENTION] = {"contention", "other programs took its cores",
                          "other programs took less of its cores"},
    [CAUSE_WAITING] = {"waiting", "it spent longer asleep", "it spent less time asleep"},
    [CAUSE_NOISE] = {"noise", "within noise", "within noise"},
};

Shown show_side_cost(const Side *side)
{
    Shown shown = {"-"};
    double cost = side_cost_per_build(side);
    /* Three significant digits, with no exponent: a build often costs a fraction of a cent. */
    if (isfinite(cost))
        g_snprintf(shown.text, sizeof shown.text, "%.*f",
                   cost > 0 ? (int)CLAMP(2 - floor(log10(cost)), 2, 9) : 2, cost);
    return shown;
}

const char *cause_label(Cause cause)
{
    return CAUSE_WORDS[cause].label;
}

const char *cause_clause(const Comparison *comparison)
{
    return comparison->wall_ratio > 1 ? CAUSE_WORDS[comparison->cause].slower
                                      : CAUSE_WORDS[comparison->cause].faster;
}
