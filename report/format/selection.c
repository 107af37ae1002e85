#include "report/format/selection.h"

#include <fnmatch.h>
#include <string.h>

static const UsageMetric OWN_MEASURES[MEASURE_USAGE] = {
    [MEASURE_NONE] = {.key = "", .heading = ""},
    [MEASURE_WEIGHTED] = {.key = "weighted_s", .heading = "weighted", .unit = UNIT_NS},
    [MEASURE_WALL] = {.key = "wall_s", .heading = "wall", .unit = UNIT_NS},
    [MEASURE_START] = {.key = "start_s", .heading = "start", .unit = UNIT_NS},
    [MEASURE_MEMORY] = {.key = "peak_memory_bytes", .heading = "peak mem", .unit = UNIT_BYTES},
};

static const UsageMetric *metric_of(Measure measure)
{
    return measure < MEASURE_USAGE ? &OWN_MEASURES[measure]
                                   : &USAGE_METRIC_TABLE[measure - MEASURE_USAGE];
}

const char *measure_key(Measure measure)
{
    return metric_of(measure)->key;
}

const char *measure_heading(Measure measure)
{
    return metric_of(measure)->heading;
}

Unit measure_unit(Measure measure)
{
    return metric_of(measure)->unit;
}

int64_t measure_stage(Measure measure, const Stage *stage)
{
    switch (measure) {
    case MEASURE_WEIGHTED:
        return stage->weighted_ns;
    case MEASURE_WALL:
        return stage->end_ns - stage->start_ns;
    case MEASURE_NONE:
    case MEASURE_START:
        return stage->start_ns;
    case MEASURE_MEMORY:
        return stage->peak_memory_bytes;
    default:
        return usage_get(&stage->usage, metric_of(measure));
    }
}

Stage invocation_figures(const Invocation *invocation)
{
    return (Stage){.start_ns = invocation->start_ns,
                   .end_ns = invocation->end_ns,
                   .weighted_ns = invocation->weighted_ns,
                   .peak_memory_bytes = invocation->usage.peak_rss_bytes,
                   .usage = invocation->usage};
}

Stage profile_as_stage(const Profile *profile)
{
    return (Stage){.end_ns = profile->recording->run.wall_ns,
                   .weighted_ns = profile->recording->run.wall_ns,
                   .peak_memory_bytes = profile->stages->peak_memory_bytes,
                   .usage = profile->stages->total,
                   .verdict = profile->verdicts->whole};
}

/* How many of `path`'s names the patterns match, or 0 unless they all do. */
static uint32_t matched_names(char **patterns, const char **path)
{
    uint32_t count = 0;
    for (; *patterns != nullptr; patterns++) {
        if (**patterns == '\0')
            continue;
        if (path[count] == nullptr ||
            (strcmp(*patterns, path[count]) != 0 && fnmatch(*patterns, path[count], 0) != 0))
            return 0;
        count++;
    }
    return MAX(count, 1);
}

/* Tries the patterns from each of the first `starts` names, and returns the depth reached or 0. */
static uint32_t matched_depth(char **patterns, const Stage *stage, uint32_t starts)
{
    for (uint32_t start = 0; start < MIN(starts, stage->depth); start++) {
        uint32_t count = matched_names(patterns, stage->path + start);
        if (count > 0)
            return start + count;
    }
    return 0;
}

uint32_t *select_depths(const Report *report)
{
    const Selection *selection = &report->selection;
    const Stage *stages = report->profile->stages->items;
    size_t count = report->profile->stages->count;
    const char *path = g_strcmp0(selection->stage, "(top)") == 0 ? TOP_STAGE : selection->stage;
    g_auto(GStrv) patterns = g_strsplit(path ?: "", "/", -1);
    uint32_t *depths = g_new(uint32_t, count);
    bool starts_a_path = false;
    /* "gcc" alone means that of every pass. */
    for (size_t i = 0; i < count; i++) {
        depths[i] = matched_depth(patterns, &stages[i], stages[i].in_pass ? 2 : 1);
        starts_a_path |= depths[i] > 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (selection->phases != 0 && (selection->phases & (1U << stages[i].phase)) == 0)
            depths[i] = 0;
        else if (!starts_a_path)
            depths[i] = matched_depth(patterns, &stages[i], UINT32_MAX);
    }
    return depths;
}

bool selects_any(const Report *report)
{
    g_autofree uint32_t *depths = select_depths(report);
    for (size_t i = 0; i < report->profile->stages->count; i++) {
        if (depths[i] > 0)
            return true;
    }
    return false;
}

Rollup *select_stages(const Report *report)
{
    g_autofree uint32_t *depths = select_depths(report);
    for (size_t i = 0; i < report->profile->stages->count; i++)
        depths[i] = depths[i] > 0 ? report->selection.depth ?: UINT32_MAX : 0;
    return rollup_new(report->profile, depths, true);
}

typedef struct {
    int64_t key;
    const void *row;
} Ranked;

static int compare_ranked(const void *a, const void *b)
{
    const Ranked *x = a, *y = b;
    return (x->key > y->key) - (x->key < y->key);
}

typedef struct {
    GArray *rows; /* of Ranked */
    Measure sort;
    size_t limit;
    int64_t cutoff; /* `limit` rows are known to have no higher key than this */
} Ranking;

static Ranking ranking_start(Measure sort, size_t limit)
{
    return (Ranking){g_array_new(false, false, sizeof(Ranked)), sort, limit ?: G_MAXINT, INT64_MAX};
}

static void keep_first(Ranking *ranking)
{
    g_array_sort(ranking->rows, compare_ranked);
    if (ranking->rows->len > ranking->limit) {
        g_array_set_size(ranking->rows, ranking->limit);
        ranking->cutoff = g_array_index(ranking->rows, Ranked, ranking->limit - 1).key;
    }
}

/* Drops the losers as it goes, so that the top four of a million take no great sort. */
static void rank(Ranking *ranking, int64_t value, const void *row)
{
    bool ascends = ranking->sort == MEASURE_NONE || ranking->sort == MEASURE_START;
    Ranked ranked = {ascends ? value : -value, row};
    if (ranked.key < ranking->cutoff)
        g_array_append_val(ranking->rows, ranked);
    if (ranking->rows->len / 2 >= ranking->limit)
        keep_first(ranking);
}

static GPtrArray *ranking_finish(Ranking *ranking)
{
    keep_first(ranking);
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < ranking->rows->len; i++)
        g_ptr_array_add(rows, (void *)g_array_index(ranking->rows, Ranked, i).row);
    g_array_unref(ranking->rows);
    return rows;
}

GPtrArray *order_stages(const Rollup *rollup, Measure sort, size_t limit)
{
    Ranking ranking = ranking_start(sort, limit);
    for (size_t i = 0; i < rollup->count; i++)
        rank(&ranking, sort != MEASURE_NONE ? measure_stage(sort, &rollup->rows[i]) : 0,
             &rollup->rows[i]);
    return ranking_finish(&ranking);
}

GPtrArray *select_invocations(const Report *report, Measure sort, size_t limit)
{
    const Profile *profile = report->profile;
    g_autofree uint32_t *depths = select_depths(report);
    Ranking ranking = ranking_start(sort, limit);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        Stage figures = invocation_figures(invocation);
        if (depths[stage_index_of(profile->stages, invocation)] > 0)
            rank(&ranking, measure_stage(sort, &figures), invocation);
    }
    return ranking_finish(&ranking);
}
