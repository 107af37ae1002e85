/* Records what a build tool went by when it chose to run a job: the times of the job's
 * prerequisites, and whether its outputs were there. No file is opened. */
#pragma once

#include "collectors/collector.h"
#include "collectors/proc/root.h"
#include "toolchains/declared/driver.h"

typedef struct {
    Recorder *recorder;
    Root root;
    int64_t process;
    const char *directory; /* that relative names start from */
    int64_t start_ns;      /* of the process, for LOOK_LOGS */
} RuleJob;

/* Returns a bit for each of the names, from the lowest: whether it is a missing or new output. */
unsigned rule_files_record(const RuleJob *job, Look look, const char *const *names, size_t count);

/* Looks at the outputs that a command names, before it can replace them. Only those of a compiler,
 * a linker or an archiver count, unless the command `is_job` of a build tool. */
void rule_files_note_exec(Recorder *recorder, const RawExec *exec, const RootQuery *root,
                          bool is_job);
