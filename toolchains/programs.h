/* Which programs make up a toolchain. */
#pragma once

#include <stdbool.h>

/* Whether `program`, a name or a path, is a compiler, assembler, linker or archiver, or a cache in
 * front of one. */
bool is_toolchain_program(const char *program);
