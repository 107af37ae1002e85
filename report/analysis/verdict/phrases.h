/* Parts of sentences that the findings and the formats share. Their text is new. */
#pragma once

#include "report/analysis/verdict/causes.h"
#include "report/units.h"

/* "-j8", or "-j" for SLOTS_UNLIMITED. */
Shown show_jobs(int64_t jobs);

/* What the build ran short of: "300 MiB", or "a limit that cannot be seen from here". */
char *describe_memory_limit(const Profile *profile);

/* "make ran with -j2", "make was given no -j", "make in lib lost the jobserver and ran ..." */
char *describe_slots(const Profile *profile, const Pool *pool);

/* "ffmpeg (12s of CPU) and java (3.1s)", or "other programs" where none has a name. */
char *name_neighbours(const Recording *recording, bool by_io);

/* "3.0s for `sleep 3`", "12s for 4 runs of curl, such as `curl -O ...`" */
char *describe_sleeper(const Profile *profile, const Sleeper *sleeper);

/* Appends the item at `index` of a list of `count`, as in "a, b and c". */
void append_listed(GString *text, size_t index, size_t count, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
