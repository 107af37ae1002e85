/* Compilers and linkers take arguments from @files, which the build often deletes right after. */
#pragma once

#include "recording/recorder.h"

/* Records the exec, with the words of its response files if it names any. */
void record_exec_with_response_files(Recorder *recorder, RawExec exec);
