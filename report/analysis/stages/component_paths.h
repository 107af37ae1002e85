/* The name that a project's developers would use for one of its directories. */
#pragma once

#include "report/analysis/stages/staging.h"

typedef struct {
    const char *path; /* such as "arch/x86"; "" for the top; null outside the project */
    bool is_target;   /* the directory is one that the build tool keeps for a single target */
} Component;

typedef struct {
    const Staging *staging;
    const char *root;  /* the top of the build tree */
    GHashTable *known; /* directory -> Component */
    GString *buffer;
} ComponentPaths;

/* It needs assign_phases. */
ComponentPaths component_paths_new(const Staging *staging);
void component_paths_clear(ComponentPaths *paths);

Component component_of_directory(ComponentPaths *paths, const char *directory);
Component component_of_file(ComponentPaths *paths, const char *file);
/* The component of a relative directory beneath another component. */
Component component_beneath(ComponentPaths *paths, const char *component, const char *relative);
