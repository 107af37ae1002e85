/* Masks secrets before text is stored. docs/secrets.md has the rules. */
#pragma once

#include <glib.h>

#define SECRET_MASK "***"

typedef struct Secrets Secrets;

Secrets *secrets_new(void);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* Any secret in this "NAME=VALUE" is masked wherever it appears from now on. */
void secrets_learn(Secrets *secrets, const char *variable);
/* The same for a run of them, each followed by a NUL. */
void secrets_learn_all(Secrets *secrets, const char *variables, size_t size);
/* How many have been learnt, from variables and from commands. */
size_t secrets_count(const Secrets *secrets);

/* `words` each end with WORD_END. */
void secrets_mask_command(Secrets *secrets, GString *words);
/* For a label or a sentence, in which hashes and UUIDs stay. */
void secrets_mask_text(Secrets *secrets, GString *text);
/* For the name of a directory or a machine, which may look random: only what has been learnt. */
void secrets_mask_known(Secrets *secrets, GString *text);
/* The same, with a "*" for each byte so that the length stays. Returns whether it changed. */
bool secrets_overwrite_known(Secrets *secrets, char *text);
