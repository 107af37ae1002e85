/* What particular tools do with credentials, where no name and no look would tell. */
#pragma once

typedef struct {
    const char *word;       /* a program or a subcommand */
    const char *letters;    /* of its options that take a password, such as "p" for -p */
    bool joins_value;       /* also as -pPASSWORD */
    bool has_bare_password; /* among its other arguments */
    bool has_object_ids;    /* its long hex words name commits, containers or contents */
} CredentialUse;

/* Null for most words. */
const CredentialUse *credential_use(const char *word);

bool starts_like_known_token(const char *text);

/* Such as `nice`, or the shell's `then`. */
bool runs_its_arguments(const char *program);
