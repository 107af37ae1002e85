#include "toolchains/option_words.h"

#include <glib.h>

#include "base/word_lists.h"

static bool is_number(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0';
}

static bool is_slots_option(const char *word)
{
    return g_str_has_prefix(word, "--jobs") ||
           (g_str_has_prefix(word, "-j") && is_number(word + 2));
}

bool sets_slots(const char *previous, const char *word)
{
    return is_slots_option(word) || (is_slots_option(previous) && is_number(word));
}

static bool is_output_option(const char *word)
{
    return word[0] == '-' && (word[1] == 'o' || word[1] == 'M') &&
           is_listed(word, "-o -MF -MT -MQ");
}

bool names_output(const char *previous, const char *word)
{
    return is_output_option(previous) || is_output_option(word) ||
           g_str_has_prefix(word, "-Wp,-M") ||
           (g_str_has_prefix(word, "-o") && g_str_has_suffix(word, ".o"));
}

bool is_relative_include(const char *word)
{
    return g_str_has_prefix(word, "-I") && word[2] != '/';
}
