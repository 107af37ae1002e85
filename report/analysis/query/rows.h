/* The rows of a report: stages and invocations, selected, summed and in order. */
#pragma once

#include "report/analysis/invocations/helpers.h"
#include "report/analysis/query/rollup.h"
#include "report/analysis/query/selection.h"

/* The rows that a format shows. A query leaves the other members of Rows null. */
typedef enum {
    QUERY_SUMMARY,     /* every selected component, the passes, and the first invocations */
    QUERY_PAGE,        /* those, and the tree */
    QUERY_TABLES,      /* stages and invocations */
    QUERY_ONE_TABLE,   /* stages or invocations, as the selection says */
    QUERY_INVOCATIONS, /* with them always come `helpers` and `critical` */
    QUERY_TOP_STAGES,  /* all the build's stages at one depth, with their phases merged */
} Query;

/* Unless the selection has a limit, a summary has at most this many invocations. */
enum { MAX_INVOCATION_ROWS = 4 };

typedef struct {
    MetricId sort;          /* METRIC_NONE is by start time */
    Rollup *rollup;         /* owns the stages */
    GPtrArray *stages;      /* of Stage */
    GPtrArray *invocations; /* of Invocation */
    HelperIndex *helpers;   /* null unless the selection asks for them */
    bool *critical;         /* whether each of the build's invocations is on the critical path */
    Rollup *passes;         /* the selected part of each pass of a bootstrap */
    unsigned phases;        /* a bit for each that the selection's path has, selected or not */
    GArray *tree;           /* see stage_tree */
    int64_t phase_weighted_ns[PHASE_COUNT]; /* with the top stages */
} Rows;

Rows rows_query(const Profile *profile, const Selection *selection, Query query);
void rows_clear(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)
