/* The recordings that a build is compared with. */
#pragma once

#include "recording/model/recording.h"

/* A new array of the paths of those made earlier in its directory, the latest first. */
GPtrArray *baselines_list(const Recording *recording);
/* The same for a recording or a folder that the user names. Null if that has no baseline. */
GPtrArray *baselines_list_given(const Recording *recording, const char *given, GError **error);
/* The runs at `given` that `check` goes by: those that succeeded first, and of those the latest.
 * A folder's copy of the judged build is left out. */
GPtrArray *baselines_list_latest_first(const char *given, const char *judged_path, GError **error);
