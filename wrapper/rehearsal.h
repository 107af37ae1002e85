/* The limits of a smaller machine, and how each is imposed. */
#pragma once

#include <glib.h>

#include "collectors/build.h"
#include "wrapper/group.h"

/* A smaller machine to rehearse on. Zero asks for no limit. */
typedef struct {
    double cpus;
    int64_t memory_bytes;
} Rehearsal;

/* Fails unless the machine is a possible one, and no larger than what `allowed` leaves us. */
bool rehearsal_check(const Rehearsal *rehearsal, const Limits *allowed, GError **error);

/* Whole CPUs are set by affinity, which needs no privilege and which `nproc` sees. Only a
 * fraction needs a quota as well. */
bool rehearsal_needs_quota(const Rehearsal *rehearsal);
cpu_set_t rehearsal_affinity(const Rehearsal *rehearsal, const cpu_set_t *allowed);

bool rehearsal_limit_cpu(const Rehearsal *rehearsal, Group *group, Hierarchy hierarchy,
                         GError **error);
bool rehearsal_limit_memory(const Rehearsal *rehearsal, Group *group, Hierarchy hierarchy,
                            GError **error);
