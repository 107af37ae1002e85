/* The caller's resource limits are meant for the build, but they bind buildstat too. */
#pragma once

#include <glib.h>

/* Raises buildstat's own limits as far as it may, and keeps its threads small. Fails where that
 * leaves too little to record safely. */
bool own_rlimits_raise(GError **error);

/* Puts the caller's limits back, for the command to inherit. */
void own_rlimits_restore(void);
