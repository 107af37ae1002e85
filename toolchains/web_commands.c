/* The command lines of the compilers and bundlers of JavaScript and TypeScript. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/parsed_command.h"

static const char QUESTIONS[] = "-v --version -h --help --init --showConfig --service=*";
static const char OUTPUT_OPTIONS[] = "-o --file --outfile --outFile --out-file";

static bool is_config_file(const char *path)
{
    return is_listed(path_extension(path), "json js mjs cjs ts mts");
}

/* Most runs take their sources from a config file, and are known by its folder. */
static void name_project(ParsedCommand *command, const char *project)
{
    command->subject_folder =
        is_config_file(project) ? path_parent(command->name_buffer, project) : project;
    command->hints.target_directory = command->subject_folder;
}

void parse_bundler(ParsedCommand *command, char *const *argv)
{
    const char *project = ".";
    while (*++argv != nullptr) {
        const char *value = argv[1] != nullptr && *argv[1] != '-' ? argv[1] : nullptr;
        if (matches_listed(*argv, QUESTIONS))
            return;
        if (value != nullptr && (is_listed(*argv, "-p --project -b --build") ||
                                 (is_listed(*argv, "-c --config") && is_config_file(value))))
            project = *++argv;
        else if (value != nullptr && is_listed(*argv, OUTPUT_OPTIONS))
            command->output = *++argv;
        else if (**argv != '-' && is_listed(path_extension(*argv), "ts tsx mts cts js jsx mjs cjs"))
            command_add_input(command, *argv);
        else
            take_option(&command->output, &argv, "--outfile");
    }
    command->kind = KIND_COMPILE;
    command->hides_imports = true;
    command->source_count = command->inputs->len;
    if (command->source_count == 0)
        name_project(command, project);
}

void parse_web_framework(ParsedCommand *command, char *const *argv)
{
    if (g_strcmp0(argv[1], "build") == 0)
        parse_bundler(command, argv);
    else
        parse_subcommand(command, argv);
}
