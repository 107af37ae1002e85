/* For `--files all`: tells from the system calls at which tasks stop which files they use.
 *
 * A seccomp filter could spare the other stops, but it can never be taken off. Once the tracer had
 * let go of a process, or had died, each of that process's opens would fail. */
#pragma once

#include "collectors/collector.h"
#include "collectors/ptrace/kernel.h"

typedef struct FileStops FileStops;

FileStops *file_stops_new(const CollectorContext *context);
void file_stops_free(FileStops *stops);

void file_stops_exec(FileStops *stops, const LiveProcess *process, const RawExec *exec);
/* On entering and on leaving each call. True if the process has set out to serve a file system. */
bool file_stops_call(FileStops *stops, const LiveProcess *process, pid_t tid, const CallStop *call);
/* Once the process has died or been let go. */
void file_stops_end(FileStops *stops, const LiveProcess *process);
