/* Compilers and linkers take arguments from @files, which the build often deletes right after. */
#pragma once

#include "collectors/proc/root.h"
#include "recording/write/row_writer.h"

/* If the exec names any, fills in its `expanded`, which is kept in `words`. Its directory must end
 * with a NUL. */
void expand_response_files(RawExec *exec, const RootQuery *root, GString *words);
