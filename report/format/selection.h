/* Which stages and invocations a report shows, and in what order. */
#pragma once

#include "report/analysis/pipeline.h"
#include "report/analysis/rollup.h"
#include "report/format/terminal.h"

/* Something that both stages and invocations have, and can be sorted by. */
typedef enum {
    MEASURE_NONE,
    MEASURE_WEIGHTED,
    MEASURE_WALL,
    MEASURE_START,
    MEASURE_MEMORY,
    MEASURE_USAGE, /* plus an index into USAGE_METRIC_TABLE */
    MEASURE_COUNT = MEASURE_USAGE + USAGE_METRIC_COUNT
} Measure;

#define MEASURE_OF(field) (MEASURE_USAGE + offsetof(Usage, field) / sizeof(int64_t))

/* A zero or null leaves the choice to the format. */
typedef struct {
    const char *stage; /* part of a path, where each name may be a glob */
    unsigned phases;   /* a bit for each Phase */
    uint32_t depth;
    Measure sort;
    uint32_t limit; /* on the rows of each table */
    bool all;       /* of the stages and findings, where a format would show only some */
    bool helpers;
    bool stage_rows; /* and not invocations, in a format that has one table */
} Selection;

typedef struct {
    const Profile *profile;
    Selection selection;
    const Analysis *analysis; /* that holds the profile */
    const Terminal *screen;   /* that the summary should fit, or null */
} Report;

/* The key in JSON, such as "cpu_s". */
const char *measure_key(Measure measure);
const char *measure_heading(Measure measure);
Unit measure_unit(Measure measure);
int64_t measure_stage(Measure measure, const Stage *stage);
/* An invocation, or the whole build, as if it were a stage, though without a path. */
Stage invocation_figures(const Invocation *invocation);
Stage profile_as_stage(const Profile *profile);

/* A new array, with for each stage the number of names that the selection's path took from it. That
 * is 1 without a path, and 0 for a stage that is not selected. */
uint32_t *select_depths(const Report *report);
bool selects_any(const Report *report);
/* The selected stages: cut to the selection's depth if it has one, or else whole. */
Rollup *select_stages(const Report *report);

/* These return new arrays of pointers to the first `limit` in order, which is by start time for
 * MEASURE_NONE. A limit of 0 is none. */
GPtrArray *order_stages(const Rollup *rollup, Measure sort, size_t limit);
GPtrArray *select_invocations(const Report *report, Measure sort, size_t limit);
