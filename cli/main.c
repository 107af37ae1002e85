#include <locale.h>
#include <stddef.h>

#include "cli/commands.h"
#include "cli/out_of_memory.h"

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    Subcommand *subcommand = argc > 1 ? subcommand_find(argv[1]) : nullptr;
    if (subcommand == nullptr)
        return command_record(argc, argv);
    out_of_memory_exits("", EXIT_BAD_INPUT);
    return subcommand(argc - 1, argv + 1);
}
