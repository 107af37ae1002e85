/* The name that a project's developers would use for one of its directories. */
#pragma once

#include <glib.h>

typedef struct {
    const char *path; /* such as "arch/x86"; "" for the top; null outside the project */
    bool is_target;   /* the directory is one that CMake or Meson keeps for a single target */
} Home;

typedef struct Homes Homes;

/* `root` is the top of the build tree, and `start` where the command was typed. Paths are interned
 * in `storage`. */
Homes *homes_new(const char *root, const char *start, GStringChunk *storage);
void homes_free(Homes *homes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Homes, homes_free)

Home home_of_directory(Homes *homes, const char *directory);
Home home_of_file(Homes *homes, const char *file);
/* The home of a relative directory beneath another home. */
const char *home_beneath(Homes *homes, const char *home, const char *relative);
/* "liblua" for liblua.so.5.4. */
const char *home_named_after(Homes *homes, const char *file);
