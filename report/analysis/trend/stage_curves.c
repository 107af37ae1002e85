#include "report/analysis/trend/stage_curves.h"

#include "report/analysis/compare/pairs.h"

constexpr size_t STAGES_SHOWN = 8;

static void stage_curves_clear(StageCurves *curves)
{
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        g_free(curves->values[figure]);
}

static void set_stage_values(StageCurves *curves, size_t at, const TrendRun *run,
                             const WorkItem *stage)
{
    const double values[FIGURE_COUNT] = {[FIGURE_WALL] = item_weighted_s(stage),
                                         [FIGURE_CPU] = item_cpu_s(stage),
                                         [FIGURE_MEMORY] = item_value(stage, METRIC_MEMORY)};
    /* A stage that mostly sleeps does not follow the cores' speed. */
    double active_share = fmin(values[FIGURE_CPU] * run->crowding / values[FIGURE_WALL], 1);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        curves->values[figure][at] = trend_run_adjust(run, figure, values[figure], active_share);
}

static StageCurves stage_curves_new(const char *name, size_t run_count)
{
    StageCurves curves = {.name = name};
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        curves.values[figure] = g_new(double, run_count);
        for (size_t at = 0; at < run_count; at++)
            curves.values[figure][at] = NAN;
    }
    return curves;
}

GArray *stage_curves_find(const GPtrArray *runs)
{
    WorkItems latest = {};
    for (guint at = runs->len; at-- > 0 && latest.count == 0;)
        latest = ((const TrendRun *)runs->pdata[at])->stages;
    GArray *all = g_array_new(false, false, sizeof(StageCurves));
    g_array_set_clear_func(all, (GDestroyNotify)stage_curves_clear);
    for (size_t i = 0; i < MIN(latest.count, STAGES_SHOWN); i++)
        g_array_append_vals(all, (StageCurves[]){stage_curves_new(latest.items[i].name, runs->len)},
                            1);

    for (guint at = 0; at < runs->len; at++) {
        const TrendRun *run = runs->pdata[at];
        g_autoptr(GArray) pairs = pairs_find(latest, run->stages);
        /* A stage that is then missing took no time. */
        bool has_all_stages = run->stages.count > 0 && run->stages.count < STAGES_KEPT;
        for (guint i = 0; i < pairs->len; i++) {
            const Pair *pair = &g_array_index(pairs, Pair, i);
            ptrdiff_t stage = pair->a != nullptr ? pair->a - latest.items : all->len;
            if (stage < all->len && (pair->b != nullptr || has_all_stages))
                set_stage_values(&g_array_index(all, StageCurves, stage), at, run, pair->b);
        }
    }
    return all;
}
