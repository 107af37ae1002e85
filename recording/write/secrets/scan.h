/* Finds the secrets in a command by their names, their form and the words around them. */
#pragma once

#include "recording/write/secrets/word.h"

typedef enum {
    TEXT_COMMAND,  /* words that each end with WORD_END, of which the first names the program */
    TEXT_VARIABLE, /* "NAME=VALUE" */
    TEXT_LABEL,    /* or a sentence. A hash or UUID in one is there to identify something */
} TextKind;

void scan_for_secrets(Scanner *scanner, const char *text, TextKind kind, SecretFound *found);
