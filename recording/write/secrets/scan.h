/* Finds the secrets in a command from their names, their looks and their company. */
#pragma once

#include "recording/write/secrets/names.h"

typedef struct {
    Span written;  /* in the text that was scanned */
    Span value;    /* without its quotes and escapes. It lasts only for the call */
    Hint hint;     /* what was said of it */
    bool assigned; /* to a variable */
} Secret;

typedef void SecretFound(const Secret *secret, void *data);

/* `text` is words that each end with WORD_END, of which the first names the program. */
void scan_command(const char *text, SecretFound *found, void *data);
/* For a "NAME=VALUE", or any other text that is not a command. Where nothing else is said of a
 * word, `usual` is. */
void scan_text(const char *text, Hint usual, SecretFound *found, void *data);
