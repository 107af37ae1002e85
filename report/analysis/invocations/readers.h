/* Reads what a command line says about its work. Each family of tools has a reader. */
#pragma once

#include "report/analysis/profile.h"

/* Paths are as they were typed. Text points into the command line or into the two buffers. */
typedef struct {
    Kind kind;
    Phase phase;
    bool is_chore;   /* this run is a ROLE_UTILITY's kind of work */
    bool encloses;   /* all that it starts has its phase and component, compilers too */
    bool is_project; /* it builds a whole tree, even where another builder started it */
    GPtrArray *inputs;
    const char *output;
    const char *directory; /* that it changes to */
    const char *subject;   /* the directory that it builds, where that is another */
    const char *component; /* the crate or package that it builds */
    const char *goal;      /* its one goal, if that is a name of the project's own */
    GString *output_buffer;
    GString *name_buffer;
} Reading;

/* argv[0] is the tool. */
typedef void Reader(Reading *reading, char *const *argv);

Reader read_program; /* any program at all */

/* toolchain_readers.c */
Reader read_cc, read_backend, read_ld, read_ar, read_ranlib;
Reader read_compiler; /* any compiler that takes source files and perhaps -o */

/* builder_readers.c */
Reader read_make, read_ninja, read_cmake, read_meson, read_subcommand, read_libtool;

/* package_readers.c */
Reader read_rustc, read_build_script, read_go_tool;

bool is_source_file(const char *path);
bool is_object_file(const char *path);

/* The value of `option` if **argv is that option, written "-o X", "-oX", "--out X" or "--out=X".
 * *argv is then left at the last word that was used. */
const char *option_value(char *const **argv, const char *option);
/* The same, but only sets `*value` where there is one. */
bool take_option(const char **value, char *const **argv, const char *option);
void reading_add_input(Reading *reading, const char *path);
