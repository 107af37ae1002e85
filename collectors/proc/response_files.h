/* Compilers and linkers take arguments from @files, which the build often deletes right after. */
#pragma once

#include "collectors/proc/root.h"
#include "recording/write/row_writer.h"

bool names_response_files(const RawExec *exec);

/* For an exec that names some: fills in `expanded`, which is kept in `words`. `root` is the
 * process's, and is closed. */
void read_response_files(RawExec *exec, Root root, GString *words);
