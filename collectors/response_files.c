#include "collectors/response_files.h"

#include <string.h>
#include <sys/stat.h>

#include "toolchains/programs.h"

enum { MAX_EXPANDED_BYTES = 4 << 20, MAX_NESTING = 4, MAX_FILES = 64 };

/* Only the file after this option names the packages that Go's tools read, and so their order. */
#define GO_IMPORTS "-importcfg"

typedef struct {
    GString *words;
    const char *directory;
    int files;
    bool truncated;
} Expansion;

/* Only a regular file: reading a pipe would steal the compiler's input. */
static char *read_response_file(Expansion *expansion, const char *name)
{
    g_autofree char *path = g_build_filename(*name == '/' ? "/" : expansion->directory, name, NULL);
    struct stat status;
    if (g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/dev/fd/") ||
        g_str_has_prefix(path, "/dev/std") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (expansion->files == MAX_FILES ||
        (size_t)status.st_size + expansion->words->len > MAX_EXPANDED_BYTES) {
        expansion->truncated = true;
        return NULL;
    }
    char *text = NULL;
    expansion->files += g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static void expand_word(Expansion *expansion, const char *word, int depth)
{
    g_autofree char *text =
        *word == '@' && depth < MAX_NESTING ? read_response_file(expansion, word + 1) : NULL;
    g_auto(GStrv) words = NULL;
    if (text == NULL || !g_shell_parse_argv(g_strdelimit(text, "\r", ' '), NULL, &words, NULL)) {
        g_string_append_len(expansion->words, word, (gssize)strlen(word) + 1);
        return;
    }
    for (char **inner = words; *inner != NULL; inner++)
        expand_word(expansion, *inner, depth + 1);
}

static bool names_a_file_of_words(Strings arguments)
{
    return memmem(arguments.data, arguments.size, "\0@", 2) != NULL ||
           memmem(arguments.data, arguments.size, GO_IMPORTS, sizeof GO_IMPORTS) != NULL;
}

void record_exec_with_response_files(Recorder *recorder, RawExec exec)
{
    Strings arguments = exec.arguments;
    /* For other programs an @file is data, such as the body that curl posts. */
    if (exec.truncated || arguments.size == 0 || arguments.data[arguments.size - 1] != '\0' ||
        !names_a_file_of_words(arguments) || !is_toolchain_program(arguments.data)) {
        recorder_exec(recorder, &exec);
        return;
    }
    g_autoptr(GString) words = g_string_new(NULL);
    g_autofree char *directory = g_strndup(exec.directory.data, exec.directory.size);
    Expansion expansion = {.words = words, .directory = directory};
    const char *previous = "";
    for (size_t at = 0; at < arguments.size; at += strlen(previous) + 1) {
        const char *word = arguments.data + at;
        expand_word(&expansion, word, 0);
        if (strcmp(previous, GO_IMPORTS) == 0) {
            g_autofree char *imports = g_strconcat("@", word, NULL);
            expand_word(&expansion, imports, 0);
        }
        previous = word;
    }
    if (expansion.files > 0)
        exec.expanded = (Strings){words->str, words->len};
    exec.truncated = expansion.truncated;
    recorder_exec(recorder, &exec);
}
