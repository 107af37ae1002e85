/* The runs of one build on one kind of host, and how they changed. docs/trend.md has the method. */
#pragma once

#include "report/analysis/trend/shift.h"
#include "report/analysis/trend/stage_curves.h"

typedef struct {
    GPtrArray *runs;    /* of TrendRun, by rank */
    GArray *steps;      /* of Shift, in order */
    GArray *host_steps; /* likewise: those of the machine's speed, or of its other programs */
    Shift *growth;      /* or null */
    GArray *stages;     /* of StageCurves */
    bool knows_speed;   /* most runs measured their cores' speed */
    bool has_one_host_name;
} Series;

/* It reads the runs beside each change, and takes what that costs from the reader's budget. */
Series *series_new(GPtrArray *runs, RunReader *reader);
void series_free(Series *series);

static inline TrendRun *series_run(const Series *series, size_t position)
{
    return series->runs->pdata[position];
}

static inline TrendRun *series_latest(const Series *series)
{
    return series_run(series, series->runs->len - 1);
}

/* Between this position and the one before. */
bool series_has_step_at(const Series *series, size_t at);
/* The position of the first of at most `most` runs that come just before `end`, with no step among
 * them. */
size_t series_level_start(const Series *series, size_t end, size_t most);
