/* Fills a sentence in from a finding's data. */
#pragma once

#include "report/analysis/findings/finding.h"

/* Appends the template. In it, {name} is a figure, or one of the phrases in finding_template.c. */
void finding_say(GString *text, const Finding *finding, const char *template);

/* One of its figures, or its "gain_ns". */
double finding_figure(const Finding *finding, const char *name);
/* Adds the first few to `items`, and one more item for all the others. Returns them as new text. */
char *finding_list_contributors(GPtrArray *items, const Finding *finding);
