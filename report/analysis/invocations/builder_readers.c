/* The command lines of build systems: where they work, and what they were asked for. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "report/analysis/invocations/readers.h"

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

/* Goals that every project has, and that so name no part of it. */
static const char COMMON_GOALS[] = "all all-am all-host all-target default build depend preinstall "
                                   "*-recursive _*";

static Phase phase_of_goal(const char *goal)
{
    for (size_t i = 0; i < G_N_ELEMENTS(GOAL_PHASES); i++) {
        if (matches_listed(goal, GOAL_PHASES[i].goals))
            return GOAL_PHASES[i].phase;
    }
    return PHASE_OTHER;
}

/* Goals of different phases, as in `make all install`, tell nothing about any one job. */
static void add_goal(Reading *reading, const char *goal, size_t earlier_goals)
{
    Phase phase = phase_of_goal(goal);
    reading->phase = earlier_goals == 0 || phase == reading->phase ? phase : PHASE_OTHER;
    reading->encloses = reading->phase == PHASE_CONFIGURE;
    bool is_name = earlier_goals == 0 && strpbrk(goal, "/.") == nullptr;
    reading->goal = is_name && !matches_listed(goal, COMMON_GOALS) ? goal : nullptr;
}

/* Each -C starts from the one before. */
static void change_directory(Reading *reading, const char *directory)
{
    if (reading->directory == nullptr || directory[0] == '/')
        g_string_assign(reading->output_buffer, directory);
    else
        g_string_append_printf(reading->output_buffer, "/%s", directory);
    reading->directory = reading->output_buffer->str;
}

static bool is_number(const char *word)
{
    return word[strspn(word, "0123456789.")] == '\0';
}

static void read_makefile_name(Reading *reading, const char *path)
{
    /* CMake gives each target a makefile in the target's own directory. */
    if (g_str_has_suffix(path, ".dir/build.make"))
        reading->subject = path_parent(reading->name_buffer, path);
    /* CMake's main makefile, or a source tree's, run again from a build tree as by `make O=DIR`. */
    reading->is_project = strcmp(path, "CMakeFiles/Makefile2") == 0 ||
                          (reading->directory != nullptr && path[0] == '/' &&
                           strcmp(path_name(path), "Makefile") == 0);
}

static void read_goals(Reading *reading, char *const *argv, const char *options_with_values)
{
    size_t goals = 0;
    while (*++argv != nullptr) {
        const char *value = option_value(&argv, "-C") ?: option_value(&argv, "--directory");
        if (value != nullptr) {
            change_directory(reading, value);
        } else if (matches_listed(*argv, "-sC -kC -wC") && argv[1] != nullptr) {
            change_directory(reading, *++argv);
        } else if ((value = option_value(&argv, "-f")) != nullptr) {
            read_makefile_name(reading, value);
        } else if (g_str_has_prefix(*argv, "obj=")) {
            reading->subject = *argv + strlen("obj="); /* Kbuild */
        } else if (is_listed(*argv, options_with_values)) {
            argv += argv[1] != nullptr;
        } else if (**argv != '-' && strchr(*argv, '=') == nullptr && !is_number(*argv)) {
            add_goal(reading, *argv, goals++);
        }
    }
}

void read_make(Reading *reading, char *const *argv)
{
    read_goals(reading, argv, "-I -o -W -E --file --makefile --include-dir --eval");
}

void read_ninja(Reading *reading, char *const *argv)
{
    read_goals(reading, argv, "-d -t -w");
    reading->is_project = true;
}

void read_subcommand(Reading *reading, char *const *argv)
{
    while (*++argv != nullptr && (**argv == '-' || **argv == '+'))
        continue;
    /* `cargo check` runs no test, and `go install` is mostly a build. */
    if (*argv != nullptr && is_listed(*argv, "test nextest bench runtest"))
        reading->phase = PHASE_TEST;
}

static void start_configuring(Reading *reading)
{
    reading->phase = PHASE_CONFIGURE;
    reading->encloses = true;
}

/* Takes the last of the words as the output, and the others as inputs. */
static void read_operands(Reading *reading, char *const *words)
{
    for (; words[1] != nullptr; words++)
        reading_add_input(reading, *words);
    reading->output = *words;
}

/* `words` follow -E. A copy that makes a source is a custom command, and the rest are chores. */
static void read_cmake_tool(Reading *reading, char *const *words)
{
    guint count = g_strv_length((char **)words);
    reading->is_chore =
        count < 3 || !is_listed(words[0], "copy copy_if_different create_symlink") ||
        !(is_source_file(words[count - 1]) || matches_listed(words[count - 1], "*.h *.hpp *.inc"));
    if (!reading->is_chore) {
        reading->phase = PHASE_GENERATE;
        read_operands(reading, words + 1);
    }
}

void read_cmake(Reading *reading, char *const *argv)
{
    const char *folder = nullptr;
    while (*++argv != nullptr) {
        const char *script = option_value(&argv, "-P");
        if (script != nullptr && g_str_has_prefix(path_name(script), "cmake_clean")) {
            reading->is_chore = true;
            return;
        }
        if (script != nullptr || strcmp(*argv, "--install") == 0) {
            bool installs =
                script == nullptr || strcmp(path_name(script), "cmake_install.cmake") == 0;
            reading->phase = installs ? PHASE_INSTALL : PHASE_GENERATE;
            return;
        }
        if (strcmp(*argv, "-E") == 0) {
            read_cmake_tool(reading, argv + 1);
            return;
        }
        if (is_listed(*argv, "--build --check-build-system --workflow --version")) {
            reading->is_chore = true;
            return;
        }
        folder = option_value(&argv, "-B") ?: folder;
    }
    reading->subject = folder;
    start_configuring(reading);
}

/* Meson ends the link of a shared library by listing its symbols in the target's directory. */
static void read_symbol_extractor(Reading *reading, char *const *files)
{
    reading->phase = PHASE_LINK;
    reading->encloses = true;
    reading_add_input(reading, files[0]);
    reading->output = files[2];
}

void read_meson(Reading *reading, char *const *argv)
{
    const char *verb = argv[1] ?: "";
    if (is_listed(verb, "test install"))
        reading->phase = phase_of_goal(verb);
    else if (g_strv_length((char **)argv) >= 7 && strcmp(argv[2], "symbolextractor") == 0)
        read_symbol_extractor(reading, argv + 4);
    else if (is_listed(verb, "compile --internal --version introspect dist devenv"))
        reading->is_chore = true;
    else
        start_configuring(reading);
}

void read_libtool(Reading *reading, char *const *argv)
{
    const char *mode = nullptr;
    while (mode == nullptr && *++argv != nullptr)
        mode = option_value(&argv, "--mode");
    for (Phase phase = 0; mode != nullptr && phase < PHASE_COUNT; phase++) {
        if (strcmp(mode, PHASE_NAMES[phase]) == 0)
            reading->phase = phase;
    }
}
