/* The recordings that --govern learns from. */
#pragma once

#include "scheduling/plan.h"

/* `given` is a recording or a folder of them. With null, those made in this directory are read, and
 * nothing fails. */
Plan *history_read(const char *given, GError **error);
