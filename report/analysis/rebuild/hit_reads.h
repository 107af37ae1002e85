/* A cache opens a header once, and then remembers it. So a hit's own reads may lack the one that
 * set it off, which is taken from a baseline's list for the same compile. */
#pragma once

#include "report/analysis/rebuild/tasks.h"

/* Adds to each hit's task the files that it read in `earlier`, and that are newer in this build. */
void hit_reads_add(Tasks *tasks, Baseline *baseline, const Invocations *earlier);
