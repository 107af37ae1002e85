/* Why compiles missed their cache, by what differs from their latest run in a baseline. That is
 * another question than why they ran: a clean build runs them all, and may miss only a few. */
#pragma once

#include "report/analysis/rebuild/tasks.h"

typedef enum : uint8_t {
    MISS_UNKNOWN,
    MISS_UNCHANGED,  /* its command and all the files that it read */
    MISS_DIRECTORY,  /* is all that changed. The path is the earlier one */
    MISS_NOT_STORED, /* it failed in the baselines, or went past the cache */
    MISS_NEW,
    MISS_FILE, /* changed, like the next two */
    MISS_COMPILER,
    MISS_COMMAND,
} MissReason;

typedef struct {
    MissReason reason;
    const char *path;        /* interned, or null */
    const CommandDiff *diff; /* for MISS_COMMAND */
    const Invocation *invocation;
} MissCause;

typedef struct Misses Misses;

/* It borrows the tasks. */
Misses *misses_new(Tasks *tasks);
void misses_free(Misses *misses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Misses, misses_free)

/* Baselines come the latest first. Returns whether an older one could tell more. */
bool misses_add_baseline(Misses *misses, const Invocations *earlier);
/* The invocation must be a miss. */
MissCause misses_cause_of(const Misses *misses, size_t invocation);
