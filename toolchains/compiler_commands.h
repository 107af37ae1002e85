/* The command lines of compilers, linkers and archivers. */
#pragma once

#include "toolchains/parsed_command.h"

CommandParser parse_cc, parse_backend, parse_ld, parse_ar, parse_ranlib;
/* For any compiler that takes source files and perhaps -o. */
CommandParser parse_compiler;

/* Whether the command is "... -c ... SOURCE ... -o OBJECT", in any order. */
bool is_run_as_compiler(char *const *argv);
