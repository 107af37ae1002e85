#include "cli/record_options.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/quantity.h"

static const char *capture_choices(size_t index)
{
    if (index == 0)
        return "auto";
    return CAPTURE_METHODS[index - 1] != nullptr ? CAPTURE_METHODS[index - 1]->name : nullptr;
}

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_FILE, "FILE", "The recording (default: under $XDG_STATE_HOME/buildstat)",
     nullptr},
    {"quiet", 'q', OPTION_FLAG, nullptr, "Print nothing", nullptr},
    {"capture", 0, OPTION_TEXT, "METHOD", nullptr, capture_choices},
    {"config", 0, OPTION_FILE, "FILE",
     "Stage rules (default: ./" DEFAULT_CONFIG_PATH ", if present)", nullptr},
    {"label", 0, OPTION_REPEATED, "KEY=VALUE", "Keep a label in the recording; may be repeated",
     nullptr},
    {"cpus", 0, OPTION_TEXT, "N", "Rehearse on fewer cores", nullptr},
    {"memory", 0, OPTION_TEXT, "SIZE", "Rehearse with less memory", nullptr},
    {"version", 0, OPTION_FLAG, nullptr, "Show the version", nullptr},
    {},
};

const Subcommand RECORD_COMMAND = {
    .operands = "-- COMMAND...",
    .summary = "Runs a build unchanged, and says where its time went and what held it back.\n\n"
               "Commands, each with its own --help:",
    .examples = "  buildstat -- make -j16\n"
                "  buildstat -o ci.buildstat --label runner=large -- cmake --build build\n"
                "  buildstat --cpus 2 --memory 4G -- cargo build\n"
                "  buildstat report --format html -o build.html",
    .options = OPTIONS,
    .max_files = SIZE_MAX,
    .subcommands = SUBCOMMANDS,
};

static bool choose_method(RecordOptions *options, const char *name, GError **error)
{
    int index = options_choose("--capture", name, capture_choices, error);
    options->method = index > 0 ? CAPTURE_METHODS[index - 1] : nullptr;
    return index >= 0;
}

static bool split_labels(RecordOptions *options, char **texts, GError **error)
{
    options->labels = g_array_new(false, false, sizeof(Label));
    for (char **text = texts; text != nullptr && *text != nullptr; text++) {
        char *equals = strchr(*text, '=');
        if (equals == nullptr || equals == *text)
            return fail(error, "--label needs KEY=VALUE, not '%s'", *text);
        *equals = '\0';
        for (char **earlier = texts; earlier < text; earlier++) {
            if (strcmp(*earlier, *text) == 0)
                return fail(error, "--label %s is given twice", *text);
        }
        g_array_append_vals(options->labels, &((Label){*text, equals + 1}), 1);
    }
    return true;
}

static bool read_limits(RequestedLimits *requested, const Options *typed, GError **error)
{
    const char *cpus = option_text(typed, "cpus"), *memory = option_text(typed, "memory");
    if (cpus != nullptr && !parse_cpus(cpus, &requested->cpus, error))
        g_prefix_error(error, "--cpus: ");
    else if (memory != nullptr && !parse_memory(memory, &requested->memory_bytes, error))
        g_prefix_error(error, "--memory: ");
    else
        return true;
    return false;
}

/* Trouble with a file that the user did not name must not stop their build. */
static bool read_config(RecordOptions *options, const char *path, GError **error)
{
    if (path != nullptr)
        return (options->config = config_load(path, error)) != nullptr;
    if (!g_file_test(DEFAULT_CONFIG_PATH, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GError) cause = nullptr;
    options->config = config_load(DEFAULT_CONFIG_PATH, &cause);
    if (options->config == nullptr && !options->quiet)
        complain("%s; going on without it", cause->message);
    return true;
}

static bool check_command(const char *operand, char *const *command, GError **error)
{
    if (subcommand_find(operand) != nullptr || g_strcmp0(operand, "help") == 0)
        return fail(error, "'%s' must come first, before any option", operand);
    if (operand != nullptr)
        return fail(error,
                    "'%s' is not a buildstat command (see --help); to profile a program of that "
                    "name: buildstat -- %s ...",
                    operand, operand);
    return *command != nullptr ||
           fail(error, "no command to run; for example: buildstat -- make -j8 (see --help)");
}

bool record_options_parse(RecordOptions *options, int argc, char **argv, GError **error)
{
    int own_count = 1;
    while (own_count < argc && strcmp(argv[own_count], "--") != 0)
        own_count++;
    Options *typed = &options->typed;
    if (!options_parse(typed, &RECORD_COMMAND, own_count, argv, error))
        return false;
    if (option_flag(typed, "version"))
        exit(puts("buildstat " BUILDSTAT_VERSION) < 0);
    options->command = argv + MIN(own_count + 1, argc);
    options->output = option_text(typed, "output");
    options->quiet = option_flag(typed, "quiet");
    return check_command(typed->files[0], options->command, error) &&
           choose_method(options, option_text(typed, "capture"), error) &&
           split_labels(options, option_texts(typed, "label"), error) &&
           read_limits(&options->requested, typed, error) &&
           read_config(options, option_text(typed, "config"), error);
}

void record_options_clear(RecordOptions *options)
{
    options_clear(&options->typed);
    g_clear_pointer(&options->config, config_free);
    g_clear_pointer(&options->labels, g_array_unref);
}
