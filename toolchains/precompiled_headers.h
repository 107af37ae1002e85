/* How each build system is told to precompile a header. */
#pragma once

#include "toolchains/build_systems.h"
#include "toolchains/c_options.h"

/* New text: the target that a build system keeps this object for. Null where its path does not say.
 * Sets `folder_length` to that of the part of the path which all of the target's objects share. */
char *target_of_object(BuildSystem system, const char *object, size_t *folder_length);

/* New text: the file that a makefile has libtool make, where the compiler writes `object`. */
char *libtool_object_of(const char *object);

typedef struct {
    BuildSystem system;
    const char *target;
    Language language;
    bool has_other_language;
    const char *directory;      /* in which its compilers run */
    GPtrArray *headers;         /* each as an #include line has it: <a.h> or "a.h" */
    GPtrArray *flags;           /* the compiler, and then those that all compiles have */
    GPtrArray *objects;         /* that are to use it, as their rules name them */
    GPtrArray *skipped_sources; /* the paths of those that are not */
} PrecompiledHeader;

typedef struct {
    char *place; /* as the start of a sentence: "In pch.h" */
    char *path;  /* of the new file that is to hold just these lines, or null */
    GPtrArray *lines;
} Edit;

/* Whether single sources of a target can do without its precompiled header. */
bool can_skip_sources(BuildSystem system);
/* A new array of Edit. */
GArray *precompiled_header_edits(const PrecompiledHeader *header);
