#pragma once

#include "collectors/capture.h"
#include "wrapper/requested_limits.h"

/* Whether a capture method works on this host, found by trying it on an idle child. */
bool capture_is_available(const CollectorOps *method, GError **error);

/* Whether a build would get a cgroup of its own, with these limits. */
bool placement_is_possible(const RequestedLimits *requested, GError **error);
