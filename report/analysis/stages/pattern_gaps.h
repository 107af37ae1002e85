/* People write "A, then B, then C" as .*A.*B.*C, on which a backtracking engine tries every A with
 * every B. The first A, and the first B after it, are all that need trying. */
#pragma once

/* An expression that matches the same lines as the valid one `typed`, without those tries. */
char *pattern_with_quick_gaps(const char *typed);
