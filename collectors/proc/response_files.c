#include "collectors/proc/response_files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/paths.h"
#include "collectors/strings.h"
#include "toolchains/programs.h"

/* Under ptrace the build waits while we read, and a file may name itself. */
enum { MAX_EXPANDED_BYTES = 4 << 20, MAX_RESPONSE_NESTING = 4, MAX_RESPONSE_FILES = 64 };

typedef struct {
    GString *words;
    Root root;
    const char *directory; /* empty if it is unknown, or outside the root */
    int files;
    size_t file_bytes;
    bool truncated;
} Expansion;

static char *read_response_file(Expansion *expansion, const char *name)
{
    g_autofree char *path = path_join(expansion->directory, name);
    g_auto(Fd) fd = *path == '/' ? root_open_file(expansion->root, path) : -1;
    struct stat status;
    /* The files of /proc have no size, and would tell of buildstat and not of the compiler. */
    if (fd < 0 || fstat(fd, &status) != 0 || status.st_size == 0)
        return nullptr;
    size_t size = (size_t)status.st_size;
    if (expansion->files == MAX_RESPONSE_FILES ||
        expansion->file_bytes + size > MAX_EXPANDED_BYTES) {
        expansion->truncated = true;
        return nullptr;
    }
    expansion->files++;
    expansion->file_bytes += size;
    g_autofree char *text = g_malloc0(size + 1);
    return read(fd, text, size) == (ssize_t)size ? g_steal_pointer(&text) : nullptr;
}

static void expand_word(Expansion *expansion, const ResponseSyntax *syntax, const char *word,
                        int depth)
{
    bool names_file = *word == '@' && depth < (syntax->nests ? MAX_RESPONSE_NESTING : 1);
    g_autofree char *text = names_file ? read_response_file(expansion, word + 1) : nullptr;
    if (text == nullptr) {
        g_string_append_len(expansion->words, word, (gssize)strlen(word) + 1);
        return;
    }
    g_autoptr(GString) words = g_string_new(nullptr);
    response_split(syntax, text, words);
    EACH_STRING (inner, words->str, words->len)
        expand_word(expansion, syntax, inner, depth + 1);
}

static bool names_response_files(const RawExec *exec)
{
    Strings words = exec->arguments;
    /* For other programs an @file is data, such as the body that curl posts. */
    return !exec->truncated && words.size > 0 && words.data[words.size - 1] == '\0' &&
           (memmem(words.data, words.size, "\0@", 2) != nullptr ||
            memmem(words.data, words.size, "\0" GO_IMPORTS_OPTION, 1 + sizeof GO_IMPORTS_OPTION)) &&
           is_toolchain_program(words.data);
}

void expand_response_files(RawExec *exec, const RootQuery *root, GString *words)
{
    if (!names_response_files(exec))
        return;
    Strings arguments = exec->arguments;
    const ResponseSyntax *syntax =
        response_syntax_of(arguments.data, arguments.data + strlen(arguments.data) + 1);
    Expansion expansion = {.words = g_string_truncate(words, 0),
                           .root = root_open(root),
                           .directory = exec->directory.data};
    const char *previous = "";
    EACH_STRING (word, arguments.data, arguments.size) {
        expand_word(&expansion, syntax, word, 0);
        if (strcmp(previous, GO_IMPORTS_OPTION) == 0) {
            g_autofree char *imports = g_strconcat("@", word, nullptr);
            expand_word(&expansion, &GO_IMPORTS_SYNTAX, imports, 0);
        }
        previous = word;
    }
    root_close(expansion.root);
    if (expansion.files > 0)
        exec->expanded = (Strings){words->str, words->len};
    exec->truncated = expansion.truncated;
}
