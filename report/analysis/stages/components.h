/* Which part of the project each invocation works on. Recursive builds tell by the directory, CMake
 * and Meson by the target, Cargo and Go by the package, and flat builds by the files. */
#pragma once

#include "report/analysis/stages/staging.h"

/* It needs assign_phases. */
void assign_components(Staging *staging);
