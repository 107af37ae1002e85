/* Splits text into words as a shell would, and remembers where each character came from.
 * It takes any text: a quote that is never closed runs to the end. */
#pragma once

#include "recording/write/secrets/span.h"

/* The word that stands for whatever ends a command: ";", "&&", a new line and so on. */
#define COMMAND_END "\n"

typedef struct {
    char *words; /* without their quotes, each ending with a NUL */
    size_t size;
    uint32_t *origins; /* for each character of `words`, its offset in the text */
} Script;

/* Text that is not code, such as JSON or a list of flags, has no operators and no comments.
 * The caller frees both arrays. */
Script script_split(const char *text, bool is_code);
