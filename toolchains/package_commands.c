/* The command lines of Rust's and Go's tools, which build a package at a time. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/parsed_command.h"

/* `directory` is one of the package's own: ".../build/NAME-HASH". */
static void name_cargo_package(ParsedCommand *command, const char *directory)
{
    const char *name = path_name(directory), *hash = strrchr(name, '-');
    if (hash == nullptr)
        return;
    g_string_printf(command->name_buffer, "%.*s", (int)(hash - name), name);
    /* As rustc spells the package's own crate. */
    command->hints.package = g_strdelimit(command->name_buffer->str, "-", '_');
}

void parse_build_script(ParsedCommand *command, char *const *argv)
{
    name_cargo_package(command, path_parent(command->output_buffer, argv[0]));
    command->subject = command->hints.package;
}

/* `target` tells a package's other targets from its library, and may be null. */
static void name_target(ParsedCommand *command, const char *package, const char *target)
{
    g_string_assign(command->subject_buffer, package);
    if (target != nullptr)
        g_string_append_printf(command->subject_buffer, " (%s)", target);
    command->subject = command->subject_buffer->str;
}

static int sources_first(const void *a, const void *b)
{
    return is_source_file(*(const char *const *)b) - is_source_file(*(const char *const *)a);
}

/* What a package depends on is written NAME=PATH. */
static const char *without_name(const char *word)
{
    return strchr(word, '=') != nullptr && !is_source_file(word) ? strchr(word, '=') + 1 : word;
}

static const char *rustc_output(ParsedCommand *command, const char *folder, const char *type,
                                const char *suffix, bool only_checks)
{
    const char *extension = "";
    if (only_checks)
        extension = ".rmeta";
    else if (is_listed(type, "lib rlib"))
        extension = ".rlib";
    else if (strcmp(type, "bin") != 0)
        extension = strcmp(type, "staticlib") == 0 ? ".a" : ".so";
    const char *crate = command->hints.package ?: path_name(command->inputs->pdata[0]);
    g_string_printf(command->output_buffer, "%s/%s%.*s%s%s", folder, *extension ? "lib" : "",
                    (int)strcspn(crate, "."), crate, suffix, extension);
    return command->output_buffer->str;
}

void parse_rustc(ParsedCommand *command, char *const *argv)
{
    const char *folder = ".", *type = "bin", *emit = "link", *suffix = "", *value = nullptr;
    bool only_prints = false, is_test = false;
    while (*++argv != nullptr) {
        is_test |= strcmp(*argv, "--test") == 0;
        if (**argv != '-' && strcmp(path_extension(*argv), "rs") == 0) {
            command_add_input(command, *argv);
            command->kind = KIND_COMPILE;
        } else if (take_option(&value, &argv, "--extern") && strchr(value, '=') != nullptr) {
            command_add_input(command, without_name(value));
        } else if (take_option(&value, &argv, "--print")) {
            only_prints |= !matches_listed(value, "link-args* native-static-libs*");
        } else if (take_option(&value, &argv, "-C") && g_str_has_prefix(value, "extra-filename=")) {
            suffix = strchr(value, '=') + 1;
        } else if (!take_option(&command->hints.package, &argv, "--crate-name") &&
                   !take_option(&folder, &argv, "--out-dir") &&
                   !take_option(&type, &argv, "--crate-type") &&
                   !take_option(&emit, &argv, "--emit")) {
            take_option(&command->output, &argv, "-o");
        }
    }
    g_ptr_array_sort(command->inputs, sources_first);
    if (command->kind == KIND_COMPILE && strcmp(emit, "dep-info") == 0) {
        command->kind = KIND_OTHER;
        command->phase = PHASE_GENERATE;
    } else if (command->kind != KIND_COMPILE || only_prints) {
        command->kind = KIND_OTHER;
        command->phase = PHASE_CONFIGURE;
        command->hints.package = nullptr;
    }
    if (command->kind == KIND_COMPILE && command->output == nullptr)
        command->output = rustc_output(command, folder, type, suffix, !strstr(emit, "link"));
    if (g_str_has_suffix(command->output ?: "", ".rlib"))
        command_add_side_output(command, "rmeta");
    bool is_script = g_str_has_prefix(command->hints.package ?: "", "build_script_");
    if (is_script)
        name_cargo_package(command, folder);
    const char *target = is_test ? "test" : strcmp(type, "bin") == 0 ? type : nullptr;
    if (command->hints.package != nullptr)
        name_target(command, command->hints.package, is_script ? "build script" : target);
}

void parse_rustdoc(ParsedCommand *command, char *const *argv)
{
    parse_program(command, argv);
    while (*++argv != nullptr)
        take_option(&command->subject, &argv, "--crate-name");
}

/* Go builds each package in a temporary directory, and links a program in a subdirectory of that.
 */
static void find_go_work_directory(ParsedCommand *command, const char *given)
{
    GString *buffer = command->output_buffer;
    if (given != nullptr) {
        command->hints.work_directory = given;
        command->output = path_resolve(buffer, given, "_cgo_export.c");
    } else if (command->output != nullptr) {
        g_string_printf(buffer, command->kind == KIND_LINK ? "%s/../.." : "%s/..", command->output);
        command->hints.work_directory = buffer->str;
    }
}

/* Every program's package is called main, so it goes by its folder, as the program will. */
static void name_go_package(ParsedCommand *command, const char *package)
{
    bool is_test = false;
    for (guint i = 0; i < command->inputs->len; i++)
        is_test |= matches_listed(command->inputs->pdata[i], "*_test.go *_testmain.go");
    if (strcmp(package, "main") == 0 && !is_test && command->inputs->len > 0)
        command->subject_folder = path_parent(command->subject_buffer, command->inputs->pdata[0]);
    else
        name_target(command, package, is_test ? "test" : nullptr);
}

void parse_go_tool(ParsedCommand *command, char *const *argv)
{
    const char *name = path_name(argv[0]), *package = nullptr, *objects = nullptr;
    bool is_standard = false, makes_symbols = false;

    while (*++argv != nullptr) {
        is_standard |= is_listed(*argv, "-std -compiling-runtime");
        makes_symbols |= strcmp(*argv, "-gensymabis") == 0;
        if (argv[1] != nullptr && is_listed(*argv, "-p -importpath"))
            package = *++argv;
        else if (argv[1] != nullptr && is_listed(*argv, "-o -dynout"))
            command->output = *++argv;
        else if (**argv != '-' && is_listed(path_extension(*argv), "go s a o"))
            command_add_input(command, without_name(*argv));
        else
            take_option(&objects, &argv, "-objdir");
    }
    g_ptr_array_sort(command->inputs, sources_first);
    if (command->inputs->len == 0)
        command->phase = PHASE_CONFIGURE;
    else if (makes_symbols || strcmp(name, "cgo") == 0)
        command->phase = PHASE_GENERATE;
    else
        command->kind = strcmp(name, "link") == 0 ? KIND_LINK : KIND_COMPILE;
    find_go_work_directory(command, objects);
    if (command->kind == KIND_LINK && !g_str_has_suffix(command->output ?: "", "/a.out"))
        command->subject = command->output != nullptr ? path_name(command->output) : nullptr;
    if (package != nullptr) {
        name_go_package(command, package);
        const char *source = command->inputs->len > 0 ? command->inputs->pdata[0] : "";
        is_standard |= g_str_has_suffix(path_parent(command->name_buffer, source), package) &&
                       source[0] == '/' && strchr(package, '.') == nullptr &&
                       strstr(source, "/src/");
        g_string_printf(command->name_buffer, "%s%s", is_standard ? "std/" : "", package);
        command->hints.package = command->name_buffer->str;
    }
}
