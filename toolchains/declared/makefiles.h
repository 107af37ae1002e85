/* The rules of a running make, as far as its makefiles state them plainly. */
#pragma once

#include "toolchains/declared/make_variables.h"

#define SERIAL_TARGET ".NOTPARALLEL"

/* One line of a makefile. Its names are expanded, and may have UNKNOWN_TEXT. */
typedef struct {
    char **targets;
    char *pattern;        /* in a static pattern rule, what its targets match; else null */
    char **prerequisites; /* with the order-only ones */
    guint normal_count;   /* the order-only ones start here, if there are any */
    GPtrArray *recipe;    /* of its lines, unexpanded */
    bool is_grouped;      /* one run of the recipe makes all of its targets */
    bool is_uncertain;    /* it may not apply, or may order more than its prerequisites say */
    bool is_double_colon; /* and it does apply */
} MakeRule;

typedef struct {
    MakeVariables variables;
    GPtrArray *rules;        /* of MakeRule */
    GPtrArray *paths;        /* of the files that were read */
    GPtrArray *texts;        /* of those, which the variables and the recipes borrow from */
    GPtrArray *listings;     /* the names of the dependency files that it includes, unread */
    GString *shell_lines;    /* what follows each $(shell) outside a recipe, expanded */
    GPtrArray *search_paths; /* from vpath and VPATH: each a GStrv of a pattern and directories */
    const char *default_goal;
    bool is_serial;
    bool has_other_order; /* it has rules or orders that are not in `rules` */
} Makefiles;

Makefiles *makefiles_read(const Driver *driver);
void makefiles_free(Makefiles *makefiles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Makefiles, makefiles_free)
