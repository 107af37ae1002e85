/* Finds the secrets within one word: NAME=VALUE, URLs and tokens. */
#pragma once

#include <stdint.h>

#include "recording/write/secrets/names.h"
#include "recording/write/secrets/script.h"

typedef struct {
    Span written;  /* in the text that was scanned */
    Span value;    /* without its quotes and escapes. It lasts only for the call */
    Hint hint;     /* from its name or the words before it */
    bool assigned; /* to a variable */
} Secret;

typedef void SecretFound(const Secret *secret, void *data);

/* A word that held no secret, and what it said of the next. See scan_unless_known. */
typedef struct {
    uint64_t hash; /* of the word and its place in a command */
    uint64_t state_after;
} KnownWord;

/* What lasts from one text to the next. It starts as zeros, but for `data`. */
typedef struct {
    void *data;
    SecretFound *found; /* for the text at hand */
    size_t found_count;
    KnownWord harmless[4096];
} Scanner;

/* A run of words: a command's arguments, or what one of those holds. */
typedef struct Source {
    const struct Source *outer; /* null for the arguments themselves */
    const char *text;           /* what was split: a word of `outer`, or the caller's text */
    Script script;              /* without origins where they are the same as the offsets */
    bool is_code;
    int depth;
    const char *program; /* whose arguments these are, if that is known already */
    Hint default_hint;   /* for a word that has no hint of its own */
    Scanner *scanner;
} Source;

/* What is known of the command that a word belongs to. */
typedef struct {
    const Source *source;
    const char *program; /* null where it is unknown */
    enum { PROGRAM_UNASKED, PROGRAM_TOOLCHAIN, PROGRAM_OTHER } kind;
} Context;

bool in_toolchain(Context *context);

/* Reports the value if its hint and its form make it a secret. Returns whether it did. */
bool report_if_secret(Context *context, Span value, Hint hint, bool assigned);
/* The same for all that follows a name at the start of the word, blanks included. */
bool scan_leading_name(Context *context, Span word);
/* For a word without blanks. `hint` comes from the words before it. */
void scan_word(Context *context, Span word, Hint hint);

bool is_assignment(Span word);
/* Such as the "Bearer" before a token. */
bool is_authorization_scheme(Span word);
