#include <locale.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/out_of_memory.h"
#include "cli/record.h"
#include "cli/record_options.h"

/* What packaging/completion.* read: a line of TYPE:NAME:LETTER:PLACEHOLDER:CHOICES:HELP for each
 * option, each subcommand, and the operand or operands. */
static int print_completions(const Subcommand *command)
{
    static const char *const TYPES[] = {[OPTION_FLAG] = "flag",
                                        [OPTION_TEXT] = "text",
                                        [OPTION_FILE] = "file",
                                        [OPTION_LIST] = "list",
                                        [OPTION_REPEATED] = "repeated"};
    g_autoptr(GArray) values = options_of(command);
    for (guint i = 0; i < values->len; i++) {
        const Option *option = &g_array_index(values, OptionValue, i).option;
        g_autofree char *choices = choices_join(option->choices, " ");
        printf("%s:%s:%.1s:%s:%s:%s\n", TYPES[option->type], option->name, &option->letter,
               option->placeholder ?: "", choices, option->help ?: "");
    }
    for (auto each = command->subcommands; each != nullptr && *each != nullptr; each++)
        printf("subcommand:%s::::%s\n", (*each)->name, (*each)->purpose);
    if (command->name != nullptr && command->max_files > 0)
        puts(command->max_files > 1 ? "operands" : "operand");
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    const char *first = argc > 1 ? argv[1] : "";
    const Subcommand *topic = subcommand_find(argc > 2 ? argv[2] : nullptr) ?: &RECORD_COMMAND;
    if (g_str_equal(first, "help"))
        return subcommand_run(topic, 2, (char *[]){argv[0], "--help"});
    if (g_str_equal(first, "__complete"))
        return print_completions(topic);
    const Subcommand *command = subcommand_find(first);
    if (command == nullptr)
        return record_build(argc, argv);
    out_of_memory_exits("", EXIT_BAD_INPUT);
    return subcommand_run(command, argc - 1, argv + 1);
}
