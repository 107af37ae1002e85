#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "report/format/formats.h"
#include "report/format/printable.h"

/* An option, and what the command line gave it. */
typedef struct {
    Option option;
    gboolean flag;
    char **texts; /* null, or null-terminated */
} OptionValue;

static char *choices_join(Choices *choices, const char *separator)
{
    GString *list = g_string_new(nullptr);
    for (size_t i = 0; choices != nullptr && choices(i) != nullptr; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? separator : "", choices(i));
    return g_string_free(list, false);
}

bool option_count(const Options *options, const char *name, uint32_t *count, GError **error)
{
    const char *text = option_text(options, name);
    guint64 value = 0;
    if (text != nullptr && !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &value, nullptr))
        return fail(error, "--%s takes a whole number from 1 up, not '%s'", name, text);
    *count = (uint32_t)value;
    return true;
}

int options_choose(const char *option, const char *word, Choices *choices, GError **error)
{
    for (int i = 0; choices(i) != nullptr; i++) {
        if (word == nullptr || g_ascii_strcasecmp(word, choices(i)) == 0)
            return i;
    }
    g_autofree char *list = choices_join(choices, ", ");
    fail(error, "%s cannot be '%s': choose from %s", option, word, list);
    return -1;
}

static void add_option(GArray *values, Option option)
{
    g_array_append_vals(values, &(OptionValue){.option = option}, 1);
}

/* A new array of OptionValue: the command's own options and the common ones, none of them given. */
static GArray *options_of(const Subcommand *command)
{
    GArray *values = g_array_new(false, false, sizeof(OptionValue));
    for (const Option *own = command->options; own != nullptr && own->name != nullptr; own++)
        add_option(values, *own);
    if (command->formats != nullptr) {
        add_option(values,
                   (Option){"format", 'f', OPTION_TEXT, "FORMAT", nullptr, command->formats});
        add_option(values,
                   (Option){"output", 'o', OPTION_FILE, "OUT",
                            "Write to this file, by default in its extension's format", nullptr});
    }
    add_option(values, (Option){"help", 'h', OPTION_FLAG, nullptr, "Show this help", nullptr});
    return values;
}

static const OptionValue *value_of(const Options *options, const char *name)
{
    for (guint i = 0; i < options->values->len; i++) {
        const OptionValue *value = &g_array_index(options->values, OptionValue, i);
        if (g_str_equal(value->option.name, name))
            return value;
    }
    g_assert_not_reached();
}

bool option_flag(const Options *options, const char *name)
{
    return value_of(options, name)->flag;
}

char **option_texts(const Options *options, const char *name)
{
    return value_of(options, name)->texts;
}

char *option_text(const Options *options, const char *name)
{
    char **texts = option_texts(options, name);
    return texts != nullptr ? texts[g_strv_length(texts) - 1] : nullptr;
}

/* Values are read as file names: G_OPTION_ARG_STRING takes only ASCII in the C locale. */
static GOptionContext *context_new(const Subcommand *command, Options *options)
{
    GOptionContext *context = g_option_context_new(command->operands);
    g_option_context_set_help_enabled(context, false);
    /* In `buildstat make -j8`, the trouble is the missing "--" and not an unknown -j. */
    g_option_context_set_strict_posix(context, command->name == nullptr);
    for (guint i = 0; i < options->values->len; i++) {
        OptionValue *value = &g_array_index(options->values, OptionValue, i);
        const Option *option = &value->option;
        bool is_flag = option->type == OPTION_FLAG;
        g_autofree char *choices = choices_join(option->choices, ", ");
        GOptionEntry entry = {
            .long_name = option->name,
            .short_name = option->letter,
            .arg = is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = is_flag ? (void *)&value->flag : (void *)&value->texts,
            .description = option->help ?: g_intern_string(choices),
            .arg_description = option->placeholder,
        };
        g_option_context_add_main_entries(context, (GOptionEntry[]){entry, {}}, nullptr);
    }
    GOptionEntry files = {G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
                          .arg_data = &options->files};
    g_option_context_add_main_entries(context, (GOptionEntry[]){files, {}}, nullptr);
    return context;
}

static void print_help(GOptionContext *context, const Subcommand *command)
{
    g_autoptr(GString) summary = g_string_new(command->summary);
    for (auto each = command->subcommands; each != nullptr && *each != nullptr; each++)
        g_string_append_printf(summary, "\n  %-9s %s", (*each)->name, (*each)->purpose);
    g_option_context_set_summary(context, summary->str);
    g_autofree char *help = g_option_context_get_help(context, true, nullptr);
    g_autoptr(GString) text = g_string_new(help);
    /* GLib's own --help would print this as "?" in the C locale. */
    g_string_replace(text, "…", "...", 0);
    printf("%sExamples:\n%s\n", text->str, command->examples);
}

/* What packaging/completion.* read: a line of TYPE:NAME:LETTER:PLACEHOLDER:CHOICES:HELP for each
 * option, each subcommand, and the operand or operands. */
int options_print_completions(const Subcommand *command)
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

/* A copy of `word`. GOption would read make's -j8 as two letters, so that becomes --jobs=8. */
static char *expand_short_option(const Subcommand *command, const char *word)
{
    for (const Option *own = command->options; own != nullptr && own->name != nullptr; own++) {
        if (own->type == OPTION_TEXT && own->letter != 0 && word[0] == '-' &&
            word[1] == own->letter && g_ascii_isdigit(word[2]))
            return g_strconcat("--", own->name, "=", word + 2, nullptr);
    }
    return g_strdup(word);
}

static bool choose_output(Options *options, Choices *formats, GError **error)
{
    const char *format = option_text(options, "format"), *output = option_text(options, "output");
    if (g_strcmp0(output, "-") != 0 && g_strcmp0(output, "/dev/stdout") != 0)
        options->output = output;
    const char *asker = format != nullptr ? "--format" : "the format of the -o file";
    if (g_strcmp0(format, "md") == 0)
        format = "markdown";
    if (format == nullptr && options->output != nullptr)
        format = format_of_file_name(options->output);
    int index = options_choose(asker, format, formats, error);
    options->format = index >= 0 ? formats(index) : nullptr;
    return index >= 0;
}

bool options_parse(Options *options, const Subcommand *command, int argc, char **argv,
                   GError **error)
{
    g_autofree char *name = g_strjoin(" ", "buildstat", command->name, nullptr);
    g_set_prgname(name);
    options->values = options_of(command);
    g_autoptr(GOptionContext) context = context_new(command, options);
    g_auto(GStrv) words = g_new0(char *, argc + 1);
    bool are_operands = false;
    for (int i = 0; i < argc; i++) {
        are_operands |= g_str_equal(argv[i], "--");
        words[i] = are_operands ? g_strdup(argv[i]) : expand_short_option(command, argv[i]);
    }
    g_autoptr(GError) cause = nullptr;
    if (!g_option_context_parse_strv(context, &words, &cause))
        return fail(error, "%s; see `%s --help`", cause->message, name);
    if (option_flag(options, "help")) {
        print_help(context, command);
        exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_BAD_INPUT);
    }
    options->files = options->files ?: g_new0(char *, 1);
    options->file_count = g_strv_length(options->files);
    if (options->file_count > command->max_files)
        return fail(error, "unexpected argument '%s'; see `%s --help`",
                    options->files[command->max_files], name);
    return command->formats == nullptr || choose_output(options, command->formats, error);
}

void options_clear(Options *options)
{
    for (guint i = 0; i < options->values->len; i++)
        g_strfreev(g_array_index(options->values, OptionValue, i).texts);
    g_array_unref(options->values);
    g_strfreev(options->files);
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
