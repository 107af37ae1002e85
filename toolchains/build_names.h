/* What build tools and projects call their directories, goals, products and implied files. */
#pragma once

#include <glib.h>

/* Appends to `path` those names in `relative` that a project's developers would use, without the
 * build tool's own directories. True if it ends in one that is kept for a single target. */
bool append_component_names(GString *path, const char *relative);
/* Whether a directory holds the products of many components, as bin does. */
bool is_product_directory(const char *path);
/* New text: "liblua" for liblua.so.5.4, and "" for a file that was left with its default name. */
char *product_name(const char *file);

/* New text: "stage2" for all-stage2 or configure-stage2-gcc. Null for a goal that names no pass. */
char *pass_named_in(const char *goal);
/* "docs" for all-docs. */
const char *goal_name(const char *goal);
bool is_named_like_a_test(const char *path);

/* What a configure step leaves in its directory, for the scheduler that runs there. */
#define CONFIGURED_FILE "Makefile"

/* Of the files that a compile may include, as in word_lists.h. */
#define HEADER_EXTENSIONS "h hh hpp inc def"

/* rustc writes libx.rmeta on its way to libx.rlib, and Cargo then starts the crates that use it. */
#define INTERFACE_SUFFIX ".rmeta"
#define INTERFACE_OWNER_SUFFIX ".rlib"
