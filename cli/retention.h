/* Chooses which recordings the default folder loses. The oldest go first, except that a directory
 * keeps its latest full build, which is the baseline of all the incremental ones that follow. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *path; /* null once it is removed */
    const char *tag;  /* of the directory in which it was made */
    int64_t bytes;
} Kept;

typedef struct {
    int per_directory;
    int in_all;
    int64_t bytes;
    bool (*may_remove)(const char *path); /* null where any may be */
} Bounds;

/* Removes files until `kept`, an array of Kept with the newest first, is within the bounds. The
 * newest stays. It opens the headers of two recordings for each that it removes. */
void retention_prune(GArray *kept, Bounds bounds);
