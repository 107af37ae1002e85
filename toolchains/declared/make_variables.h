/* A makefile's variables, and the expansion of text as far as that needs nothing to be run. */
#pragma once

#include "base/arena.h"
#include "toolchains/declared/driver.h"

/* Stands in expanded text for any that cannot be told, such as the result of $(shell). */
#define UNKNOWN_TEXT "\1"
/* Starts each pattern of a $(wildcard), which UNKNOWN_TEXT ends. So it is unknown text too. */
#define WILDCARD_MARK UNKNOWN_TEXT "\2"

typedef struct {
    const Launch *make;
    GHashTable *values;    /* the makefile's own */
    GHashTable *overrides; /* those that it cannot change: the command line's, and automatic ones */
    bool has_unread;       /* some text was not read, and it may have set any variable */
    bool prefers_environment; /* to the makefile's own values, as under -e */
    size_t spent_bytes;
    /* A recursive build reads the same thousand lines for each folder, so little is allocated. */
    Arena arena;
    GPtrArray *extended; /* the GString of each variable that has been added to */
    GString *expanded;
} MakeVariables;

MakeVariables make_variables_new(const Launch *make);
void make_variables_clear(MakeVariables *variables);

/* `sign` is the character before the "=": one of ":+?!", or anything else for a plain one. Both
 * texts must last as long as the variables. */
void make_variables_assign(MakeVariables *variables, const char *name, char sign, const char *text);
void make_variables_override(MakeVariables *variables, const char *name, const char *text);
/* Unexpanded, and null where it is unset. */
const char *make_variables_get(const MakeVariables *variables, const char *name);

/* The result may be changed, and lasts until the next expansion. */
char *make_expand(MakeVariables *variables, const char *text);
/* The same, but it lasts as long as the variables. */
char *make_expand_and_keep(MakeVariables *variables, const char *text);
/* The words that `text` expands to, each without any leading "./". They last as long too. */
char **make_expand_words(MakeVariables *variables, const char *text);

static inline bool is_known_text(const char *text)
{
    return strstr(text, UNKNOWN_TEXT) == nullptr;
}

/* The first of `stops` that is outside any brackets, or else the end of the text. */
char *make_find_unbracketed(const char *text, const char *stops);
/* New text: what the "%" in `pattern` stands for in `word`. Null where it does not match. */
char *make_pattern_stem(const char *pattern, const char *word);
/* New text: `pattern` with `stem` in place of any "%". */
char *make_pattern_fill(const char *pattern, const char *stem);
