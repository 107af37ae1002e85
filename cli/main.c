#include <locale.h>
#include <sqlite3.h>

#include "cli/commands.h"
#include "cli/out_of_memory.h"

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    /* Its statistics take a lock at each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const char *first = argc > 1 ? argv[1] : "";
    const Subcommand *topic = subcommand_find(argc > 2 ? argv[2] : nullptr) ?: &RECORD_COMMAND;
    if (g_str_equal(first, "help"))
        return subcommand_run(topic, 2, (char *[]){argv[0], "--help"});
    if (g_str_equal(first, "__complete"))
        return options_print_completions(topic);
    const Subcommand *command = subcommand_find(first);
    if (command == nullptr)
        return record_build(argc, argv);
    out_of_memory_exits("", EXIT_BAD_INPUT);
    return subcommand_run(command, argc - 1, argv + 1);
}
