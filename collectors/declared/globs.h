/* Matches a pattern of file names as a process would. glob(3) knows only our own root and user. */
#pragma once

#include "collectors/proc/root.h"

/* Adds new paths to `paths`, up to `most` in all. `pattern` is absolute. A name that has no
 * wildcard after the last one that does may not exist. */
void glob_in_root(Root root, const char *pattern, GPtrArray *paths, guint most);
