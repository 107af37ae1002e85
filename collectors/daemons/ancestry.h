/* Where a process of the host stands, going by its parents in /proc. */
#pragma once

#include "collectors/collector.h"

/* Whether it is the build's, though the capture may not have told of it yet. */
bool is_within_build(const CollectorContext *context, pid_t pid);
/* Also true of the ancestor itself. */
bool is_beneath(pid_t pid, pid_t ancestor);
bool is_our_ancestor(pid_t pid);
/* Whether a process of the build is a test, going by the commands that led to it. */
bool is_within_test(pid_t pid);
