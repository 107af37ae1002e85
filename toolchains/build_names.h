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

/* New text: "lua" for liblua.a or liblua.so.5.4. Null for a file that is no library. */
char *library_name(const char *path);
/* The same for a word of a link that finds one by a search or a link: -llua, or lib/liblua.so. */
char *library_sought(const char *word);

/* New text: "stage2" for all-stage2 or configure-stage2-gcc. Null for a goal that names no pass. */
char *pass_named_in(const char *goal);
/* "docs" for all-docs. */
const char *goal_name(const char *goal);
bool is_named_like_a_test(const char *path);

/* Whether a compile may include it, as it is or precompiled. */
bool is_header_file(const char *path);
/* What compilers add to a header's name to find it precompiled. */
static const char *const PRECOMPILED_SUFFIXES[] = {".gch", ".pch"};
/* rustc writes libx.rmeta on its way to libx.rlib, and Cargo then starts the crates that use it. */
bool is_interface_file(const char *path);
/* Whether a program keeps it for itself between runs, and would as well run without it. */
bool is_cached_file(const char *path);
/* Whether it lists what a compile read, for the build tool's next run. */
bool is_dependency_file(const char *path);
/* Whether it is named as one that a recipe renames, or that only tries the compiler out. */
bool is_temporary_file(const char *path);
/* Whether it only stands for a named target, as CMakeFiles/docs does for "docs". */
bool is_target_placeholder(const char *directory, const char *name);
/* Whether it is a target by which a build system sees, at every run, if it is itself up to date. */
bool is_self_check(const char *target);
/* Of the file in which a build system sums up which compiles need which modules. */
bool is_module_order(const char *name);
/* Of the file that pins the versions of packages. The build tool brings it up to date itself. */
bool is_lock_file(const char *name);
/* What a build script prints to be run again when a file changes. */
#define FOLLOW_DIRECTIVE "rerun-if-changed"
/* What users know a build tool's private file as, or null. */
const char *private_file_title(const char *path);
/* Whether it was installed, and is no project's own. */
bool is_system_file(const char *path);
/* Whether tools read the files in this directory only to start, or as notes of their own. */
bool is_ambient_directory(const char *path);
