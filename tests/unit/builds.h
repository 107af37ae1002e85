/* Recordings of whole builds, for the tests of the job graph and of prediction. */
#pragma once

#include "report/analysis/graph/graph.h"
#include "tests/unit/profiled.h"

typedef struct {
    Recording *recording;
    Profile *profile; /* once build_analyse has run */
} SketchedBuild;

void build_clear(SketchedBuild *build);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SketchedBuild, build_clear)

/* A process that computes all its life, in 100 MiB. */
G_GNUC_PRINTF(5, 6)
int64_t build_job(SketchedBuild *build, int64_t parent, double start_s, double end_s,
                  const char *format, ...);
/* One that uses no CPU. */
int64_t build_idler(SketchedBuild *build, int64_t parent, double start_s, double end_s,
                    const char *command);
/* Gives the latest exec the MAKEFLAGS that it inherited. */
void build_makeflags(SketchedBuild *build, int jobs, bool jobserver);
void build_analyse(SketchedBuild *build);

/* `make -jN` on so many cores, not yet analysed: `count` compiles of a second each, then a link of
 * two seconds. */
SketchedBuild build_flat(int count, int jobs, int cpus);
