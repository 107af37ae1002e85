/* The subcommands. A new one is a file that defines it, and its name in commands.c. */
#pragma once

#include "cli/options.h"

/* Null-terminated, in the order of the help. */
extern const Subcommand *const SUBCOMMANDS[];

/* Null if there is none of that name, or if the name is null. */
const Subcommand *subcommand_find(const char *name);
/* argv[0] is skipped. Returns the exit status. */
int subcommand_run(const Subcommand *command, int argc, char **argv);

/* `buildstat -- COMMAND` ends as the command did, or returns the exit status if it was never run.
 */
extern const Subcommand RECORD_COMMAND;
int record_build(int argc, char **argv);
