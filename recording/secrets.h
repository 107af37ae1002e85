/* Masks secrets in command lines before they are stored. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SECRET_MASK "***"

typedef struct Secrets Secrets;

Secrets *secrets_new(void);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* If the "NAME=VALUE" has a secret's name, its value is masked wherever it appears from now on. */
void secrets_learn(Secrets *secrets, const char *variable);

/* `text` is plain text, or words that each end with WORD_END. */
void secrets_mask(Secrets *secrets, GString *text);
