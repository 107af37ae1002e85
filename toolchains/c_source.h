/* Reads a C, C++ or Objective-C file in one pass, without preprocessing it. */
#pragma once

#include "toolchains/code_measures.h"
#include "toolchains/include_line.h"

/* Whether its extension is that of such a file. */
bool is_c_family_file(const char *path);
/* `text` is that of the file at `path`. Appends each of its #include lines to `includes`, as
 * include_line_append does, with a NUL. False, with nothing set, if it is in another language. */
bool c_source_scan(const char *path, const char *text, CodeMeasures *code, GString *includes);
