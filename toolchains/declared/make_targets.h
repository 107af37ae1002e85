/* The targets that a make's goals lead to, each with the recipes that may make it. */
#pragma once

#include "toolchains/declared/makefiles.h"

typedef struct {
    char *name;
    GPtrArray *rules;         /* of MakeRule: those that name it, while they are searched */
    GPtrArray *prerequisites; /* of MakeTarget, from those rules */
    bool is_reached;
    bool is_phony;
    bool has_recipe;
    bool is_uncertain; /* it may have other prerequisites too */

    int64_t last_process; /* of its recipe so far, or 0 */
    bool has_run;         /* to the last line of that */
    uint32_t visit;       /* the latest search to have come by */
} MakeTarget;

typedef struct {
    MakeTarget *target;
    GPtrArray *prerequisites; /* that only a pattern rule gives it */
    GPtrArray *lines;         /* expanded */
    guint next_line;          /* the one after the latest to have run */
    bool is_from_pattern;
} MakeRecipe;

typedef struct {
    GHashTable *by_name;
    GPtrArray *recipes;
    bool has_unknown_name; /* among those reached */
} MakeTargets;

/* What a rule's "%" stands for in one target. */
typedef struct {
    char *directory; /* comes before each prerequisite with a "%" */
    char *stem;      /* null where the rule does not match */
} MakeStem;

/* For the target of a pattern rule. One without a slash is matched to the file's name. */
MakeStem make_stem_match(const char *pattern, const char *path);
/* New text: one of that rule's names. */
char *make_stem_fill(const MakeStem *match, const char *name);
void make_stem_clear(MakeStem *match);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MakeStem, make_stem_clear)

MakeTargets make_targets_find(const Driver *driver, Makefiles *makefiles);
void make_targets_clear(MakeTargets *targets);
