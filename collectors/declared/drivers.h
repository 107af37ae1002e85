/* Records what the build's tools declare in their manifests and settings. It is told of each exec,
 * and does all its reading on a thread of its own. */
#pragma once

#include "collectors/collector.h"
#include "collectors/proc/root.h"

/* It keeps `context`, and starts its thread only once a build tool has started. */
Drivers *drivers_new(const CollectorContext *context);
/* Any thread may call this, and it opens no file. `drivers` may be null. */
void drivers_note_exec(Drivers *drivers, const LiveProcess *process, const RawExec *exec,
                       const RootQuery *root);
/* Once no more execs can come. What cannot be finished in a moment is dropped. */
void drivers_close(Drivers *drivers);
