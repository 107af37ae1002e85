/* The commands. A new one is a file that defines it, a name here, and a row in commands.c. */
#pragma once

#include "cli/options.h"

extern const Subcommand REPORT_COMMAND, PREDICT_COMMAND, COMPARE_COMMAND, CHECK_COMMAND,
    LIST_COMMAND, DOCTOR_COMMAND;

/* Null-terminated, in the order of the help. */
extern const Subcommand *const SUBCOMMANDS[];

/* Null if there is none of that name, or if the name is null. */
const Subcommand *subcommand_find(const char *name);
/* argv[0] is skipped. Returns the exit status. */
int subcommand_run(const Subcommand *command, int argc, char **argv);
