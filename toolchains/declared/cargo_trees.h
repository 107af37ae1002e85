/* The files that Cargo goes by where a build script follows a whole directory. */
#pragma once

#include "toolchains/declared/driver.h"

/* Each adds new paths to `paths`, up to MAX_LOOKS in all. Directories are among them, and hidden
 * files are not. */
void cargo_trees_list_directory(const Driver *driver, const char *directory, GPtrArray *paths);
/* Where in doubt whether Cargo counts a file as the package's, it leaves that out. */
void cargo_trees_list_package(const Driver *driver, const char *directory, GPtrArray *paths);
