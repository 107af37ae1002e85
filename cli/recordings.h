/* The default folder of recordings. */
#pragma once

#include <glib.h>

/* A new name for a build in the current directory. Makes the folders that it needs. */
char *recordings_new_path(GError **error);

/* Notes a recording that -o put elsewhere, so that it can be found as the latest. */
void recordings_remember(const char *path);

/* The latest recording made in the current directory. */
char *recordings_latest(GError **error);

/* The paths of the recordings made in `directory`, or anywhere if that is null, newest first. */
GPtrArray *recordings_list(const char *directory);

/* Keeps the folder within its bounds. */
void recordings_prune(void);
