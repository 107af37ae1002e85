/* The verdict, predictions and remedies of a sketched build, for the tests of limits and locks. */
#pragma once

#include "report/analysis/predict/remedies.h"
#include "tests/unit/builds.h"

/* A wait for a socket, or for the one lock. */
void build_wait(SketchedBuild *build, int64_t process, double from_s, double until_s, WaitKind kind,
                int64_t peer);

double predict_s(const SketchedBuild *build, Machine machine);
/* Null where there is none. */
const Remedy *build_remedy(const SketchedBuild *build, RemedyKind kind);
void assert_best_remedy(const SketchedBuild *build, const char *text, double wall_s);
/* Analyses the build first. Its verdict's evidence must have the phrase. */
void assert_cause(SketchedBuild *build, SerialCause cause, const char *phrase);
