/* What an invocation inherits from those that started it. */
#pragma once

#include "report/analysis/stages/staging.h"

/* Sets the pass, task, project and phase. */
void assign_phases(Staging *staging);
