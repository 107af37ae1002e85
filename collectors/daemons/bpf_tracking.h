/* Follows a daemon's new children with eBPF, and passes on the events of those that are the
 * build's. It has programs of its own, so a build without a daemon pays nothing for it. Only a
 * buildstat that may load them itself does this: the helper is never asked. */
#pragma once

#include "collectors/daemons/tree.h"

typedef struct Tracking Tracking;

/* Null where it cannot be done. The daemon's own process becomes the `command` of the tree's
 * context, at the latest when `judge` first gives a child to the build. */
Tracking *tracking_new(const Tree *tree, Judge *judge, void *data);
/* The daemon's own files are recorded only `with_its_files`. */
void tracking_poll(Tracking *tracking, bool with_its_files);
/* After the daemon's own row has been ended. */
void tracking_free(Tracking *tracking);
