/* Finds the secrets within one word: NAME=VALUE, URLs and tokens. For scan.c alone. */
#pragma once

#include "recording/write/secrets/scan.h"
#include "recording/write/secrets/script.h"

/* A run of words: a command's arguments, or what one of those holds. */
typedef struct Source {
    const struct Source *outer; /* Null for the arguments themselves */
    const char *text;           /* what was split: a word of `outer`, or the caller's text */
    Script script;              /* without origins where they are the same as the offsets */
    bool is_code;
    int depth;
    const char *program; /* whose arguments these are, if that is known already */
    Hint usual;          /* of a word of which nothing is said */
    SecretFound *found;
    void *data;
} Source;

/* What is known of the command that a word belongs to. */
typedef struct {
    const Source *source;
    const char *program; /* Null where it is unknown */
    enum { PROGRAM_UNASKED, PROGRAM_TOOLCHAIN, PROGRAM_OTHER } kind;
} Context;

bool in_toolchain(Context *context);

/* Reports the value if the hint, with its looks, makes it a secret. */
bool judge_value(Context *context, Span value, Hint hint, bool assigned);

bool is_assignment(Span word);
/* Judges all that follows a name at the start of the word, though it may have blanks. */
bool scan_leading_name(Context *context, Span word);
/* For a word without blanks. `hint` comes from the words before it. */
void scan_word(Context *context, Span word, Hint hint);

/* Such as the "Bearer" before a token. */
bool is_authorization_scheme(Span word);
