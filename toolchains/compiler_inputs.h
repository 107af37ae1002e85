/* Which of the files that a toolchain reads are its users' code, and where it finds the rest. */
#pragma once

#include "toolchains/programs.h"

/* False for an archiver, which packs files without understanding them. */
bool reads_code(const Tool *toolchain);
/* False for an object, a library, or a temporary file of the toolchain or of `configure`. */
bool may_be_source(const char *path);

enum { TOOL_OUTPUT_MAGIC_BYTES = 8 };
/* For those that their names do not give away. `start` is the file's first bytes, and a NUL. */
bool is_tool_output(const char *start);

/* Where a compile's own code is. The paths are absolute. */
typedef struct {
    GStrv files;        /* its sources, and the headers that its options include */
    GStrv directories;  /* that its options add to the search for headers, in order */
    guint first_angled; /* those before it are searched only for names in quotes */
} OwnCode;

/* False, with nothing to clear, unless it is a driver that compiles C or one of its relatives. */
bool own_code_of(char *const *argv, const char *directory, OwnCode *code);
void own_code_clear(OwnCode *code);

/* The directories in which a compiler looks for system headers, in order, as far as its options
 * and the usual layouts tell. They are patterns, of whose matches the newest counts, and many match
 * nothing. `executable` is the program's real path, and `directory` is where it runs. Null unless
 * it is Clang or GCC's backend. */
GStrv system_include_directories(const char *executable, char *const *argv, const char *directory);
