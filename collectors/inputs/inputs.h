/* Reads each version of compilers' inputs once, and Clang's time traces, on a thread of its own.
 * Any thread may call these, and none reads a file. All take null, and then do nothing. */
#pragma once

#include "collectors/collector.h"
#include "collectors/inputs/step_root.h"

/* Null under `--files none`. It keeps `context`, and starts its thread at the first input. */
InputCollector *inputs_new(const CollectorContext *context);
/* First reads what is left, for a second at most. */
void inputs_close(InputCollector *inputs);

/* At each exec, before any of that program's files. */
void inputs_note_exec(InputCollector *inputs, const LiveProcess *process, const RawExec *exec,
                      const RootQuery *root);
/* `files` were read by a toolchain, and are listed by raw_files_append. If that list leaves out
 * system headers, `search_path` is from system_include_directories; else it is null. */
void inputs_add(InputCollector *inputs, const StepRoot *step, Strings files,
                char *const *search_path);
/* Waits until the files so far have been read and closed, or until the monotonic deadline. */
void inputs_drain(InputCollector *inputs, int64_t deadline_ns);
