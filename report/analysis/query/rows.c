#include "report/analysis/query/rows.h"

#include "base/order.h"
#include "report/analysis/graph/graph.h"

/* top_offer slows with the square of its limit. Above this, sorting a million rows is quicker. */
enum { MAX_TOP_LIMIT = 1000 };

typedef struct {
    int64_t key;
    const void *row;
} Ranked;

static int compare_ranked(const void *a, const void *b)
{
    return COMPARE(((const Ranked *)a)->key, ((const Ranked *)b)->key);
}

static void rank(GArray *ranking, size_t limit, MetricId sort, const Stage *figures,
                 const void *row)
{
    int64_t value = stage_metric(figures, sort);
    Ranked ranked = {sort == METRIC_START ? value : -value, row};
    if (limit <= MAX_TOP_LIMIT)
        top_offer(ranking, limit, &ranked, compare_ranked);
    else
        g_array_append_val(ranking, ranked);
}

static GPtrArray *first_rows(GArray *ranking, size_t limit)
{
    g_array_sort(ranking, compare_ranked);
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < MIN(ranking->len, limit); i++)
        g_ptr_array_add(rows, (void *)g_array_index(ranking, Ranked, i).row);
    return rows;
}

static void set_stages(Rows *rows, Rollup *rollup, size_t limit)
{
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(Ranked));
    for (size_t i = 0; i < rollup->count; i++)
        rank(ranking, limit, rows->sort, &rollup->rows[i], &rollup->rows[i]);
    rows->rollup = rollup;
    rows->stages = first_rows(ranking, limit);
}

static void set_invocations(Rows *rows, const Profile *profile, const Selection *selection,
                            size_t limit)
{
    g_autofree uint32_t *depths = selection_depths(profile, selection);
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(Ranked));
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        Stage figures = invocation_as_stage(invocation);
        if (depths[stage_index_of(profile->stages, invocation)] > 0)
            rank(ranking, limit, rows->sort, &figures, invocation);
    }
    rows->invocations = first_rows(ranking, limit);
    rows->helpers = selection->helpers ? helper_index_new(profile->invocations) : nullptr;
    rows->critical = g_new0(bool, profile->invocations->count);
    for (size_t i = 0; i < profile->graph->critical_path->len; i++)
        rows->critical[g_array_index(profile->graph->critical_path, int32_t, i)] = true;
}

/* Cut to the selection's depth if it has one, or else whole. */
static Rollup *roll_up_stages(const Profile *profile, const Selection *selection, bool by_phase)
{
    g_autofree uint32_t *depths = selection_depths(profile, selection);
    for (size_t i = 0; i < profile->stages->count; i++)
        depths[i] = depths[i] > 0 ? selection->depth ?: UINT32_MAX : 0;
    return rollup_new(profile, depths, by_phase);
}

static Rollup *roll_up_components(const Profile *profile, const Selection *selection)
{
    if (selection->depth > 0)
        return roll_up_stages(profile, selection, true);
    g_autofree uint32_t *depths = selection_depths(profile, selection);
    /* Whoever names a stage wants to see what is in it. */
    for (size_t i = 0; selection->stage != nullptr && i < profile->stages->count; i++)
        depths[i] += depths[i] > 0;
    rollup_choose_depths(profile, depths);
    return rollup_new(profile, depths, true);
}

static Rollup *roll_up_passes(const Profile *profile, const Selection *selection)
{
    g_autofree uint32_t *depths = selection_depths(profile, selection);
    for (size_t i = 0; i < profile->stages->count; i++)
        depths[i] = depths[i] > 0 && profile->stages->items[i].in_pass && selection->depth != 1;
    return rollup_new(profile, depths, false);
}

Rows rows_query(const Profile *profile, const Selection *selection, Query query)
{
    Rows rows = {.sort = selection->sort};
    if (query == QUERY_SUMMARY || query == QUERY_PAGE) {
        rows.sort = selection->sort ?: METRIC_WEIGHTED;
        set_stages(&rows, roll_up_components(profile, selection), SIZE_MAX);
        set_invocations(&rows, profile, selection, selection->limit ?: MAX_INVOCATION_ROWS);
        rows.passes = roll_up_passes(profile, selection);
        rows.phases = phases_in_path(profile, selection->stage);
        rows.tree = query == QUERY_PAGE ? stage_tree(profile) : nullptr;
    } else if (query == QUERY_TOP_STAGES) {
        rows.sort = METRIC_WEIGHTED;
        Selection whole = {.depth = selection->depth ?: 1};
        set_stages(&rows, roll_up_stages(profile, &whole, false), SIZE_MAX);
        const Stage *stages = profile->stages->items;
        for (size_t i = 0; i < profile->stages->count; i++)
            rows.phase_weighted_ns[stages[i].phase] += stages[i].weighted_ns;
    } else {
        bool only_stages = query == QUERY_ONE_TABLE && selection->stage_rows;
        if (only_stages || query == QUERY_TABLES)
            set_stages(&rows, roll_up_stages(profile, selection, true),
                       selection->limit ?: SIZE_MAX);
        if (!only_stages)
            set_invocations(&rows, profile, selection, selection->limit ?: SIZE_MAX);
    }
    return rows;
}

void rows_clear(Rows *rows)
{
    g_clear_pointer(&rows->rollup, rollup_free);
    g_clear_pointer(&rows->stages, g_ptr_array_unref);
    g_clear_pointer(&rows->invocations, g_ptr_array_unref);
    g_clear_pointer(&rows->helpers, helper_index_free);
    g_clear_pointer(&rows->critical, g_free);
    g_clear_pointer(&rows->passes, rollup_free);
    g_clear_pointer(&rows->tree, g_array_unref);
}
