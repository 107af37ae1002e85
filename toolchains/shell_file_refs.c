#include "toolchains/shell_file_refs.h"

#include "toolchains/programs.h"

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
    Span program;
    Span operand; /* the latest, held back because the last can be an output */
    bool output_follows;
} Scanner;

bool copies_files(Span program)
{
    return span_is(program, "cp") || span_is(program, "mv") || span_is(program, "ln") ||
           span_is(program, "install") || span_is(program, "objcopy");
}

static bool reads_no_file(Span program)
{
    return span_is(program, "rm") || span_is(program, "trap") || span_is(program, "kill") ||
           span_is(program, "set") || span_is(program, "sleep");
}

static void end_command(Scanner *scanner)
{
    if (scanner->operand.length > 0)
        scanner->visit(scanner->data,
                       copies_files(scanner->program) ? FILE_REF_WRITTEN : FILE_REF_NAMED,
                       scanner->operand);
    *scanner = (Scanner){.visit = scanner->visit, .data = scanner->data};
}

static void read_program(Scanner *scanner, Span token)
{
    const char *slash = memrchr(token.start, '/', token.length);
    const char *name = slash != nullptr ? slash + 1 : token.start;
    scanner->program = (Span){name, (size_t)(token.start + token.length - name)};
    if (slash != nullptr)
        scanner->visit(scanner->data, FILE_REF_NAMED, token);
}

static void read_token(Scanner *scanner, Span token)
{
    if (token.start[0] == '-') {
        scanner->output_follows = span_is(token, "-o") || span_is(token, "--output");
    } else if (scanner->output_follows || span_is(scanner->program, "touch")) {
        scanner->output_follows = false;
        scanner->visit(scanner->data, FILE_REF_WRITTEN, token);
    } else if (scanner->program.length == 0) {
        read_program(scanner, token);
    } else if (span_is(scanner->program, "cd")) {
        scanner->visit(scanner->data, FILE_REF_DIRECTORY, token);
    } else if (!reads_no_file(scanner->program)) {
        if (scanner->operand.length > 0)
            scanner->visit(scanner->data, FILE_REF_NAMED, scanner->operand);
        scanner->operand = token;
    }
}

static void read_word(Scanner *scanner, const char *text)
{
    for (;; text++) {
        const char *start = text;
        while (CLASSES[(unsigned char)*text] == IN_TOKEN)
            text++;
        if (text > start)
            read_token(scanner, (Span){start, (size_t)(text - start)});
        if (*text == '\0')
            return;
        if (CLASSES[(unsigned char)*text] == ENDS_COMMAND)
            end_command(scanner);
        else if (CLASSES[(unsigned char)*text] == REDIRECTS)
            scanner->output_follows = true;
    }
}

void shell_file_refs_visit(char *const *argv, FileRefVisitor *visit, void *data)
{
    Scanner scanner = {.visit = visit, .data = data};
    for (char *const *word = argv; *word != nullptr; word++) {
        read_word(&scanner, *word);
        /* After -c or -ec comes a command of its own. */
        if (**word == '-' && g_str_has_suffix(*word, "c") && is_shell(argv[0]))
            end_command(&scanner);
    }
    end_command(&scanner);
}
