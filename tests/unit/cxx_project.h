/* A hand-built C++ project, and the analyses of its headers. */
#pragma once

#include "report/analysis/headers/header_costs.h"
#include "report/analysis/headers/precompiled.h"
#include "tests/unit/builds.h"

#define LIBRARY "/usr/include/c++/12/"
#define REGEX LIBRARY "regex " LIBRARY "bits/regex.h"

typedef struct {
    SketchedBuild build;
    double end_s; /* of the latest compile */
    Units *units;
    ParseTimes *times;
    HeaderCosts *costs;
    Precompilations *precompilations;
} Project;

void project_clear(Project *project);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_clear)

/* A guarded file that typically takes so long to parse. */
Input *project_add_code(Project *project, const char *path, double parse_s, const char *includes);
/* Its library has <regex>, which takes half a second with the header beneath it. */
Project project_new(const char *command, int cpus);
/* Compiles a new small source, after the one before. `command` has an @ for its name. */
int64_t project_add_compile(Project *project, const char *command, double cpu_s,
                            const char *includes, const char *headers);
void project_add_compiles(Project *project, int count, double cpu_s, const char *includes,
                          const char *headers);
void project_analyse(Project *project);
const HeaderCost *project_cost_of(const Project *project, const char *ending);
