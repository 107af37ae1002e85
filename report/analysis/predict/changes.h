/* Changes to the work of a build, as another flag or rule would make them. A replay takes them in
 * Machine.changes. */
#pragma once

#include "report/analysis/predict/demand.h"

/* What is left zero stays as it was. Times are CPU time as the recording counts it. */
typedef struct {
    const Invocation *invocation;
    double saved_cpu_s;  /* negative where it has more to do */
    double spread_cpu_s; /* the part of what is left that is shared among */
    double threads;
    double added_bytes;
    bool starts_first; /* of the jobs that are ready for a slot */
    /* An earlier job of the same driver that it has to wait for. Any other is ignored. */
    const Invocation *after;
    double prepares_cpu_s; /* new work that it does first. Those `after` it wait for this alone */
} WorkChange;

typedef struct {
    Graph graph; /* shares all but its jobs and edges with the recorded one */
    Demand *demands;
} ChangedBuild;

/* `changes` is of WorkChange. */
ChangedBuild changed_build_new(const Graph *graph, const Demand *demands, const GArray *changes);
void changed_build_clear(ChangedBuild *build);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChangedBuild, changed_build_clear)
