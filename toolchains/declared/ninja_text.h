/* The words of Ninja's manifests: names, and text with $ escapes and variables. */
#pragma once

#include <glib.h>

/* Appends the value of a variable, or gives false to end the expansion. `name` has no NUL. */
typedef bool NinjaLookup(void *data, const char *name, size_t length, GString *out);

/* Each of these takes the place at which to start, and gives the place after what it passed. */

/* Blanks, and line ends that a $ escapes. */
const char *ninja_skip_blanks(const char *at);
const char *ninja_skip_name(const char *at);
/* Up to the line end that no $ escapes. */
const char *ninja_skip_text(const char *at);
/* Blank lines and comments. */
const char *ninja_skip_empty_lines(const char *at);

/* Appends the text up to the end of its line or, for a path, up to a blank, ":" or "|". Null for a
 * bad escape, or where the lookup gave false. */
const char *ninja_expand(const char *at, bool is_path, NinjaLookup *lookup, void *data,
                         GString *out);

/* Drops each "." and each ".." that it can, as Ninja does before it compares or prints a path. */
void ninja_canonicalize(GString *path);
