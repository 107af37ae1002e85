/* Decodes the paths that the programs send. */
#pragma once

#include "collectors/bpf/events.h"
#include "collectors/files/file_tracker.h"

/* Sets `out` to the path whose names, innermost first, the programs have sent. */
const char *path_from_names(GString *out, Strings names);

/* Leaves out the process and the time. The result's text is kept in `path` and `named`. */
FileEvent file_event_decode(const struct file_event *event, size_t size, GString *path,
                            GString *named);
