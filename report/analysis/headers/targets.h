/* The groups of compiles that a build system would give one precompiled header. */
#pragma once

#include "report/analysis/headers/units.h"
#include "toolchains/build_systems.h"

typedef struct {
    char *name;
    BuildSystem system;
    Language language;
    bool has_other_language; /* whose compiles are another Target */
    GPtrArray *units;        /* of TranslationUnit, by start time */
} Target;

/* A new array of Target. */
GArray *targets_find(const Units *units);
