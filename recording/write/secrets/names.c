#include "recording/write/secrets/names.h"

#include <pthread.h>

/* Of a longer name or part, only the end is read. */
enum { MAX_NAME_LENGTH = 96, MAX_PART_LENGTH = 24 };

/* A name is read as English: its last part says what the value is, and the others qualify it. */
typedef enum {
    PASSWORD = 1 << 0,   /* a secret, even where other parts follow: PASSWORD_STAGING */
    TOKEN = 1 << 1,      /* a secret only as the last part, since lexers have tokens too */
    KEY = 1 << 2,        /* depends on the part before it */
    CREDENTIAL = 1 << 3, /* often a secret */
    LOGIN = 1 << 4,      /* a secret, or a user's name */
    PRIVATE = 1 << 5,    /* makes a KEY a secret */
    OPEN = 1 << 6,       /* says that the part after it is none */
    PROPERTY = 1 << 7,   /* something about a secret, not the secret */
    SWITCH = 1 << 8,     /* turns the feature named after it on or off */
    DIGEST = 1 << 9,     /* its value may be a hash */
    RELATED = 1 << 10,   /* a secret if it is random */
} PartRole;

static const struct {
    unsigned roles;
    const char *parts;
} VOCABULARY[] = {
    {PASSWORD, "password passwords passwd passphrase passcode secret secrets credential"
               " credentials creds"},
    {TOKEN, "token authorization bearer"},
    {KEY, "key pass pwd pw auth oauth"},
    {CREDENTIAL, "jwt cookie webhook psk passin passout otp totp mnemonic"},
    {LOGIN, "login pat pin sig"},
    {RELATED, "api tokens keys signature session sessionid license licence dsn salt hmac sas"},
    {PRIVATE, "api secret private priv access signing sign encryption master deploy account shared"
              " app application client auth license subscription ssh gpg pgp store keystore"
              " truststore key db pg sql mysql admin root user proxy smtp ftp src dest"},
    {OPEN, "public pub cache sort primary partition foreign idempotency jobserver short recv"},
    {PROPERTY,
     "file files filename path dir directory folder name names url uri host port sock"
     " endpoint stdin fd env var helper command cmd provider store type kind class format"
     " mode method algo algorithm prefix suffix max min len length size bits count limit"
     " ttl timeout expiry version enabled required check policy prompt user username"
     " h t src srcs source sources obj objs objects lib libs include flags cflags libsecret"},
    {SWITCH, "have has use enable disable no with without skip allow need ask is"},
    {DIGEST, "sha shasum md hash hashes checksum sum digest integrity fingerprint thumbprint etag"
             " commit rev revision ref tag version id ids uuid guid buildid seed metadata"},
};

/* These also count with no separator before them: PGPASSWORD. */
static const char *const ENDINGS[] = {"password", "passwd", "passphrase", "secret",
                                      "token",    "key",    "pass",       "pwd"};

static GHashTable *roles_by_part;

static unsigned roles_of(const char *part)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(roles_by_part, part));
}

static void index_vocabulary(void)
{
    roles_by_part = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(VOCABULARY); i++) {
        g_autofree char **parts = g_strsplit(VOCABULARY[i].parts, " ", -1);
        for (char **part = parts; *part != nullptr; part++)
            g_hash_table_insert(roles_by_part, *part,
                                GUINT_TO_POINTER(roles_of(*part) | VOCABULARY[i].roles));
    }
}

/* What the parts of a name have said so far. */
typedef struct {
    int parts;
    unsigned previous, last, before_last; /* roles; before_last has those of all earlier parts */
    bool last_is_joined;                  /* to the part before it, so perhaps by chance: MONKEY */
    Hint earlier;                         /* the most that the parts before the last say */
} Name;

/* What the name says if it ends here. */
static Hint hint_of_last(const Name *name)
{
    if (!(name->last & (PASSWORD | TOKEN | KEY | CREDENTIAL | LOGIN | RELATED)))
        return HINT_NONE;
    if (name->previous & OPEN && !(name->last & PASSWORD))
        return HINT_PUBLIC;
    if (name->last & (PASSWORD | TOKEN) || (name->last & KEY && name->previous & PRIVATE))
        return HINT_SECRET;
    if (name->last & RELATED)
        return HINT_FAINT;
    if (name->last & LOGIN || name->last_is_joined)
        return HINT_POSSIBLE;
    return HINT_LIKELY;
}

static void add_roles(Name *name, unsigned roles, bool joined)
{
    Hint so_far = hint_of_last(name);
    bool stays_secret = so_far == HINT_SECRET && !(name->last & TOKEN);
    name->earlier = MAX(name->earlier, MIN(so_far, stays_secret ? HINT_LIKELY : HINT_POSSIBLE));
    name->parts++;
    name->before_last |= name->last;
    name->previous = name->last;
    name->last = roles;
    name->last_is_joined = joined;
}

static void add_part(Name *name, char *part, size_t length)
{
    unsigned roles = roles_of(part);
    for (size_t i = 0; roles == 0 && i < G_N_ELEMENTS(ENDINGS); i++) {
        const char *ending = ENDINGS[i];
        size_t size = strlen(ending);
        if (length > size && part[length - size] == *ending &&
            strcmp(part + length - size, ending) == 0) {
            part[length - size] = '\0';
            add_roles(name, roles_of(part), false);
            add_roles(name, roles_of(ending), true);
            return;
        }
    }
    add_roles(name, roles, false);
}

/* Parts end at anything but a letter, and at the capitals in signingKey and APIKey. */
static bool continues_part(const char *at, const char *end)
{
    return g_ascii_islower(*at) || (g_ascii_isupper(*at) && g_ascii_isupper(at[-1]) &&
                                    !(at + 1 < end && g_ascii_islower(at[1])));
}

static Name read_name(Span text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_vocabulary);
    Name name = {.earlier = HINT_NONE};
    for (const char *at = text.end - MIN(span_length(text), MAX_NAME_LENGTH); at < text.end;) {
        const char *start = at++;
        if (!g_ascii_isalpha(*start))
            continue;
        while (at < text.end && continues_part(at, text.end))
            at++;
        char part[MAX_PART_LENGTH + 1];
        size_t length = MIN((size_t)(at - start), MAX_PART_LENGTH);
        for (size_t i = 0; i < length; i++)
            part[i] = (at - length)[i] | ('a' - 'A');
        part[length] = '\0';
        add_part(&name, part, length);
    }
    return name;
}

NameHints name_hints(Span text)
{
    /* The letter of -DNAME and -PNAME is no part of the name, but that of -Password is. */
    if (span_length(text) > 2 &&
        (span_starts_with(text, "-D") ||
         (span_starts_with(text, "-P") && text.start[2] != 'a' && text.start[2] != 'w')))
        text.start += 2;
    Name name = read_name(text);
    Hint hint = hint_of_last(&name);
    if (name.last & KEY && name.parts == 1 && g_ascii_tolower(text.end[-1]) == 'y')
        hint = HINT_POSSIBLE; /* sort --key, and the key of any map */
    if (hint > HINT_POSSIBLE && name.before_last & SWITCH)
        return (NameHints){hint == HINT_SECRET ? HINT_LIKELY : HINT_POSSIBLE, HINT_FAINT};
    if (hint != HINT_NONE)
        return (NameHints){hint, hint};
    if (name.earlier == HINT_NONE)
        hint = name.last & DIGEST ? HINT_PUBLIC : HINT_NONE;
    else
        hint = name.last & (PROPERTY | DIGEST) || name.before_last & SWITCH ? HINT_FAINT
                                                                            : name.earlier;
    return (NameHints){hint, MIN(hint, name.earlier == HINT_LIKELY ? HINT_POSSIBLE : HINT_FAINT)};
}
