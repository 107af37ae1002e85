#include "toolchains/parsed_command.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

const char *const PHASE_NAMES[PHASE_COUNT] = {"configure", "generate", "compile", "link",
                                              "archive",   "test",     "install", "other"};
const char *const KIND_NAMES[KIND_COUNT] = {"compile", "link", "archive", "driver", "other"};

static const char SOURCES[] =
    "c cc cpp cxx c++ cp C CPP cppm ccm cxxm ixx pcm i ii m mm s S sx asm ll cu hip f F "
    "for f77 f90 F90 f95 F95 f03 F03 f08 F08 d adb ads mod rs go java kt "
    "scala ml mli swift vala ts";

bool is_source_file(const char *path)
{
    return is_listed(path_extension(path), SOURCES);
}

const char *option_value(char *const **argv, const char *option)
{
    if (!starts_with(**argv, option))
        return nullptr;
    size_t length = strlen(option);
    const char *rest = **argv + length;
    if (*rest == '\0')
        return (*argv)[1] != nullptr ? *++*argv : nullptr;
    if (length == 2)
        return rest;
    return *rest == '=' ? rest + 1 : nullptr;
}

const char *grouped_option_value(char *const **argv, const char *flags, char letter)
{
    if (***argv != '-')
        return nullptr;
    const char *option = **argv + 1 + strspn(**argv + 1, flags);
    if (*option != letter)
        return nullptr;
    return option[1] != '\0' ? option + 1 : (*argv)[1] != nullptr ? *++*argv : nullptr;
}

ParsedCommand parsed_command_new(void)
{
    return (ParsedCommand){.kind = KIND_OTHER,
                           .phase = PHASE_OTHER,
                           .inputs = g_ptr_array_new(),
                           .output_buffer = g_string_new(nullptr),
                           .name_buffer = g_string_new(nullptr),
                           .side_buffer = g_string_new(nullptr),
                           .subject_buffer = g_string_new(nullptr)};
}

void parsed_command_clear(ParsedCommand *command)
{
    g_ptr_array_unref(command->inputs);
    g_string_free(command->output_buffer, true);
    g_string_free(command->name_buffer, true);
    g_string_free(command->side_buffer, true);
    g_string_free(command->subject_buffer, true);
}

void command_add_input(ParsedCommand *command, const char *path)
{
    g_ptr_array_add(command->inputs, (char *)path);
}

void command_add_side_output(ParsedCommand *command, const char *extension)
{
    const char *old = path_extension(command->output);
    g_string_printf(command->side_buffer, "%.*s%s%s", (int)(strlen(command->output) - strlen(old)),
                    command->output, *old != '\0' ? "" : ".", extension);
    command->side_output = command->side_buffer->str;
}

bool take_option(const char **value, char *const **argv, const char *option)
{
    const char *found = option_value(argv, option);
    *value = found ?: *value;
    return found != nullptr;
}

/* Whether a word that is no option could be a file, rather than a number, a pattern or code. */
static bool looks_like_file(const char *word)
{
    return g_ascii_isalpha(*path_extension(word)) && strpbrk(word, " \n=*:;()$") == nullptr;
}

void parse_program(ParsedCommand *command, char *const *argv)
{
    while (*++argv != nullptr) {
        if (**argv != '-' && looks_like_file(*argv))
            command_add_input(command, *argv);
        else if (strcmp(*argv, "-o") == 0)
            take_option(&command->output, &argv, "-o");
        else
            take_option(&command->output, &argv, "--output");
    }
}
