/* Which of the files that a toolchain reads are its users' code, and where it finds the rest. */
#pragma once

#include <glib.h>

/* False for an object, a library, or a temporary file of the toolchain's own. */
bool may_be_source(const char *path);

/* The directories in which a compiler looks for system headers, in order, as far as its options
 * and the usual layouts tell. A "*" in one stands for the newest version there, and many do not
 * exist. `executable` is the real path of the program. Null unless that is Clang or GCC's backend.
 */
GStrv system_include_directories(const char *executable, char *const *argv);
