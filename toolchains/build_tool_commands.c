/* The command lines of build systems: where they work, and what they were asked for. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/parsed_command.h"

static const struct {
    Phase phase;
    const char *goals;
} GOAL_PHASES[] = {
    {PHASE_CONFIGURE,
     "configure configure-* reconfigure config *.config *defconfig *oldconfig "
     "*modconfig *noconfig *yesconfig tinyconfig syncconfig menuconfig randconfig"},
    {PHASE_TEST, "check check-* installcheck distcheck test tests test-* bench nextest"},
    {PHASE_INSTALL, "install install-* install/* *_install"},
};

/* Goals that name no one part of a project. GCC's stage3-bubble runs all three of its passes. */
static const char COMMON_GOALS[] = "all all-am all-host all-target default build depend preinstall "
                                   "*-recursive *-bubble _*";

static Phase phase_of_goal(const char *goal)
{
    for (size_t i = 0; i < G_N_ELEMENTS(GOAL_PHASES); i++) {
        if (matches_listed(goal, GOAL_PHASES[i].goals))
            return GOAL_PHASES[i].phase;
    }
    return PHASE_OTHER;
}

/* Goals of different phases, as in `make all install`, tell nothing about any one job. */
static void add_goal(ParsedCommand *command, const char *goal, size_t earlier_goals)
{
    Phase phase = phase_of_goal(goal);
    command->phase = earlier_goals == 0 || phase == command->phase ? phase : PHASE_OTHER;
    command->encloses = command->phase == PHASE_CONFIGURE;
    command->has_test_goal |= phase == PHASE_TEST;
    bool is_name = earlier_goals == 0 && strpbrk(goal, "/.") == nullptr;
    command->hints.goal = is_name && !matches_listed(goal, COMMON_GOALS) ? goal : nullptr;
}

/* Each -C starts from the one before. */
static void change_directory(ParsedCommand *command, const char *directory)
{
    if (command->hints.directory == nullptr || directory[0] == '/')
        g_string_assign(command->output_buffer, directory);
    else
        g_string_append_printf(command->output_buffer, "/%s", directory);
    command->hints.directory = command->output_buffer->str;
}

/* The value of -j or -l is optional, so a word that could be one is no goal. */
static bool is_goal(const char *word)
{
    return *word != '-' && strchr(word, '=') == nullptr &&
           word[strspn(word, "0123456789.")] != '\0';
}

static void parse_makefile_name(ParsedCommand *command, const char *path)
{
    /* CMake gives each target a makefile in the target's own directory. */
    if (g_str_has_suffix(path, ".dir/build.make"))
        command->hints.target_directory = path_parent(command->name_buffer, path);
    /* CMake's main makefile, or a source tree's, run again from a build tree as by `make O=DIR`. */
    command->hints.is_project = strcmp(path, "CMakeFiles/Makefile2") == 0 ||
                                (command->hints.directory != nullptr && path[0] == '/' &&
                                 strcmp(path_name(path), "Makefile") == 0);
}

static void parse_goals(ParsedCommand *command, char *const *argv, const char *options_with_values)
{
    static const char FLAGS[] = "BRiknrsw";
    size_t goals = 0;
    while (*++argv != nullptr) {
        const char *value =
            grouped_option_value(&argv, FLAGS, 'C') ?: option_value(&argv, "--directory");
        if (value != nullptr) {
            change_directory(command, value);
        } else if ((value = grouped_option_value(&argv, FLAGS, 'f')) != nullptr) {
            parse_makefile_name(command, value);
        } else if (g_str_has_prefix(*argv, "obj=")) {
            command->hints.target_directory = *argv + strlen("obj="); /* Kbuild */
        } else if (is_listed(*argv, options_with_values)) {
            argv += argv[1] != nullptr;
        } else if (is_goal(*argv)) {
            add_goal(command, *argv, goals++);
        }
    }
}

void parse_make(ParsedCommand *command, char *const *argv)
{
    parse_goals(command, argv, "-I -o -W -E --file --makefile --include-dir --eval");
}

void parse_ninja(ParsedCommand *command, char *const *argv)
{
    parse_goals(command, argv, "-d -t -w");
    command->hints.is_project = true;
}

void parse_subcommand(ParsedCommand *command, char *const *argv)
{
    while (*++argv != nullptr && (**argv == '-' || **argv == '+'))
        continue;
    /* `cargo check` runs no test, and `go install` is mostly a build. */
    if (*argv != nullptr && is_listed(*argv, "test nextest bench runtest"))
        command->phase = PHASE_TEST;
}

static void start_configuring(ParsedCommand *command)
{
    command->phase = PHASE_CONFIGURE;
    command->encloses = true;
}

/* `words` follow -E. Only a copy that makes a source is a custom command. */
static void parse_cmake_tool(ParsedCommand *command, char *const *words)
{
    guint count = g_strv_length((char **)words);
    command->is_utility =
        count < 3 || !is_listed(words[0], "copy copy_if_different create_symlink") ||
        !(is_source_file(words[count - 1]) || matches_listed(words[count - 1], "*.h *.hpp *.inc"));
    if (command->is_utility)
        return;
    command->phase = PHASE_GENERATE;
    command->output = words[count - 1];
    for (guint i = 1; i < count - 1; i++)
        command_add_input(command, words[i]);
}

void parse_cmake(ParsedCommand *command, char *const *argv)
{
    const char *folder = nullptr;
    while (*++argv != nullptr) {
        const char *script = option_value(&argv, "-P");
        if (script != nullptr && g_str_has_prefix(path_name(script), "cmake_clean")) {
            command->is_utility = true;
            return;
        }
        if (script != nullptr || strcmp(*argv, "--install") == 0) {
            bool installs =
                script == nullptr || strcmp(path_name(script), "cmake_install.cmake") == 0;
            command->phase = installs ? PHASE_INSTALL : PHASE_GENERATE;
            return;
        }
        if (strcmp(*argv, "-E") == 0) {
            parse_cmake_tool(command, argv + 1);
            return;
        }
        if (is_listed(*argv, "--build --check-build-system --workflow --version")) {
            command->is_utility = true;
            return;
        }
        folder = option_value(&argv, "-B") ?: folder;
    }
    command->hints.target_directory = folder;
    start_configuring(command);
}

/* Meson ends the link of a shared library by listing its symbols in the target's directory. */
static void parse_symbol_extractor(ParsedCommand *command, char *const *files)
{
    command->phase = PHASE_LINK;
    command->encloses = true;
    command_add_input(command, files[0]);
    command->output = files[2];
}

void parse_meson(ParsedCommand *command, char *const *argv)
{
    const char *verb = argv[1] ?: "";
    command->hints.builds_first = is_listed(verb, "test install");
    if (command->hints.builds_first)
        command->phase = phase_of_goal(verb);
    else if (g_strv_length((char **)argv) >= 7 && strcmp(argv[2], "symbolextractor") == 0)
        parse_symbol_extractor(command, argv + 4);
    else if (is_listed(verb, "compile --version introspect dist devenv") ||
             (strcmp(verb, "--internal") == 0 && g_strcmp0(argv[2], "regenerate") != 0))
        command->is_utility = true;
    else
        start_configuring(command);
}

void parse_libtool(ParsedCommand *command, char *const *argv)
{
    const char *mode = nullptr;
    while (mode == nullptr && *++argv != nullptr)
        mode = option_value(&argv, "--mode");
    for (Phase phase = 0; mode != nullptr && phase < PHASE_COUNT; phase++) {
        if (strcmp(mode, PHASE_NAMES[phase]) == 0)
            command->phase = phase;
    }
}
