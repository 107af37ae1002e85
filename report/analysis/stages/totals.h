/* Sums what stages used, so that they add up to the kernel's count, and finds peaks of memory. */
#pragma once

#include "report/analysis/stages/stage.h"

/* What the kernel counted for a step beyond its `stages`. */
Usage totals_unattributed(const Recording *step, const Stage *stages, size_t count);
/* Sets the figures of the whole build, and each stage's peak memory. */
void totals_find(Stages *stages);

/* Sets the peak memory of `rows`, each of which stands for the stages that `row_of_stage` maps to
 * it. A stage may map to NONE. The rows' usage must be summed already. */
void totals_find_peaks(const Stages *stages, const int32_t *row_of_stage, Stage *rows,
                       size_t row_count);
