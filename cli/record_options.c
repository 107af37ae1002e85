#include "cli/record_options.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/quantity.h"

static const Synopsis SYNOPSIS = {
    .name = "buildstat",
    .operands = "-- COMMAND...",
    .summary = "Runs a build unchanged, and says where its time went and what held it back.\n\n"
               "Commands, each with its own --help:\n"
               "  report    Show a recording: text, JSON, Markdown, HTML, CSV, trace, OpenMetrics\n"
               "  predict   What other cores, -j, memory or disk would gain\n"
               "  compare   Why one run or host is slower than another\n"
               "  check     Enforce a budget, or catch a regression\n"
               "  list      Show past recordings\n"
               "  doctor    What this host can and cannot measure",
    .examples = "Examples:\n"
                "  buildstat -- make -j16\n"
                "  buildstat -o ci.buildstat --label runner=large -- cmake --build build\n"
                "  buildstat --cpus 2 --memory 4G -- cargo build\n"
                "  buildstat report --format html -o build.html",
    .max_files = SIZE_MAX,
};

static bool choose_method(RecordOptions *options, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, nullptr, true);
    g_ptr_array_add(names, "auto");
    for (const CollectorOps *const *method = CAPTURE_METHODS; *method != nullptr; method++)
        g_ptr_array_add(names, (void *)(*method)->name);
    int index = options_choose("--capture", name ?: "auto", (const char **)names->pdata, error);
    options->method = index > 0 ? CAPTURE_METHODS[index - 1] : nullptr;
    return index >= 0;
}

static bool split_labels(RecordOptions *options, GError **error)
{
    options->labels = g_array_new(false, false, sizeof(Label));
    for (char **text = options->label_text; text != nullptr && *text != nullptr; text++) {
        char *equals = strchr(*text, '=');
        if (equals == nullptr || equals == *text)
            return fail(error, "--label needs KEY=VALUE, not '%s'", *text);
        *equals = '\0';
        for (char **earlier = options->label_text; earlier < text; earlier++) {
            if (strcmp(*earlier, *text) == 0)
                return fail(error, "--label %s is given twice", *text);
        }
        g_array_append_vals(options->labels, &((Label){*text, equals + 1}), 1);
    }
    return true;
}

static bool read_limits(RequestedLimits *requested, const char *cpus, const char *memory,
                        GError **error)
{
    if (cpus != nullptr && !parse_cpus(cpus, &requested->cpus, error))
        return options_blame("--cpus", error);
    return memory == nullptr || parse_memory(memory, &requested->memory_bytes, error) ||
           options_blame("--memory", error);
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

static bool check_command(const Options *common, char *const *command, GError **error)
{
    if (common->file_count > 0 && subcommand_find(common->files[0]) != nullptr)
        return fail(error, "'%s' must come first, before any option", common->files[0]);
    if (common->file_count > 0)
        return fail(error,
                    "'%s' is not a buildstat command (see --help); to profile a program of that "
                    "name: buildstat -- %s ...",
                    common->files[0], common->files[0]);
    return *command != nullptr ||
           fail(error, "no command to run; for example: buildstat -- make -j8 (see --help)");
}

static bool takes_next_word(const char *word)
{
    return word[0] == '-' && strchr(word, '=') == nullptr && strcmp(word, "-q") != 0 &&
           strcmp(word, "--quiet") != 0;
}

bool record_options_parse(RecordOptions *options, int argc, char **argv, GError **error)
{
    int own_count = 1;
    while (own_count < argc && strcmp(argv[own_count], "--") != 0)
        own_count++;
    options->command = argv + MIN(own_count + 1, argc);
    /* In `buildstat make -j8`, the trouble is the missing "--" and not an unknown -j. */
    for (int i = 1; i + 1 < own_count; i++) {
        if (argv[i][0] != '-' && (i == 1 || !takes_next_word(argv[i - 1])))
            own_count = i + 1;
    }

    g_autofree char *capture = nullptr, *config = nullptr, *cpus = nullptr, *memory = nullptr;
    gboolean version = false;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "The recording (default: under $XDG_STATE_HOME/buildstat)", "FILE"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Print nothing", nullptr},
        {"capture", 0, 0, G_OPTION_ARG_FILENAME, &capture, "auto, bpf, ptrace or sample", "METHOD"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config,
         "Stage rules (default: ./" DEFAULT_CONFIG_PATH ", if present)", "FILE"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->label_text,
         "Keep a label in the recording; may be repeated", "KEY=VALUE"},
        {"cpus", 0, 0, G_OPTION_ARG_FILENAME, &cpus, "Rehearse on fewer cores", "N"},
        {"memory", 0, 0, G_OPTION_ARG_FILENAME, &memory, "Rehearse with less memory", "SIZE"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version", nullptr},
        {},
    };
    g_auto(Options) common = {};
    g_autofree char **own = g_memdup2(argv, (own_count + 1) * sizeof *argv);
    own[own_count] = nullptr;
    if (!options_parse(&common, &SYNOPSIS, entries, own_count, own, error))
        return false;
    if (version)
        exit(puts("buildstat " BUILDSTAT_VERSION) < 0);
    return check_command(&common, options->command, error) &&
           choose_method(options, capture, error) && split_labels(options, error) &&
           read_limits(&options->requested, cpus, memory, error) &&
           read_config(options, config, error);
}

void record_options_clear(RecordOptions *options)
{
    g_free(options->output);
    g_clear_pointer(&options->config, config_free);
    g_clear_pointer(&options->labels, g_array_unref);
    g_strfreev(options->label_text);
}
