/* Parts of sentences that several formats share. Their text is new. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/units.h"

/* "-j8", or "-j" for SLOTS_UNLIMITED. */
Shown show_jobs(int64_t slots);

/* What the build ran short of: "300 MiB", or "a memory limit that cannot be seen from here". */
char *describe_memory_limit(const MemoryUse *memory);

/* "make ran with -j2", "make in lib lost the jobserver and ran one job at a time" */
char *describe_slots(const Profile *profile, const Pool *pool, int64_t others_alike);

/* "files in /dev/shm" */
char *describe_tmpfs(const MemoryUse *memory);

/* "a, b and c". Frees `items`, an array of text. */
char *list_in_words(GPtrArray *items);
