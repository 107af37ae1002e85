/* Balances the books, and finds the peaks of memory. */
#pragma once

#include "report/analysis/profile.h"

/* Sums the invocations into their stages, and those into the totals. Use that the kernel counted,
 * but that no process accounts for, becomes a last stage. */
void totals_settle(Profile *profile);

/* Sets the peak memory of `rows`, each of which stands for the stages that `row_of_stage` maps to
 * it. A stage may map to NONE. The rows' usage must be summed already. */
void totals_find_peaks(const Profile *profile, const int32_t *row_of_stage, Stage *rows,
                       size_t row_count);
