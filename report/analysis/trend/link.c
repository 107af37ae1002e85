/* Unlike `compare`, a link takes the machine's speed from the controls alone, so that its error is
 * not that of the totals too. And it gives no invocation the benefit of the doubt, which would hide
 * growth that comes a little at a time. */
#include "report/analysis/trend/link.h"

#include "report/analysis/compare/work_diff.h"

/* With less of the work in controls, they do not tell the machine's speed. */
constexpr double SMALLEST_CONTROL_SHARE = 0.2;
/* Even where nothing seems to have changed. */
constexpr double SMALLEST_ERROR = 0.002;

/* The CPU time of some invocations in both runs, on the earlier one's cores. */
typedef struct {
    double earlier_s, later_s;
    double size_s;  /* of the longer of each pair */
    double squares; /* of those sizes */
} Part;

static void part_add(Part *part, const WorkDiff *diff, const Pair *pair)
{
    double earlier_s = item_cpu_s(pair->a);
    double later_s = item_cpu_s(pair->b) / pair_slowdown(&diff->speed, pair);
    part->earlier_s += earlier_s;
    part->later_s += later_s;
    part->size_s += fmax(earlier_s, later_s);
    part->squares += pow(fmax(earlier_s, later_s), 2) / pair_count(pair);
}

/* Of its sum, over that of one invocation. One long one among many short ones is hardly steadier
 * than it is alone. */
static double relative_variance(const Part *part)
{
    return part->size_s > 0 ? part->squares / pow(part->size_s, 2) : 0;
}

static Estimate link_between(const RunSet *earlier, const RunSet *later)
{
    g_auto(WorkDiff) diff = work_diff_between(earlier, later);
    Part controls = {}, changed = {};
    for (guint i = 0; i < diff.pairs->len; i++) {
        const Pair *pair = &g_array_index(diff.pairs, Pair, i);
        part_add(pair->change == CHANGE_NONE ? &controls : &changed, &diff, pair);
    }
    /* Counts of instructions need no controls. */
    bool is_counted = diff.speed.source == SPEED_COUNTED;
    double share = changed.size_s / (changed.size_s + controls.size_s);
    if (!is_counted && !(1 - share >= SMALLEST_CONTROL_SHARE))
        return NO_ESTIMATE;
    double slowdown = is_counted ? 1 : controls.later_s / controls.earlier_s;
    double ratio = (controls.earlier_s + changed.later_s / slowdown) /
                   (controls.earlier_s + changed.earlier_s);
    double error = share * diff.speed.scatter *
                   sqrt(relative_variance(&changed) + relative_variance(&controls));
    return isfinite(log(ratio) + error) ? (Estimate){log(ratio), hypot(error, SMALLEST_ERROR)}
                                        : NO_ESTIMATE;
}

void link_measure(TrendRun *run, const RunSet *set, const TrendRun *earlier,
                  const RunSet *earlier_set)
{
    run->linked_from = earlier;
    run->link = link_between(earlier_set, set);
}
