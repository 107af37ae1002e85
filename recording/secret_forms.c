#include "recording/secret_forms.h"

#include <string.h>

#include "recording/words.h"

#define END "\x1f" /* WORD_END, for use inside strings */
#define BLANKS " \t\n"

enum {
    MAX_NAME_LENGTH = 96,
    /* Longer than any login, so a URL's user or a prefixed word of this length is a token. */
    MIN_TOKEN_LENGTH = 20,
};

/* Names are matched in lower case, with "_" for each separator and at both ends. */
static const char *const SECRET_PARTS[] = {
    "token_",  "secret_",  "password",       "passwd_",         "passphrase", "credential",
    "apikey_", "_pwd_",    "authorization_", "secretkey_",      "accesskey_", "privatekey_",
    "_creds_", "_cookie_", "storepass_",     "_oauth2_bearer_", "secrets_",   NULL};
/* These count only after another part: "signing_key", but not sort's "--key". */
static const char *const SECRET_ENDINGS[] = {"_key_", "_pass_", "_pat_", "_auth_", "_pw_", NULL};
/* These name something about a secret, not the secret. */
static const char *const HARMLESS_ENDINGS[] = {"_file_",  "_path_",      "_dir_",        "_name_",
                                               "_stdin_", "_helper_",    "_url_",        "_type_",
                                               "_h_",     "_cache_key_", "_public_key_", NULL};
static const char *const TOKEN_PREFIXES[] = {"ghp_",        "gho_",     "ghs_",  "ghu_",
                                             "github_pat_", "glpat-",   "xoxb-", "xoxp-",
                                             "AKIA",        "pypi-AgE", NULL};
static const char *const USER_OPTIONS[] = {"-u", "-U", "--user", "--proxy-user", "--auth", NULL};
/* After one of these words, -p gives a password. */
static const char *const PASSWORD_PROGRAMS[] = {"sshpass",   "login",   "mysql",
                                                "mysqldump", "mariadb", NULL};
static const char *const SETTING_VERBS[] = {"set", "config", NULL};
static const char *const AUTHORIZATION_SCHEMES[] = {"Bearer", "bearer", "Basic",
                                                    "basic",  "token",  NULL};

static bool is_one_of(const char *name, size_t length, const char *const *list)
{
    for (; *list != NULL; list++) {
        if (**list == *name && strncmp(name, *list, length) == 0 && (*list)[length] == '\0')
            return true;
    }
    return false;
}

static bool ends_with_one_of(const char *name, size_t length, const char *const *list)
{
    for (; *list != NULL; list++) {
        size_t ending = strlen(*list);
        if (length > ending + 1 && memcmp(name + length - ending, *list, ending) == 0)
            return true;
    }
    return false;
}

bool is_secret_name(const char *name, size_t length)
{
    char folded[MAX_NAME_LENGTH + 3] = "_";
    size_t size = 1;
    for (size_t i = length > MAX_NAME_LENGTH ? length - MAX_NAME_LENGTH : 0; i < length; i++) {
        if (g_ascii_isalnum(name[i]))
            folded[size++] = g_ascii_tolower(name[i]);
        else if (folded[size - 1] != '_')
            folded[size++] = '_';
    }
    folded[size++] = '_';
    if (ends_with_one_of(folded, size, HARMLESS_ENDINGS) ||
        is_one_of(folded, size, HARMLESS_ENDINGS) || (length == 3 && memcmp(name, "PWD", 3) == 0))
        return false;
    for (const char *const *part = SECRET_PARTS; *part != NULL; part++) {
        if (strstr(folded, *part) != NULL)
            return true;
    }
    return ends_with_one_of(folded, size, SECRET_ENDINGS) || strcmp(folded, "_pass_") == 0;
}

typedef struct {
    const char *word; /* the start of the argument being read */
    bool in_script;   /* that argument is shell code */
    bool p_is_password;
    bool
        after_set; /* the word before was "set" or "config", as in `aws configure set NAME VALUE` */
} Scan;

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
}

/* The end of a word of shell code, which may be quoted in parts. */
static const char *shell_word_end(const char *at)
{
    char quote = '\0';
    for (; *at != '\0' && *at != WORD_END; at++) {
        if (*at == '\\' && quote != '\'' && at[1] != '\0' && at[1] != WORD_END)
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (quote == '\0' && (*at == '"' || *at == '\''))
            quote = *at;
        else if (quote == '\0' && strchr(BLANKS ";&|)", *at) != NULL)
            break;
    }
    return at;
}

/* The value given to `name`: the rest of an argument, or else one word of shell code. */
static SecretSpan value_at(const Scan *scan, const char *name, const char *value)
{
    if (value[-1] == WORD_END || (name == scan->word && !scan->in_script))
        return (SecretSpan){.start = value, .end = strchrnul(value, WORD_END)};
    if (name > scan->word && (name[-1] == '"' || name[-1] == '\'')) {
        const char ends[] = {name[-1], WORD_END, '\0'};
        return (SecretSpan){.start = value, .end = value + strcspn(value, ends)};
    }
    return (SecretSpan){.start = value, .end = shell_word_end(value)};
}

/* Passes over blanks, line continuations and the `also` characters. */
static const char *skip_gap(const char *at, const char *also)
{
    while (*at != '\0' &&
           (strchr(BLANKS, *at) || strchr(also, *at) || (*at == '\\' && at[1] == '\n')))
        at++;
    return at;
}

/* The value in "--option=VALUE" or "--option VALUE". The option may be quoted, or be in a list. */
static SecretSpan option_value(const Scan *scan, const char *name, const char *end)
{
    if (*end == '=')
        return value_at(scan, name, end + 1);
    bool quoted = name > scan->word && *end == name[-1] && strchr("\"'", *end) != NULL;
    const char *value = *end == WORD_END ? end + 1 : skip_gap(end + quoted, quoted ? "," : "");
    bool is_option = *value == '-' && (value[1] == '-' || strcspn(value, BLANKS END) <= 2);
    if (value == end || is_option)
        return (SecretSpan){0};
    return quoted ? (SecretSpan){.start = value, .end = shell_word_end(value)}
                  : value_at(scan, name, value);
}

static SecretSpan after_colon(SecretSpan span)
{
    const char *colon = span.start != NULL ? memchr(span.start, ':', span.end - span.start) : NULL;
    if (colon == NULL)
        return (SecretSpan){0};
    return (SecretSpan){.start = colon + 1, .end = span.end};
}

/* In "scheme://user:password@host". */
static SecretSpan url_password(const char *authority)
{
    const char *at = memrchr(authority, '@', strcspn(authority, "/" BLANKS END));
    /* People also leave a "/" in a password unescaped. What follows the colon is then no port. */
    const char *colon = authority + strcspn(authority, ":/[" BLANKS END);
    if (at == NULL && *colon == ':' &&
        is_name_character(colon[1 + strspn(colon + 1, G_CSET_DIGITS)]))
        at = memchr(colon, '@', strcspn(colon, BLANKS END));
    if (at == NULL)
        return (SecretSpan){0};
    SecretSpan user = {.start = authority, .end = at};
    return (size_t)strcspn(authority, ":@") >= MIN_TOKEN_LENGTH ? user : after_colon(user);
}

/* In "Authorization: Bearer VALUE", or JSON's "token": "VALUE". */
static SecretSpan header_value(const char *colon)
{
    const char *value = skip_gap(colon + 1, "\\\"'");
    size_t first = strcspn(value, BLANKS END);
    if (value[first] == ' ' && is_one_of(value, first, AUTHORIZATION_SCHEMES))
        value = skip_gap(value + first, "\\\"'");
    return (SecretSpan){.start = value, .end = value + strcspn(value, "\"'\n" END)};
}

/* curl takes -u alone, last in a cluster such as -sSu, or joined to its value. */
static SecretSpan user_password(const Scan *scan, const char *name, const char *end)
{
    bool is_short = name[1] != '-';
    if (is_short && name[1] == 'u' && *end == ':')
        return value_at(scan, name, end + 1);
    if (is_one_of(name, end - name, USER_OPTIONS) ||
        (is_short && end[-1] == 'u' && end - name <= 7))
        return after_colon(option_value(scan, name, end));
    return (SecretSpan){0};
}

static SecretSpan secret_of_option(const Scan *scan, const char *name, const char *end)
{
    if (scan->p_is_password && name[1] == 'p')
        return end == name + 2 ? option_value(scan, name, end) : value_at(scan, name, name + 2);
    /* After -DUSE_TOKEN, -lsecret or --no-password, the next word is no value. */
    bool stands_alone = strchr("DUILlWfm", name[1]) != NULL || g_str_has_prefix(name, "--no-");
    if ((*end == '=' || !stands_alone) && is_secret_name(name, end - name))
        return option_value(scan, name, end);
    return user_password(scan, name, end);
}

static bool is_known_token(const char *name, size_t length)
{
    for (const char *const *prefix = TOKEN_PREFIXES; length >= MIN_TOKEN_LENGTH && *prefix;
         prefix++) {
        if (strncmp(name, *prefix, strlen(*prefix)) == 0)
            return true;
    }
    return false;
}

/* The secret that the run of name characters [name, end) introduces, if any. */
static SecretSpan secret_of(const Scan *scan, const char *name, const char *end)
{
    size_t length = (size_t)(end - name);
    const char *colon = end + strspn(end, "\\\"'");
    if (strncmp(end, "://", 3) == 0)
        return url_password(end + 3);
    if (*colon == ':' && is_secret_name(name, length)) {
        /* CMake writes -DNAME:TYPE=VALUE. */
        const char *equals = colon + 1 + strspn(colon + 1, G_CSET_A_2_Z);
        return *name == '-' && *equals == '=' ? value_at(scan, name, equals + 1)
                                              : header_value(colon);
    }
    if (*name == '-' && length > 1)
        return secret_of_option(scan, name, end);
    if (*end == '=' && is_secret_name(name, length)) {
        SecretSpan span = value_at(scan, name, end + 1);
        span.assigned = true;
        return span;
    }
    char before = name > scan->word ? name[-1] : '\0';
    if ((before == '?' || before == '&') && g_str_has_prefix(name, "sig="))
        return value_at(scan, name, end + 1);
    if (before == '<' && *end == '>' && is_secret_name(name, length) &&
        end[1 + strcspn(end + 1, "<\n" END)] == '<')
        return (SecretSpan){.start = end + 1, .end = strchr(end, '<')};
    if (scan->after_set && is_secret_name(name, length) && memchr(name, '_', length) != NULL)
        return option_value(scan, name, end);
    if (*end == ' ' && length == 6 && strncmp(name, "Bearer", 6) == 0)
        return header_value(end);
    return is_known_token(name, length) ? (SecretSpan){.start = name, .end = end} : (SecretSpan){0};
}

void find_secret_forms(const char *text, void (*found)(SecretSpan span, void *data), void *data)
{
    Scan scan = {.word = text};
    for (const char *at = text; *at != '\0';) {
        if (*at == WORD_END) {
            /* The argument of -c, -ec and the like is code, where a value ends at a blank. */
            scan.in_script = *scan.word == '-' && at[-1] == 'c' && at - scan.word <= 5;
            scan.word = at + 1;
        }
        if (!is_name_character(*at)) {
            scan.p_is_password &= strchr(";&|\n", *at) == NULL;
            at++;
            continue;
        }
        const char *name = at;
        while (is_name_character(*at))
            at++;
        scan.p_is_password |= (*at == ' ' || *at == WORD_END) &&
                              is_one_of(name, (size_t)(at - name), PASSWORD_PROGRAMS);
        SecretSpan span = secret_of(&scan, name, at);
        scan.after_set =
            (*at == ' ' || *at == WORD_END) && is_one_of(name, (size_t)(at - name), SETTING_VERBS);
        if (span.start != span.end) {
            found(span, data);
            if (span.start[-(span.start > text)] == WORD_END)
                scan.word = span.start;
            at = MAX(at, span.end);
        }
    }
}
