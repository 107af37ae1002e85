/* What the page faults of invocations that changed say of their work. The pages that a compile
 * touches owe nothing to the cores' speed, so they can show where the probe was wrong. */
#pragma once

#include <glib.h>

/* One invocation in two builds. The times are on the same cores, as far as the probe can tell. */
typedef struct {
    double before_s, after_s;
    double before_faults, after_faults;
} FaultedWork;

bool faults_differ(double before, double after);
/* 1 or -1 where they mostly took more or fewer faults, and 0 where that is no more than chance. */
int fault_direction_find(const GArray *items);

/* The logarithm of how much slower the cores were than the probe found, where the work seems to
 * have moved less in that direction than the faults show. `probe_error` is a standard error. */
double slowdown_by_faults(const GArray *items, int direction, double probe_error);
