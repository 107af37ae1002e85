/* The build as the parts that its users know, each with what it used. See docs/stages.md. */
#pragma once

#include <string.h>

#include "report/analysis/invocations/invocation.h"

/* The whole paths of two stages: work in no component, and use that no process accounts for. */
#define TOP_STAGE "."
#define UNATTRIBUTED_STAGE "(unattributed)"
/* How the first is shown where no phase names it, and may be typed. */
#define TOP_STAGE_LABEL "(top)"

typedef struct {
    const char **path; /* Null-terminated, and never empty */
    uint32_t depth;
    Phase phase;
    bool in_pass;              /* path[0] names a step, or one of several passes over one tree */
    uint32_t invocation_count; /* 0 for an unattributed stage only */
    int64_t start_ns;
    int64_t end_ns;
    int64_t paused_ns; /* only in an invocation's figures; see invocation_as_stage */
    int64_t weighted_ns;
    int64_t peak_memory_bytes;
    Usage usage;
} Stage;

typedef struct {
    const StageRule *items;
    size_t count;
} StageRules;

/* How much a config file or a recording may hold of them. Real ones have a handful. */
enum {
    MOST_STAGE_RULES = 1000,
    /* As much as a config file can hold, but for aliases. */
    MOST_STAGE_RULE_BYTES = 1 << 20,
};

static inline size_t stage_rule_bytes(const StageRule *rule)
{
    return strlen(rule->name) + strlen(rule->command ?: "") + strlen(rule->directory ?: "");
}

typedef enum {
    RULE_UNUSED,
    RULE_GIVEN_UP,
    RULES_ALL_GIVEN_UP, /* this one was one too many */
    RULES_TOO_LARGE,    /* so that none was tried */
} RuleProblemKind;

/* One of the user's stage rules that had no effect. */
typedef struct {
    RuleProblemKind kind;
    size_t index;
    const char *name;
    const char *regex_error; /* why it was given up, or null if it was too slow */
} RuleProblem;

typedef struct {
    const Invocations *invocations;
    Stage *items; /* by start time */
    size_t count;
    int32_t *of_invocation;
    GArray *rule_problems; /* of RuleProblem */
    GStringChunk *storage; /* owns the text */

    Usage total; /* the sum of the stages, and what the kernel charged */
    int64_t unattributed_cpu_ns;
    int64_t peak_memory_bytes;
    int64_t peak_memory_time_ns;
} Stages;

/* With null `rules`, each step has those that were recorded with it. */
Stages *stages_build(const Invocations *invocations, const StageRules *rules, GError **error);
void stages_free(Stages *stages);

static inline int32_t stage_index_of(const Stages *stages, const Invocation *invocation)
{
    return stages->of_invocation[invocation - stages->invocations->items];
}

static inline const Stage *stage_of(const Stages *stages, const Invocation *invocation)
{
    return &stages->items[stage_index_of(stages, invocation)];
}
