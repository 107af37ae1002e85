/* The top of the build tree, from which stages are named. */
#pragma once

#include "report/analysis/stages/staging.h"

/* The deepest directory that holds every project. It needs assign_phases. */
const char *find_root(const Staging *staging);
