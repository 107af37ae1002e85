#include <glib.h>
#include <locale.h>
#include <string.h>

#include "cli/commands.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} SUBCOMMANDS[] = {
    {"report", command_report}, {"predict", command_predict}, {"compare", command_compare},
    {"check", command_check},   {"list", command_list},       {"doctor", command_doctor},
};

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(SUBCOMMANDS); i++) {
        if (strcmp(argv[1], SUBCOMMANDS[i].name) == 0)
            return SUBCOMMANDS[i].run(argc - 1, argv + 1);
    }
    return command_record(argc, argv);
}
