/* The name that a project's developers would use for one of its directories. */
#pragma once

#include <glib.h>

typedef struct {
    const char *path; /* such as "arch/x86"; "" for the top; null outside the project */
    bool is_target;   /* the directory is one that the build tool keeps for a single target */
} Component;

typedef struct {
    const char *root;      /* the top of the build tree */
    const char *start;     /* where the command was typed */
    GStringChunk *storage; /* where paths are interned */
    GHashTable *known;     /* directory -> Component */
    GString *buffer;
} ComponentPaths;

ComponentPaths component_paths_new(const char *root, const char *start, GStringChunk *storage);
void component_paths_clear(ComponentPaths *paths);

Component component_of_directory(ComponentPaths *paths, const char *directory);
Component component_of_file(ComponentPaths *paths, const char *file);
/* The component of a relative directory beneath another component. */
Component component_beneath(ComponentPaths *paths, const char *component, const char *relative);
