/* The user's stage rules. The first that matches wins. See docs/config.md. */
#pragma once

#include "report/analysis/stages/staging.h"

typedef struct {
    const StageRule *items;
    size_t count;
} StageRules;

/* Overrides both the pass and the component. Appends to `problems`, an array of RuleProblem. */
bool assign_by_rules(Staging *staging, StageRules list, GArray *problems, GError **error);
