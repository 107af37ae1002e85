/* A file's times, and whether it is newer than a moment of the build. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#include "base/clock.h"

static inline int64_t ns_of(struct timespec time)
{
    return CLAMP(time.tv_sec, 0, INT64_MAX / NS_PER_S - 2) * NS_PER_S + time.tv_nsec;
}

static inline int64_t modified_unix_us_of(const struct statx *status)
{
    return (int64_t)((uint64_t)status->stx_mtime.tv_sec * G_USEC_PER_SEC +
                     status->stx_mtime.tv_nsec / NS_PER_US);
}

/* As far as its file system can tell. */
static inline bool may_have_changed_since(const struct stat *file, int64_t unix_ns)
{
    /* Files are stamped by a clock that lags by up to a tick, and some only to the second. */
    struct timespec tick = {};
    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    int64_t lag_ns = ns_of(tick) + (file->st_ctim.tv_nsec == 0 ? NS_PER_S : 0);
    return ns_of(file->st_ctim) >= unix_ns - lag_ns;
}

/* Either time alone may mislead: a program can set the one, and a new link moves the other. */
static inline bool was_rewritten_after(const struct stat *file, int64_t unix_ns)
{
    return MIN(ns_of(file->st_mtim), ns_of(file->st_ctim)) > unix_ns;
}
