/* Parts of sentences that several formats share. Their text is new. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/units.h"

/* "-j8", or "-j" for SLOTS_UNLIMITED. */
Shown show_jobs(int64_t slots);

/* What the build ran short of: "300 MiB", or "a memory limit that cannot be seen from here". */
char *describe_memory_limit(const MemoryUse *memory);

/* "files in /dev/shm" */
char *describe_tmpfs(const MemoryUse *memory);

/* "sleep 5": the tool and its first arguments, in about `limit` bytes. */
char *describe_command(const Invocations *invocations, const Invocation *invocation, size_t limit);

/* "for a lock that gcc a.c held", "for a socket to sccache", "on a timer" */
char *describe_wait(const Profile *profile, const Wait *wait);

/* An array that owns its texts: notes, warnings, or the items of a list within a sentence. */
#define phrases_new() g_ptr_array_new_with_free_func(g_free)
#define phrases_add(phrases, ...) g_ptr_array_add(phrases, g_strdup_printf(__VA_ARGS__))
/* "a, b and c", where `before_last` is " and ". */
char *phrases_join(const GPtrArray *phrases, const char *before_last);
