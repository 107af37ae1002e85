/* What particular tools do with credentials, where neither a name nor a form shows it. */
#pragma once

#include <stddef.h>

/* The options that most often take a password, key or token, where a tool has only a letter. */
#define SUGGESTIVE_LETTERS "pPkKtTaw"
/* Those of them that follow a user's name with its password. */
#define PASSWORD_LETTERS "pPw"
/* After -DUSE_TOKEN, -lsecret or -fno-token, the next word is no value. */
#define SELF_CONTAINED_LETTERS "DUILlWfm"
/* The options that a shell takes along with -c. */
#define SHELL_LETTERS "ceuxvlifaEm"

/* Lists as in base/word_lists.h. These options take "user:password". */
#define USER_OPTIONS "-U --auth"
#define JOINED_USER_OPTIONS "--user=* --proxy-user=*"
/* After these may come a bare token, and a NAME with its VALUE. */
#define LOGIN_SUBCOMMANDS "login auth"
#define SETTING_SUBCOMMANDS "set config"

typedef struct {
    const char *word;       /* a program or a subcommand */
    const char *letters;    /* of its options that take a password, such as "p" for -p */
    bool joins_value;       /* also as -pPASSWORD */
    bool has_bare_password; /* among its other arguments */
    bool has_object_ids;    /* its long hex words name commits, containers or contents */
} CredentialUse;

/* Null for most words. */
const CredentialUse *credential_use(const char *word);

/* Whether it is long enough for a token, and starts as a well-known service starts its own. */
bool starts_like_known_token(const char *text, size_t length);

/* Such as `nice`, or the shell's `then`. */
bool runs_its_arguments(const char *program);
