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
    FILE_REF_NAMED,     /* read, or perhaps written */
    FILE_REF_WRITTEN,   /* after > or -o, or by cp, mv, touch and the like */
    FILE_REF_DIRECTORY, /* after cd: the names that follow are relative to it */
} FileRef;

typedef void FileRefVisitor(void *data, FileRef ref, Span path);

void shell_file_refs_visit(char *const *argv, FileRefVisitor *visit, void *data);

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
