/* The graph in a Ninja manifest. Of each command it keeps only a hash. */
#pragma once

#include "toolchains/declared/driver.h"
#include "toolchains/declared/ninja_edge.h"

typedef struct {
    const char *path;
    uint64_t stamp;
} NinjaFile;

typedef struct {
    GPtrArray *edges;
    GArray *files; /* of NinjaFile: those that it was read from */
    NinjaNode *top_file;
    const char *deps_log;
    bool uses_deps_log;

    GHashTable *nodes; /* by path */
    GHashTable *pools; /* by name */
    GStringChunk *texts;
    bool is_valid; /* else Ninja would refuse it or it is too large, and only `files` is of use */
} NinjaManifest;

/* `name` is the top file, from the driver's job directory. */
NinjaManifest *ninja_manifest_read(const Driver *driver, const char *name);
void ninja_manifest_free(NinjaManifest *manifest);

/* Adds the inputs and outputs that a dyndep file gives, unless it has already. The file must be up
 * to date. False if it cannot be read. */
bool ninja_manifest_add_dyndep(NinjaManifest *manifest, const Driver *driver, NinjaNode *file);

/* It leaves out blanks and quoting, so the words of a simple command give the same as its text. */
uint64_t ninja_hash_command(const char *command);
