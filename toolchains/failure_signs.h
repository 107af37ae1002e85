/* What tools' exit statuses and settings say about a failure. */
#pragma once

/* Whether a program runs all of its children, and fails only at the end if any did. */
bool keeps_going_after_failure(const char *program, char *const *argv);
/* Whether a shell that ended so found no program for a command. */
bool is_not_found_status(int wait_status);
/* Whether a part of a toolchain that ended so reports a bug of its own. */
bool is_internal_error(const char *program, int wait_status);

/* A new list of the programs that a shell's `-c` script starts with, in order, up to the first that
 * might be skipped or whose name is computed. */
char **shell_sure_commands(char *const *argv);

/* Whether build tools run the program that a variable of this name gives. */
bool names_a_program(const char *variable);
