#include "report/analysis/stages/mentions.h"

#include <glib.h>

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
    MentionVisitor *visit;
    void *data;
    Span program;
    Span operand; /* the latest, held back because the last can be an output */
    bool output_follows;
} Reading;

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

static void end_command(Reading *reading)
{
    if (reading->operand.length > 0)
        reading->visit(reading->data,
                       copies_files(reading->program) ? MENTION_WRITTEN : MENTION_NAMED,
                       reading->operand);
    *reading = (Reading){.visit = reading->visit, .data = reading->data};
}

static void read_program(Reading *reading, Span token)
{
    const char *slash = memrchr(token.start, '/', token.length);
    const char *name = slash != nullptr ? slash + 1 : token.start;
    reading->program = (Span){name, (size_t)(token.start + token.length - name)};
    if (slash != nullptr)
        reading->visit(reading->data, MENTION_NAMED, token);
}

static void read_token(Reading *reading, Span token)
{
    if (token.start[0] == '-') {
        reading->output_follows = span_is(token, "-o") || span_is(token, "--output");
    } else if (reading->output_follows || span_is(reading->program, "touch")) {
        reading->output_follows = false;
        reading->visit(reading->data, MENTION_WRITTEN, token);
    } else if (reading->program.length == 0) {
        read_program(reading, token);
    } else if (span_is(reading->program, "cd")) {
        reading->visit(reading->data, MENTION_DIRECTORY, token);
    } else if (!reads_no_file(reading->program)) {
        if (reading->operand.length > 0)
            reading->visit(reading->data, MENTION_NAMED, reading->operand);
        reading->operand = token;
    }
}

static void read_word(Reading *reading, const char *text)
{
    for (;; text++) {
        const char *start = text;
        while (CLASSES[(unsigned char)*text] == IN_TOKEN)
            text++;
        if (text > start)
            read_token(reading, (Span){start, (size_t)(text - start)});
        if (*text == '\0')
            return;
        if (CLASSES[(unsigned char)*text] == ENDS_COMMAND)
            end_command(reading);
        else if (CLASSES[(unsigned char)*text] == REDIRECTS)
            reading->output_follows = true;
    }
}

void mentions_visit(char *const *argv, MentionVisitor *visit, void *data)
{
    Reading reading = {.visit = visit, .data = data};
    bool is_shell = argv[0] != nullptr && g_str_has_suffix(argv[0], "sh");
    for (char *const *word = argv; *word != nullptr; word++) {
        read_word(&reading, *word);
        /* After -c or -ec comes a command of its own. */
        if (is_shell && **word == '-' && g_str_has_suffix(*word, "c"))
            end_command(&reading);
    }
    end_command(&reading);
}
