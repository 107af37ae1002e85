#include "toolchains/job_keys.h"

#include <string.h>

#include "base/hash.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/programs.h"

static const char SEPARATORS[] = " \t\n;&|()<>'\"`";
/* The shell's own words, which may start a recipe. */
static const char SHELL_WORDS[] = "cd set export exec trap if then else fi for do done : { }";
/* mktemp's default is ten random characters, and compilers use six. */
constexpr size_t SHORTEST_RANDOM_RUN = 6;

char **command_tokens(char *const *argv)
{
    size_t size = 0, count = 0;
    for (char *const *word = argv; *word != nullptr; word++)
        size += strlen(*word) + 1;
    size_t most = size / 2 + 1;
    char **tokens = g_malloc(most * sizeof *tokens + size), *text = (char *)(tokens + most);
    for (; *argv != nullptr; argv++) {
        char *copy = text, *rest;
        text = stpcpy(copy, *argv) + 1;
        for (; (tokens[count] = strtok_r(copy, SEPARATORS, &rest)) != nullptr; copy = nullptr)
            count++;
    }
    tokens[count] = nullptr;
    return tokens;
}

static uint64_t hash_without(uint64_t hash, const char *text, const char *top)
{
    for (const char *at; strlen(top) > 1 && (at = strstr(text, top)) != nullptr;
         text = at + strlen(top))
        hash = hash_bytes(hash, text, (size_t)(at - text));
    return hash_text(hash, text);
}

/* Leaves out each long run of letters that holds a digit or a capital. A number counts. */
static uint64_t hash_without_random(uint64_t hash, const char *name)
{
    while (*name != '\0') {
        size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
        if (length < SHORTEST_RANDOM_RUN || strspn(name + 1, G_CSET_a_2_z) >= length - 1 ||
            strspn(name, G_CSET_DIGITS) == length)
            hash = hash_bytes(hash, name, length);
        name += MAX(length, 1);
    }
    return hash;
}

/* Its name and that of its folder, unless that is the top. */
static uint64_t hash_file(uint64_t hash, const char *path, const char *directory, const char *top)
{
    g_autoptr(GString) whole = g_string_new(nullptr);
    path = path_resolve(whole, directory, path);
    path = path_beneath(path, top) ?: path;
    const char *slash = memrchr(path, '/', (size_t)MAX(path_name(path) - path - 1, 0));
    return hash_text(hash, slash != nullptr ? slash + 1 : path);
}

/* The first toolchain program; or else the first word that is no shell, utility or setting. */
static const char *main_program(char *const *tokens)
{
    const char *first = nullptr;
    bool starts_others = true;
    for (char *const *token = tokens; *token != nullptr && starts_others; token++) {
        if (**token == '-' || strchr(*token, '=') != nullptr || is_listed(*token, SHELL_WORDS))
            continue;
        Role role = program_identify((char *[]){*token, nullptr}).tool->role;
        if (is_toolchain(role))
            return *token;
        if (role == ROLE_PROGRAM && first == nullptr && !g_ascii_isdigit(**token) &&
            (token == tokens || strcmp(token[-1], "cd") != 0))
            first = *token;
        starts_others = token != tokens || (role != ROLE_PROGRAM && role != ROLE_UTILITY);
    }
    return first ?: tokens[0] ?: "";
}

JobKeys job_keys(char *const *argv, const char *directory, const char *top)
{
    g_autofree char **tokens = command_tokens(argv);
    uint64_t program = hash_text(HASH_START, path_name(main_program(tokens)));
    uint64_t place = hash_without(HASH_START, directory, top);
    uint64_t command = place, sources = 0, output = 0, shape = place + 1;
    for (char **token = tokens; *token != nullptr; token++) {
        command = hash_without(command, *token, top);
        shape = hash_without_random(shape, path_name(*token));
        if (**token != '-' && is_source_file(*token))
            sources = hash_file(sources, *token, directory, top);
        else if (token > tokens && strcmp(token[-1], "-o") == 0)
            output = hash_file(HASH_START, *token, directory, top);
    }
    return (JobKeys){.command = command,
                     .files = hash_number(program, sources ?: output ?: shape),
                     .kin = hash_number(program, sources != 0)};
}
