#include "toolchains/option_words.h"

#include <glib.h>

#include "base/word_lists.h"

bool is_plain_option(const char *option)
{
    switch (option[1]) {
    case 'D':
    case 'I':
    case 'U':
    case 'L':
    case 'g':
        return option[2] != '\0';
    case 'W':
        return !starts_with(option, "-Wp,");
    case 'm':
        return !starts_with(option, "-mllvm") && !starts_with(option, "-main-file-name");
    case 'f':
        return !starts_with(option, "-fmodule") && !starts_with(option, "-fp") &&
               !starts_with(option, "-fsyntax") && !starts_with(option, "-frandom");
    default:
        return false;
    }
}

static bool is_number(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0';
}

static bool is_slots_option(const char *word)
{
    return starts_with(word, "--jobs") || (starts_with(word, "-j") && is_number(word + 2));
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
    return is_output_option(previous) || is_output_option(word) || starts_with(word, "-Wp,-M") ||
           (starts_with(word, "-o") && g_str_has_suffix(word, ".o"));
}

bool asks_for_dependencies(const char *word)
{
    return starts_with(word, "-M") && is_listed(word, "-MD -MMD -MP");
}

bool is_relative_include(const char *word)
{
    return starts_with(word, "-I") && word[2] != '/';
}

static const char *const COST_PREFIXES[] = {
    "-ggdb",      "-flto",      "-fsanitize=", "-fanalyzer",   "--coverage",
    "-fprofile-", "opt-level=", "debuginfo=",  "-Copt-level=",
};

static bool is_cost_option(const char *word)
{
    if (word[0] == '-' && word[1] == 'g' && (word[2] == '\0' || g_ascii_isdigit(word[2])))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(COST_PREFIXES); i++) {
        if (word[0] == COST_PREFIXES[i][0] && starts_with(word, COST_PREFIXES[i]))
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

bool takes_next_word(const char *option)
{
    return option[0] == '-' && !is_plain_option(option) &&
           is_listed(option, "-o -MF -MT -MQ -D -U -I -L -l -x -include -isystem -iquote -Xlinker "
                             "-Xclang --param -target --target -C -Z --cfg --check-cfg --extern "
                             "--out-dir --crate-type --cap-lints -buildid -j");
}

bool follows_from_others(const char *option, const char *value)
{
    return option[0] == '-' && !(*value == '\0' && is_plain_option(option)) &&
           (names_output("", option) || is_slots_option(option) ||
            matches_listed(option, "--extern --out-dir --check-cfg --json=* --diagnostic-width=* "
                                   "--color=* -frandom-seed=* -buildid") ||
            matches_listed(value, "metadata=* extra-filename=* dependency=* native=*"));
}

const char *forcing_option(const char *tool, char *const *argv)
{
    for (; is_listed(tool, "make gmake") && *argv != nullptr; argv++) {
        /* Letters that take no value may share its word. */
        if (strcmp(*argv, "--always-make") == 0 ||
            (**argv == '-' && (*argv)[1 + strspn(*argv + 1, "deikrRsw")] == 'B'))
            return "-B";
    }
    return nullptr;
}

const char *flags_variable(const char *compiler)
{
    if (strstr(compiler, "rustc") != nullptr)
        return "RUSTFLAGS";
    return strstr(compiler, "++") != nullptr ? "CXXFLAGS" : "CFLAGS";
}
