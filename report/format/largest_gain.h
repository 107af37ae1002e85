/* The summary's first sentence: the change that would save most, be it hardware, -j or code. */
#pragma once

#include "report/analysis/pipeline.h"

/* New text, or null where no change is known to save a notable time. `with_command` adds the
 * subcommand that says more. */
char *describe_largest_gain(const Analysis *analysis, bool with_command);
