/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

enum {
    EXIT_BUDGET_BROKEN = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_CANNOT_RECORD = 125,
};

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_predict(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_check(int argc, char **argv);
int command_list(int argc, char **argv);
int command_doctor(int argc, char **argv);

typedef int Subcommand(int argc, char **argv);
/* Null if there is none of that name. */
Subcommand *subcommand_find(const char *name);
