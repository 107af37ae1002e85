#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/output_names.h"
#include "report/format/printable.h"

static char *list_choices(const char *const *choices)
{
    return g_strjoinv(", ", (char **)choices);
}

int options_choose(const char *option, const char *word, const char *const *choices, GError **error)
{
    for (int i = 0; choices[i] != nullptr; i++) {
        if (g_ascii_strcasecmp(word, choices[i]) == 0)
            return i;
    }
    g_autofree char *list = list_choices(choices);
    fail(error, "%s cannot be '%s': choose from %s", option, word, list);
    return -1;
}

bool options_blame(const char *option, GError **error)
{
    g_prefix_error(error, "%s: ", option);
    return false;
}

/* GLib's own --help would print its "…" as "?" in the C locale. */
static void print_help(GOptionContext *context)
{
    g_autofree char *help = g_option_context_get_help(context, true, nullptr);
    g_autoptr(GString) text = g_string_new(help);
    g_string_replace(text, "…", "...", 0);
    puts(g_strchomp(text->str));
}

static bool check_options(Options *options, const Synopsis *synopsis, const char *format,
                          GError **error)
{
    options->files = options->files ?: g_new0(char *, 1);
    options->file_count = g_strv_length(options->files);
    if (options->file_count > synopsis->max_files)
        return fail(error, "unexpected argument '%s'; see `%s --help`",
                    options->files[synopsis->max_files], synopsis->name);
    if (g_strcmp0(options->output, "-") == 0 || g_strcmp0(options->output, "/dev/stdout") == 0)
        g_clear_pointer(&options->output, g_free);
    if (synopsis->formats == nullptr)
        return true;
    const char *asker = format != nullptr ? "--format" : "the format of the -o file";
    if (g_strcmp0(format, "md") == 0)
        format = "markdown";
    if (format == nullptr && options->output != nullptr)
        format = format_of_file_name(options->output);
    int index = format != nullptr ? options_choose(asker, format, synopsis->formats, error) : 0;
    options->format = index >= 0 ? synopsis->formats[index] : nullptr;
    return index >= 0;
}

bool options_parse(Options *options, const Synopsis *synopsis, const GOptionEntry *entries,
                   int argc, char **argv, GError **error)
{
    g_autofree char *format = nullptr;
    g_autofree char *formats =
        synopsis->formats != nullptr ? list_choices(synopsis->formats) : nullptr;
    gboolean help = false;
    const GOptionEntry output_entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format, formats, "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "Write to this file, by default in its extension's format", "OUT"},
        {},
    };
    const GOptionEntry common_entries[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", nullptr},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->files, nullptr, nullptr},
        {},
    };
    g_set_prgname(synopsis->name);
    g_autoptr(GOptionContext) context = g_option_context_new(synopsis->operands);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_summary(context, synopsis->summary);
    g_option_context_set_description(context, synopsis->examples);
    if (entries != nullptr)
        g_option_context_add_main_entries(context, entries, nullptr);
    if (synopsis->formats != nullptr)
        g_option_context_add_main_entries(context, output_entries, nullptr);
    g_option_context_add_main_entries(context, common_entries, nullptr);

    g_autoptr(GError) cause = nullptr;
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return fail(error, "%s; see `%s --help`", cause->message, synopsis->name);
    if (help) {
        print_help(context);
        exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_BAD_INPUT);
    }
    return check_options(options, synopsis, format, error);
}

void options_clear(Options *options)
{
    g_strfreev(options->files);
    g_free(options->output);
    *options = (Options){};
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = printable(message, g_get_charset(nullptr));
    fprintf(stderr, "buildstat: %s\n", safe);
}

int refuse(const GError *error)
{
    complain("%s", error->message);
    return EXIT_BAD_INPUT;
}
