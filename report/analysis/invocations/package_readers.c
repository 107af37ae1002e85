/* The command lines of Rust's and Go's tools, which build a package at a time. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "report/analysis/invocations/readers.h"

/* `directory` is one of the package's own: ".../build/NAME-HASH". */
static void name_cargo_package(Reading *reading, const char *directory)
{
    const char *name = path_name(directory), *hash = strrchr(name, '-');
    if (hash == nullptr)
        return;
    g_string_printf(reading->name_buffer, "%.*s", (int)(hash - name), name);
    /* As rustc spells the package's own crate. */
    reading->component = g_strdelimit(reading->name_buffer->str, "-", '_');
}

void read_build_script(Reading *reading, char *const *argv)
{
    name_cargo_package(reading, path_parent(reading->output_buffer, argv[0]));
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

static const char *rustc_output(Reading *reading, const char *folder, const char *type,
                                const char *suffix, bool only_checks)
{
    const char *extension = "";
    if (only_checks)
        extension = ".rmeta";
    else if (is_listed(type, "lib rlib"))
        extension = ".rlib";
    else if (strcmp(type, "bin") != 0)
        extension = strcmp(type, "staticlib") == 0 ? ".a" : ".so";
    const char *crate = reading->component ?: path_name(reading->inputs->pdata[0]);
    g_string_printf(reading->output_buffer, "%s/%s%.*s%s%s", folder, *extension ? "lib" : "",
                    (int)strcspn(crate, "."), crate, suffix, extension);
    return reading->output_buffer->str;
}

void read_rustc(Reading *reading, char *const *argv)
{
    const char *folder = ".", *type = "bin", *emit = "link", *suffix = "", *value = nullptr;
    while (*++argv != nullptr) {
        if (**argv != '-' && strcmp(path_extension(*argv), "rs") == 0) {
            reading_add_input(reading, *argv);
            reading->kind = KIND_COMPILE;
        } else if (take_option(&value, &argv, "--extern") && strchr(value, '=') != nullptr) {
            reading_add_input(reading, without_name(value));
        } else if (take_option(&value, &argv, "-C") && g_str_has_prefix(value, "extra-filename=")) {
            suffix = strchr(value, '=') + 1;
        } else if (!take_option(&reading->component, &argv, "--crate-name") &&
                   !take_option(&folder, &argv, "--out-dir") &&
                   !take_option(&type, &argv, "--crate-type") &&
                   !take_option(&emit, &argv, "--emit")) {
            take_option(&reading->output, &argv, "-o");
        }
    }
    g_ptr_array_sort(reading->inputs, sources_first);
    if (reading->kind != KIND_COMPILE) {
        reading->phase = PHASE_CONFIGURE;
        reading->component = nullptr;
    }
    if (reading->kind == KIND_COMPILE && reading->output == nullptr)
        reading->output = rustc_output(reading, folder, type, suffix, !strstr(emit, "link"));
    if (g_str_has_prefix(reading->component ?: "", "build_script_"))
        name_cargo_package(reading, folder);
}

void read_go_tool(Reading *reading, char *const *argv)
{
    const char *name = path_name(argv[0]), *package = nullptr;
    bool is_standard = false, makes_symbols = false;

    while (*++argv != nullptr) {
        is_standard |= is_listed(*argv, "-std -compiling-runtime");
        makes_symbols |= strcmp(*argv, "-gensymabis") == 0;
        if (argv[1] != nullptr && is_listed(*argv, "-p -importpath"))
            package = *++argv;
        else if (argv[1] != nullptr && is_listed(*argv, "-o -dynout"))
            reading->output = *++argv;
        else if (argv[1] != nullptr && strcmp(*argv, "-objdir") == 0)
            reading->output = path_resolve(reading->output_buffer, *++argv, "_cgo_export.c");
        else if (**argv != '-' && is_listed(path_extension(*argv), "go s a o"))
            reading_add_input(reading, without_name(*argv));
    }
    g_ptr_array_sort(reading->inputs, sources_first);
    if (reading->inputs->len == 0)
        reading->phase = PHASE_CONFIGURE;
    else if (makes_symbols || strcmp(name, "cgo") == 0)
        reading->phase = PHASE_GENERATE;
    else
        reading->kind = strcmp(name, "link") == 0 ? KIND_LINK : KIND_COMPILE;
    if (package != nullptr) {
        const char *source = reading->inputs->len > 0 ? reading->inputs->pdata[0] : "";
        is_standard |= g_str_has_suffix(path_parent(reading->name_buffer, source), package) &&
                       source[0] == '/' && strchr(package, '.') == nullptr &&
                       strstr(source, "/src/");
        g_string_printf(reading->name_buffer, "%s%s", is_standard ? "std/" : "", package);
        reading->component = reading->name_buffer->str;
    }
}
