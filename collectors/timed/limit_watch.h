/* Sees that a recording says so when memory reaches its limit.
 *
 * The OOM killer may then take buildstat, and a build can cross a small limit between two ticks. So
 * its cgroup is polled as often as its headroom could run out, and each time that this has
 * halved, a sample is taken and written at once. A build far from its limit is never polled. */
#pragma once

#include "collectors/collector.h"
#include "recording/model/samples.h"

typedef struct LimitWatch LimitWatch;

/* Borrows `host`. */
LimitWatch *limit_watch_new(const Build *build, const Host *host);
void limit_watch_free(LimitWatch *watch);

/* Sample.headroom_bytes. UNKNOWN where no cgroup sets a limit. */
int64_t limit_watch_read(LimitWatch *watch);

/* Whether `sample` is so much nearer the limit than the last one kept that it must be written. */
bool limit_watch_is_urgent(const LimitWatch *watch, const Sample *sample);
void limit_watch_note_kept(LimitWatch *watch, const Sample *sample);

/* When to poll next, or INT64_MAX. */
int64_t limit_watch_next_ns(const LimitWatch *watch, int64_t now_ns);
/* Whether a sample taken now would be urgent. */
bool limit_watch_poll(LimitWatch *watch, int64_t now_ns);
