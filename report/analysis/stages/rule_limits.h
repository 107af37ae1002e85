/* How much a config file or a recording may hold of stage rules. Real ones have a handful. */
#pragma once

#include <string.h>

#include "recording/model/recording.h"

enum {
    MOST_STAGE_RULES = 1000,
    /* As much as a config file can hold, but for aliases. */
    MOST_STAGE_RULE_BYTES = 1 << 20,
};

static inline size_t stage_rule_bytes(const StageRule *rule)
{
    return strlen(rule->name) + strlen(rule->command ?: "") + strlen(rule->directory ?: "");
}
