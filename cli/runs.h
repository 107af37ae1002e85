/* The runs that an operand names: one recording, or a folder of repeated runs. */
#pragma once

#include <glib.h>

/* A new array of their paths, in order. */
GPtrArray *runs_list(const char *path, GError **error);
