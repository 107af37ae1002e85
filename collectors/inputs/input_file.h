/* Reads one of a compiler's inputs, and keeps nothing of it but an Input's figures and lines. */
#pragma once

#include <sys/stat.h>

#include "recording/write/row_writer.h"

/* With the size and the time of change alone. */
RecordedFile version_of(const struct stat *status);

/* Closes `fd`, which had `status` when it was opened. False if the file is too large, was made by a
 * toolchain, or changed meanwhile. `input` points to `path` and into `includes`. */
bool input_file_read(int fd, const struct stat *status, const char *path, GString *includes,
                     RawInput *input);
