/* The `command` of a stage rule: plain names, as in "g++|doxygen", or else a regular expression. */
#pragma once

#include <glib.h>

/* A command matches if either part does. */
typedef struct {
    GHashTable *programs; /* a subset of the build's tools */
    GRegex *text;         /* to search the command line for, or null */
} CommandPattern;

/* `tools` is the set of the names of the programs that the build ran. */
bool command_pattern_init(CommandPattern *pattern, const char *typed, GHashTable *tools,
                          GError **error);
void command_pattern_clear(CommandPattern *pattern);

/* An expression that matches the same lines as the valid one `typed`, but backtracks less. */
char *pattern_with_quick_gaps(const char *typed);
