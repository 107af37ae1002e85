/* Tells which files' contents differ between two builds, which may have run in different checkouts.
 */
#pragma once

#include "recording/model/recording.h"

typedef struct {
    RecordedFile file;
    int64_t digest; /* or UNKNOWN */
} FileVersion;

/* One for each of a recording's files, in the same order. */
typedef struct {
    const char *directory; /* where the build started */
    FileVersion *items;
    size_t count;
} FileVersions;

/* The text is copied into `storage`. If that is null, it stays the recording's. */
FileVersions file_versions_of(const Recording *recording, Arena *storage);
void file_versions_clear(FileVersions *versions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileVersions, file_versions_clear)

/* New text: the top of the checkout of a build in `own`, beside one in `other`, with a slash at the
 * end. Builds in /a/build and /b/build are of the checkouts /a and /b. */
char *checkout_top(const char *own, const char *other);
/* From `top`, if it lies beneath that. */
const char *checkout_path(const char *top, const char *path);
uint64_t checkout_hash_file(const char *top, const RecordedFile *file);

/* A new array with, for each of `now`, the last version that `before` saw of its path, or null. */
const FileVersion **file_versions_match(const FileVersions *now, const FileVersions *before);

typedef enum : uint8_t { CONTENTS_UNKNOWN, CONTENTS_SAME, CONTENTS_CHANGED } Contents;

/* `earlier` may be null. */
Contents contents_between(const FileVersion *now, const FileVersion *earlier);
