#include "cli/commands.h"

#include <stdlib.h>

extern const Subcommand REPORT_COMMAND, HEADERS_COMMAND, WHY_COMMAND, PREDICT_COMMAND,
    COMPARE_COMMAND, CHECK_COMMAND, TREND_COMMAND, LIST_COMMAND, DOCTOR_COMMAND;

const Subcommand *const SUBCOMMANDS[] = {
    &REPORT_COMMAND, &HEADERS_COMMAND, &WHY_COMMAND,  &PREDICT_COMMAND, &COMPARE_COMMAND,
    &CHECK_COMMAND,  &TREND_COMMAND,   &LIST_COMMAND, &DOCTOR_COMMAND,  nullptr,
};

const Subcommand *subcommand_find(const char *name)
{
    auto command = SUBCOMMANDS;
    while (*command != nullptr && g_strcmp0(name, (*command)->name) != 0)
        command++;
    return *command;
}

int subcommand_run(const Subcommand *command, int argc, char **argv)
{
    g_auto(Options) options = {};
    g_autoptr(GError) error = nullptr;
    if (options_parse(&options, command, argc, argv, &error) && command->run(&options, &error))
        return EXIT_SUCCESS;
    if (error == nullptr)
        return EXIT_BUDGET_BROKEN;
    complain("%s", error->message);
    return EXIT_BAD_INPUT;
}
