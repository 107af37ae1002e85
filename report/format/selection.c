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

/* How many of `path`'s names the patterns match, or 0 unless they all do. */
static uint32_t matched_names(char **patterns, const char **path)
{
    uint32_t count = 0;
    for (; *patterns != NULL; patterns++) {
        if (**patterns == '\0')
            continue;
        if (path[count] == NULL ||
            (strcmp(*patterns, path[count]) != 0 && fnmatch(*patterns, path[count], 0) != 0))
            return 0;
        count++;
    }
    return MAX(count, 1);
}

uint32_t *select_depths(const Report *report)
{
    const Selection *selection = &report->selection;
    const char *prefix = g_strcmp0(selection->stage, "(top)") == 0 ? TOP_STAGE : selection->stage;
    g_auto(GStrv) patterns = g_strsplit(prefix ?: "", "/", -1);
    uint32_t *depths = g_new0(uint32_t, report->profile->stage_count);
    for (size_t i = 0; i < report->profile->stage_count; i++) {
        const Stage *stage = &report->profile->stages[i];
        if (selection->phases != 0 && (selection->phases & (1U << stage->phase)) == 0)
            continue;
        depths[i] = matched_names(patterns, stage->path);
        /* "gcc" alone means that of every pass. */
        uint32_t within =
            depths[i] == 0 && stage->in_pass ? matched_names(patterns, stage->path + 1) : 0;
        depths[i] += within > 0 ? within + 1 : 0;
    }
    return depths;
}

Rollup *select_stages(const Report *report)
{
    g_autofree uint32_t *depths = select_depths(report);
    for (size_t i = 0; i < report->profile->stage_count; i++)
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

static void rank(GArray *ranking, Measure sort, int64_t value, const void *row)
{
    bool ascends = sort == MEASURE_NONE || sort == MEASURE_START;
    g_array_append_vals(ranking, &(Ranked){ascends ? value : -value, row}, 1);
}

static GPtrArray *first_ranked(GArray *ranking, size_t limit)
{
    g_array_sort(ranking, compare_ranked);
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < MIN(ranking->len, limit ?: SIZE_MAX); i++)
        g_ptr_array_add(rows, (void *)g_array_index(ranking, Ranked, i).row);
    return rows;
}

GPtrArray *order_stages(const Rollup *rollup, Measure sort, size_t limit)
{
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(Ranked));
    for (size_t i = 0; i < rollup->count; i++)
        rank(ranking, sort, sort != MEASURE_NONE ? measure_stage(sort, &rollup->rows[i]) : 0,
             &rollup->rows[i]);
    return first_ranked(ranking, limit);
}

GPtrArray *select_invocations(const Report *report, Measure sort, size_t limit)
{
    const Profile *profile = report->profile;
    g_autofree uint32_t *depths = select_depths(report);
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(Ranked));
    for (size_t i = 0; i < profile->invocation_count; i++) {
        const Invocation *invocation = &profile->invocations[i];
        Stage figures = invocation_figures(invocation);
        if (depths[invocation->stage] > 0)
            rank(ranking, sort, measure_stage(sort, &figures), invocation);
    }
    return first_ranked(ranking, limit);
}
