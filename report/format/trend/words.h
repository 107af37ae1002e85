/* The wording that a trend's document, charts and JSON have in common. */
#pragma once

#include "report/analysis/trend/series.h"
#include "report/format/units.h"

typedef struct {
    const char *key; /* in JSON */
    const char *label;
} Term;

extern const Term FIGURE_TERMS[FIGURE_COUNT];
extern const Term OMISSION_TERMS[OMISSION_COUNT];

Shown show_amount(double value, Figure figure);
Shown show_date(const TrendRun *run, const char *format);

/* New text: its commit, as short as git shows it, or else its file's name. */
char *run_name(const TrendRun *run);

/* New text: "took 12% longer". */
char *describe_effect(const Shift *shift);
/* New text that names the files, flags or invocations behind it. It may be empty. */
char *describe_culprits(const Series *series, const Shift *shift);
