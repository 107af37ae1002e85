/* The files that commands name. */
#pragma once

#include "report/analysis/graph/access.h"

/* A new array of Access, by invocation, which leaves out reads of paths that have no number yet. */
GArray *named_files_find(const Invocations *invocations, GHashTable *path_numbers);
