/* Sums the time of each header over the traces that Clang wrote. One thread uses it. */
#pragma once

#include "collectors/collector.h"
#include "collectors/inputs/step_root.h"

/* A compile that asked for a trace. */
typedef struct {
    LiveProcess process;
    int64_t started_unix_ns;
    StepRoot step;
    char *directory;
    GStrv paths;         /* where it may write the trace */
    bool has_real_paths; /* its files are recorded with their links resolved */
} TracedCompile;

/* Null unless the exec is one. Any thread may call this. */
TracedCompile *traced_compile_new(const CollectorContext *context, const LiveProcess *process,
                                  const RawExec *exec, const RootQuery *root);
void traced_compile_free(TracedCompile *compile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TracedCompile, traced_compile_free)

typedef struct HeaderTimes HeaderTimes;

HeaderTimes *header_times_new(MountWatch *mounts);
void header_times_free(HeaderTimes *times);

/* Once the compile has ended. */
void header_times_add(HeaderTimes *times, const TracedCompile *compile);
/* Whether the sums should be recorded before more are added, to keep memory flat. */
bool header_times_are_full(const HeaderTimes *times);
/* Records the sums together with their compiles, and starts again. It reads no file. */
void header_times_record(HeaderTimes *times, Recorder *recorder);
