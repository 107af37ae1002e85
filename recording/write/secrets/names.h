/* What the name of a variable, option, header or field says about its value. */
#pragma once

#include <stdint.h>

#include "recording/write/secrets/span.h"

/* The stronger the hint, the less a value needs to look like a credential to be masked. */
typedef enum : uint16_t {
    HINT_PUBLIC,   /* COMMIT, --checksum: hashes and UUIDs stay */
    HINT_NONE,     /* masked only if it looks like a credential */
    HINT_FAINT,    /* TOKEN_TYPE, -k: also if it is short and random, or could be a commit id */
    HINT_POSSIBLE, /* --key, sonar.login: also if it mixes letters and digits */
    HINT_LIKELY,   /* STRIPE_KEY, Cookie: unless it is a setting or a path */
    HINT_SECRET,   /* API_KEY, --password: whatever it looks like */
} Hint;

typedef struct {
    Hint joined; /* for NAME=VALUE */
    Hint next;   /* for the word after it, which may be no value of its at all */
} NameHints;

NameHints name_hints(Span text);
