/* The recordings that an operand names. */
#pragma once

#include <glib.h>

/* Whether it is a recording or is named as one, however damaged. */
bool file_is_run(const char *path);
/* A new array of the paths that an operand names: one recording, or a folder of runs in order. */
GPtrArray *runs_list(const char *path, GError **error);
