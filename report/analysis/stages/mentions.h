/* Picks the file names out of a command that nothing else is known about, or a shell's script.
 * It is no shell parser: a word that is wrongly taken for a file just matches no other. */
#pragma once

#include <string.h>

/* Part of a longer text. */
typedef struct {
    const char *start;
    size_t length;
} Span;

typedef enum {
    MENTION_NAMED,     /* read, or perhaps written */
    MENTION_WRITTEN,   /* after > or -o, or by cp, mv, touch and the like */
    MENTION_DIRECTORY, /* after cd: the names that follow are relative to it */
} Mention;

typedef void MentionVisitor(void *data, Mention mention, Span path);

void mentions_visit(char *const *argv, MentionVisitor *visit, void *data);

/* Whether the program makes its last operand out of the others. */
bool copies_files(Span program);

static inline Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static inline bool span_is(Span span, const char *text)
{
    return strlen(text) == span.length && memcmp(span.start, text, span.length) == 0;
}
