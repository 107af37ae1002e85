#include "toolchains/shell_file_refs.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/programs.h"

/* Each costs a look at the disk. */
constexpr guint MOST_LISTED = 32;

typedef enum { IN_TOKEN, ENDS_TOKEN, ENDS_COMMAND, REDIRECTS } CharacterClass;

/* A table, since strcspn is slow on many short tokens, and a large build has 100 MB of scripts. */
static const unsigned char CLASSES[256] = {
    ['\0'] = ENDS_TOKEN,  [' '] = ENDS_TOKEN,    ['\t'] = ENDS_TOKEN,  ['"'] = ENDS_TOKEN,
    ['\''] = ENDS_TOKEN,  ['='] = ENDS_TOKEN,    ['<'] = ENDS_TOKEN,   [';'] = ENDS_COMMAND,
    ['&'] = ENDS_COMMAND, ['|'] = ENDS_COMMAND,  ['('] = ENDS_COMMAND, [')'] = ENDS_COMMAND,
    ['`'] = ENDS_COMMAND, ['\n'] = ENDS_COMMAND, ['>'] = REDIRECTS,
};

/* How far one simple command has been read. */
typedef struct {
    FileRefVisitor *visit;
    void *data;
    const char *program; /* its name, once that has been read */
    const char *operand; /* the latest, held back because the last can be an output */
    bool ignores_operands;
    bool output_follows;
} Scanner;

bool copies_files(const char *program)
{
    return is_listed(program, "cp mv ln install objcopy");
}

bool replaces_files(const char *program)
{
    return is_listed(program, "rm mv ln install objcopy strip cmake");
}

bool writes_no_file(const char *program)
{
    return is_listed(program, "mkdir true test echo printf");
}

static void end_command(Scanner *scanner)
{
    if (scanner->operand != nullptr)
        scanner->visit(scanner->data,
                       copies_files(scanner->program) ? FILE_REF_WRITTEN : FILE_REF_NAMED,
                       scanner->operand);
    *scanner = (Scanner){.visit = scanner->visit, .data = scanner->data};
}

static void read_token(Scanner *scanner, const char *token)
{
    if (token[0] == '-') {
        scanner->output_follows = strcmp(token, "-o") == 0 || strcmp(token, "--output") == 0;
    } else if (scanner->output_follows || g_strcmp0(scanner->program, "touch") == 0) {
        scanner->output_follows = false;
        scanner->visit(scanner->data, FILE_REF_WRITTEN, token);
    } else if (scanner->program == nullptr) {
        scanner->program = path_name(token);
        scanner->ignores_operands = is_listed(scanner->program, "rm trap kill set sleep");
        if (scanner->program != token)
            scanner->visit(scanner->data, FILE_REF_NAMED, token);
    } else if (strcmp(scanner->program, "cd") == 0) {
        scanner->visit(scanner->data, FILE_REF_DIRECTORY, token);
    } else if (!scanner->ignores_operands) {
        if (scanner->operand != nullptr)
            scanner->visit(scanner->data, FILE_REF_NAMED, scanner->operand);
        scanner->operand = token;
    }
}

static void read_word(Scanner *scanner, char *text)
{
    char quote = '\0';    /* the one that is open */
    bool is_text = false; /* echo and the like only print what is quoted, even a > */
    for (char end = ' '; end != '\0'; text++) {
        const char *token = text;
        while (CLASSES[(unsigned char)*text] == IN_TOKEN)
            text++;
        end = *text;
        *text = '\0';
        if (text > token)
            read_token(scanner, token);
        if (end == '\'' || end == '"') {
            bool is_escaped = quote != '\'' && text > token && text[-1] == '\\';
            if (is_escaped || (quote != '\0' && quote != end))
                continue;
            quote = quote == end ? '\0' : end;
            is_text = quote != '\0' && scanner->program && writes_no_file(scanner->program);
        } else if (!is_text && CLASSES[(unsigned char)end] == ENDS_COMMAND) {
            end_command(scanner);
        } else if (!is_text && CLASSES[(unsigned char)end] == REDIRECTS) {
            scanner->output_follows = true;
        }
    }
}

void shell_file_refs_visit(char **argv, FileRefVisitor *visit, void *data)
{
    Scanner scanner = {.visit = visit, .data = data};
    for (char **word = argv; *word != nullptr; word++) {
        read_word(&scanner, *word);
        /* After -c or -ec comes a command of its own. */
        if (**word == '-' && g_str_has_suffix(*word, "c") && is_shell(argv[0]))
            end_command(&scanner);
    }
    end_command(&scanner);
}

typedef struct {
    GPtrArray *written, *named;
    const char *directory; /* that the script has changed to */
} Listing;

static void add_to_list(void *data, FileRef ref, const char *name)
{
    Listing *listing = data;
    if (ref == FILE_REF_DIRECTORY)
        listing->directory = name;
    GPtrArray *paths = ref == FILE_REF_WRITTEN ? listing->written : listing->named;
    if (ref == FILE_REF_DIRECTORY || paths == nullptr || paths->len == MOST_LISTED)
        return;
    name += starts_with(name, "./") ? strlen("./") : 0;
    bool is_whole = *name == '/' || *listing->directory == '\0';
    g_autofree char *path =
        is_whole ? g_strdup(name) : g_build_filename(listing->directory, name, nullptr);
    if (strchr(path, '$') == nullptr && !matches_listed(path, "/dev/* /bin/* /usr/bin/*"))
        g_ptr_array_add(paths, g_steal_pointer(&path));
}

void shell_file_refs_list(char *const *argv, GPtrArray *written, GPtrArray *named)
{
    /* A compiler may be a script, whose -c is not its shell's. */
    g_auto(GStrv) words = g_strdupv((char **)argv + program_identify(argv).word);
    shell_file_refs_visit(words, add_to_list, &(Listing){written, named, ""});
}
