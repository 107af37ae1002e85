/* The sentence of each finding, for every format. */
#pragma once

#include "report/analysis/findings/finding.h"

/* New text. */
char *finding_text(const Finding *finding);
