/* The first pass: turns processes into invocations. See docs/stages.md. */
#pragma once

#include "report/analysis/invocations/invocation.h"

Invocations *invocations_build(const Recording *recording);
void invocations_free(Invocations *invocations);
