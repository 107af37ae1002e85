/* How each tool splits a response file into arguments. */
#pragma once

#include <glib.h>

typedef struct {
    const char *quotes; /* blanks part the words, except between these */
    /* Takes the backslash at `at`, inside `quote` or 0, and returns where the word goes on. */
    const char *(*unescape)(const char *at, char quote, GString *words);
    bool has_comments;
    void (*add_line)(const char *line, GString *words); /* instead of those three */
    bool nests; /* an argument in the file may name another */
} ResponseSyntax;

/* Appends each argument of the text to `words`, with its NUL. */
void response_split(const ResponseSyntax *syntax, const char *at, GString *words);

extern const ResponseSyntax GNU_SYNTAX, WINDOWS_SYNTAX, RUST_SYNTAX, JAVA_SYNTAX, GO_SYNTAX;

/* Only the file after this option names the packages that Go's tools read, and so their order. */
#define GO_IMPORTS_OPTION "-importcfg"
extern const ResponseSyntax GO_IMPORTS_SYNTAX;
