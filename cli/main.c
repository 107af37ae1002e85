#include <locale.h>
#include <stddef.h>

#include "cli/commands.h"

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    Subcommand *subcommand = argc > 1 ? subcommand_find(argv[1]) : NULL;
    return subcommand != NULL ? subcommand(argc - 1, argv + 1) : command_record(argc, argv);
}
