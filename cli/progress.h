/* Shows on a terminal that slow work is going on. Quick work shows nothing. */
#pragma once

#include <glib.h>

#include "base/worker.h"

/* Start it as `g_auto(Progress) progress = {};`. */
typedef struct {
    const char *_Atomic activity;
    Worker worker; /* it has no thread where nobody is watching */
} Progress;

/* Starts the line, or changes it. `activity` is a constant, such as "reading the recording". */
void progress_show(Progress *progress, const char *activity);
/* Erases the line. Call it before anything else is printed. */
void progress_clear(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)
