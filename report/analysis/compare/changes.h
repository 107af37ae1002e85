/* Tells work that changed from a machine that ran all of it at another speed. */
#pragma once

#include "report/analysis/compare/side.h"

/* How the work that two sides share behaved as a whole. Ratios are B over A. */
typedef struct {
    double typical_ratio; /* of CPU time: a median, which a few changed files do not move */
    double scatter;       /* of the pieces around it, as the deviation of their logarithms */
    double memory_ratio;  /* of peak RSS, likewise a median */
    double blur_s;        /* by which a sampled invocation may be off */
    bool paging;          /* one side was short of memory, which slows large invocations most */
} Pace;

typedef struct {
    GArray *pairs; /* of Pair */
    Pace pace;
    bool related;
    double cpu_time_ratio; /* over all unchanged work; NAN where there is next to none */
    double extra_awake_s;  /* weighted time in work that only B did, less that which only A did */
    size_t changed_count;
} Changes;

Changes changes_between(const Side *a, const Side *b);
void changes_clear(Changes *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Changes, changes_clear)

/* Whether the pair's CPU time strayed further from the common pace than a rerun would. */
bool work_changed(const Pair *pair, const Pace *pace);
/* The longest that B's piece might take by chance, where `expected_s` is usual. */
double longest_rerun_s(const Pair *pair, const Pace *pace, double expected_s);

/* Whether most of the smaller side's CPU time is in pieces that the other side has too. */
bool pairs_are_related(const GArray *pairs);
