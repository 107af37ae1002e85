/* Shows on a terminal that slow work is going on. Quick work shows nothing. */
#pragma once

#include <glib.h>

typedef struct Progress Progress;

/* `activity` is a constant text, such as "reading the recording". */
Progress *progress_start(const char *activity);
void progress_set(Progress *progress, const char *activity);
/* Erases the line. Call it before anything else is printed. */
void progress_stop(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_stop)
