#include "toolchains/cost_options.h"

#include <glib.h>

static const char *const PREFIXES[] = {
    "-ggdb",      "-flto",      "-fsanitize=", "-fanalyzer",   "--coverage",
    "-fprofile-", "opt-level=", "debuginfo=",  "-Copt-level=",
};

static bool is_cost_option(const char *word)
{
    if (word[0] == '-' && word[1] == 'g' && (word[2] == '\0' || g_ascii_isdigit(word[2])))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (word[0] == PREFIXES[i][0] && g_str_has_prefix(word, PREFIXES[i]))
            return true;
    }
    return false;
}

uint32_t cost_options_hash(char *const *argv, size_t count)
{
    const char *optimisation = "-O0";
    uint32_t others = 0;
    for (size_t i = 1; i < count; i++) {
        if (argv[i][0] == '-' && argv[i][1] == 'O')
            optimisation = argv[i];
        else if (is_cost_option(argv[i]))
            others |= UINT32_C(1) << (g_str_hash(argv[i]) % 31);
    }
    return others ^ g_str_hash(optimisation);
}
