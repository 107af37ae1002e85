/* How each tool splits a response file into arguments. */
#pragma once

#include <glib.h>

typedef struct {
    /* Appends each argument of `text` to `words`, with its NUL. */
    void (*split)(const char *text, GString *words);
    bool nests; /* an argument in the file may name another */
} ResponseSyntax;

extern const ResponseSyntax GNU_SYNTAX, WINDOWS_SYNTAX, RUST_SYNTAX, JAVA_SYNTAX, GO_SYNTAX;

/* Only the file after this option names the packages that Go's tools read, and so their order. */
#define GO_IMPORTS_OPTION "-importcfg"
extern const ResponseSyntax GO_IMPORTS_SYNTAX;
