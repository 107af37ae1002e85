/* Recognises the forms in which secrets are written on command lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    const char *end;
    bool assigned; /* to a shell variable, so it may turn up again in any form */
} SecretSpan;

/* Whether a variable, option or header of this name holds a secret. */
bool is_secret_name(const char *name, size_t length);

/* Calls `found` with each secret in `text`, from left to right. */
void find_secret_forms(const char *text, void (*found)(SecretSpan span, void *data), void *data);
