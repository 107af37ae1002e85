/* Reads a live process's command, environment and directory, into buffers that it reuses. */
#pragma once

#include "recording/write/recorder.h"

/* What is kept of one exec. A longer command is cut, and marked as cut. */
enum { MAX_ARGUMENT_BYTES = 1 << 20, MAX_ENVIRONMENT_BYTES = 1 << 18 };

typedef struct ExecReader ExecReader;

ExecReader *exec_reader_new(void);
void exec_reader_free(ExecReader *reader);

/* Fills in all the text, which ends with a NUL and lasts until the next read. Arguments that `exec`
 * already has are kept, with its environment. Paths are as the process sees them. */
void exec_reader_read(ExecReader *reader, pid_t pid, RawExec *exec);

/* Its working directory as it sees it, or "". The text is new. */
char *process_read_directory(pid_t pid);
/* Its command line, as strings_split gives it. */
char **process_read_words(pid_t pid);
