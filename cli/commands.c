#include "cli/commands.h"

#include <glib.h>

static int command_help(int argc, char **argv)
{
    Subcommand *topic = argc > 1 ? subcommand_find(argv[1]) : nullptr;
    return (topic ?: command_record)(2, (char *[]){argv[0], "--help", nullptr});
}

static const struct {
    const char *name;
    Subcommand *run;
} SUBCOMMANDS[] = {
    {"report", command_report}, {"predict", command_predict}, {"compare", command_compare},
    {"check", command_check},   {"list", command_list},       {"doctor", command_doctor},
    {"help", command_help},
};

Subcommand *subcommand_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SUBCOMMANDS); i++) {
        if (g_str_equal(name, SUBCOMMANDS[i].name))
            return SUBCOMMANDS[i].run;
    }
    return nullptr;
}
