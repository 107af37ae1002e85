#include "recording/write/secrets/secrets.h"

#include "base/hash.h"
#include "recording/model/words.h"
#include "recording/write/secrets/scan.h"
#include "recording/write/secrets/shapes.h"
#include "recording/write/secrets/values.h"

enum {
    /* A shorter value turns up inside other words by chance. */
    MIN_EMBEDDED_LENGTH = 8,
    /* Most variables and whole environments recur, and this many of them are not read again. */
    MAX_SEEN = 8192,
};

struct Secrets {
    Values values;
    Scanner scanner;
    size_t count;
    GHashTable *seen; /* hashes */
    GArray *spans;    /* to mask in the text at hand */
};

Secrets *secrets_new(void)
{
    Secrets *secrets = g_new0(Secrets, 1);
    values_init(&secrets->values);
    secrets->scanner.data = secrets;
    secrets->seen = g_hash_table_new(nullptr, nullptr);
    secrets->spans = g_array_new(false, false, sizeof(Span));
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    values_clear(&secrets->values);
    g_hash_table_unref(secrets->seen);
    g_array_unref(secrets->spans);
    g_free(secrets);
}

size_t secrets_count(const Secrets *secrets)
{
    return secrets->count;
}

static bool add_value(Secrets *secrets, Span value, Hint hint)
{
    MatchScope match = span_length(value) < MIN_EMBEDDED_LENGTH ? MATCH_WHOLE_WORD : MATCH_ANYWHERE;
    bool is_certain =
        hint >= HINT_LIKELY || (looks_like_token(value, hint) && !looks_like_hash(value));
    if (!is_certain || looks_like_word(value))
        match = MATCH_OUTSIDE_PATHS;
    bool added = values_add(&secrets->values, value, match);
    secrets->count += added;
    return added;
}

/* A script may pass on just a line of a key, the password of "user:password", or a URL's end. */
static void add_parts(Secrets *secrets, Span value, Hint hint, const char *separators)
{
    value.end = value.start + MIN(span_length(value), MAX_VALUE_LENGTH);
    for (const char *at = value.start; at < value.end;) {
        Span part = {at, at};
        while (part.end < value.end && strchr(separators, *part.end) == nullptr)
            part.end++;
        if (looks_like_token(part, HINT_POSSIBLE))
            add_value(secrets, part, hint);
        else if (looks_like_password(part, HINT_POSSIBLE))
            add_value(secrets, part, HINT_POSSIBLE);
        at = part.end + 1;
    }
}

/* SSH_KEY=/home/me/key says where a secret is. To search for that would hide real paths. */
static bool is_worth_searching_for(const Secret *secret)
{
    if (looks_like_setting(secret->value))
        return false;
    if (!secret->assigned)
        return !looks_like_word(secret->value) && !looks_like_path(secret->value);
    g_autofree char *path = g_strndup(secret->value.start, span_length(secret->value));
    return *path != '/' || !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void learn(const Secret *secret, void *data)
{
    if (is_worth_searching_for(secret) && add_value(data, secret->value, secret->hint)) {
        add_parts(data, secret->value, secret->hint, " \t\r\n");
        add_parts(data, secret->value, secret->hint, " \t\r\n\"',:;=/");
    }
}

/* False if it has been read before, and all that was learnt then is still known. */
static bool is_new(Secrets *secrets, uint64_t hash)
{
    if (secrets->values.has_forgotten || g_hash_table_size(secrets->seen) > MAX_SEEN) {
        secrets->values.has_forgotten = false;
        g_hash_table_remove_all(secrets->seen);
    }
    return g_hash_table_add(secrets->seen, GSIZE_TO_POINTER(hash));
}

void secrets_learn_all(Secrets *secrets, const char *variables, size_t size)
{
    if (!is_new(secrets, hash_bytes(~HASH_START, variables, size)))
        return;
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strlen(variables + at);
        if (is_new(secrets, hash_bytes(HASH_START, variables + at, length)))
            scan_for_secrets(&secrets->scanner, variables + at, TEXT_VARIABLE, learn);
    }
}

void secrets_learn(Secrets *secrets, const char *variable)
{
    secrets_learn_all(secrets, variable, strlen(variable));
}

static void note_secret(const Secret *secret, void *data)
{
    Secrets *secrets = data;
    g_array_append_val(secrets->spans, secret->written);
    /* A word that only looks random is not learnt, since it may name a directory later. */
    if (secret->assigned || secret->hint >= HINT_LIKELY ||
        (secret->hint == HINT_POSSIBLE && looks_like_token(secret->value, secret->hint)))
        learn(secret, secrets);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Puts `mark` over the spans noted so far and the known values, in whole UTF-8 characters. Each
 * WORD_END stays, so that the count of words does. Returns whether there was any secret.
 * All are found first, because overwriting one could hide half of another. */
static bool overwrite(Secrets *secrets, char *text, char mark)
{
    enum { MAX_CONTINUATIONS = 3 };
    values_find(&secrets->values, text, secrets->spans);
    Span *spans = (Span *)secrets->spans->data;
    guint count = secrets->spans->len;
    for (guint i = 0; i < count; i++) {
        for (int step = 0; step < MAX_CONTINUATIONS; step++) {
            spans[i].start -= spans[i].start > text && continues_character(*spans[i].start);
            spans[i].end += continues_character(*spans[i].end);
        }
    }
    for (guint i = 0; i < count; i++) {
        for (char *at = text + (spans[i].start - text); at < spans[i].end; at++)
            *at = *at == WORD_END ? WORD_END : mark;
    }
    g_array_set_size(secrets->spans, 0);
    return count > 0;
}

bool secrets_overwrite_known(Secrets *secrets, char *text)
{
    return overwrite(secrets, text, '*');
}

void secrets_mask_known(Secrets *secrets, GString *text)
{
    if (!overwrite(secrets, text->str, '\0'))
        return;
    g_autoptr(GString) masked = g_string_sized_new(text->len);
    for (size_t i = 0; i < text->len; i++) {
        if (text->str[i] != '\0')
            g_string_append_c(masked, text->str[i]);
        else if (i == 0 || text->str[i - 1] != '\0')
            g_string_append(masked, SECRET_MASK);
    }
    g_string_assign(text, masked->str);
}

void secrets_mask_command(Secrets *secrets, GString *words)
{
    scan_for_secrets(&secrets->scanner, words->str, TEXT_COMMAND, note_secret);
    secrets_mask_known(secrets, words);
}

void secrets_mask_text(Secrets *secrets, GString *text)
{
    scan_for_secrets(&secrets->scanner, text->str, TEXT_LABEL, note_secret);
    secrets_mask_known(secrets, text);
}
