/* What the readers of all families share. */
#include "report/analysis/invocations/readers.h"

#include <string.h>

#include "base/paths.h"

const char *option_value(char *const **argv, const char *option)
{
    size_t length = strlen(option);
    if (strncmp(**argv, option, length) != 0)
        return nullptr;
    const char *rest = **argv + length;
    if (*rest == '\0')
        return (*argv)[1] != nullptr ? *++*argv : nullptr;
    if (length == 2)
        return rest;
    return *rest == '=' ? rest + 1 : nullptr;
}

void reading_add_input(Reading *reading, const char *path)
{
    g_ptr_array_add(reading->inputs, (char *)path);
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

void read_program(Reading *reading, char *const *argv)
{
    while (*++argv != nullptr) {
        if (**argv != '-' && looks_like_file(*argv))
            reading_add_input(reading, *argv);
        else if (strcmp(*argv, "-o") == 0)
            take_option(&reading->output, &argv, "-o");
        else
            take_option(&reading->output, &argv, "--output");
    }
}
