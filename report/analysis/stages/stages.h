/* The pass that gives each invocation a stage, and each stage its figures. See docs/stages.md. */
#pragma once

#include "report/analysis/stages/stage.h"
#include "report/analysis/stages/stage_rules.h"

/* With null `rules`, each step has those that were recorded with it. */
Stages *stages_build(const Invocations *invocations, const StageRules *rules, GError **error);
void stages_free(Stages *stages);
