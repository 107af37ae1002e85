#include "recording/write/secrets/secrets.h"

#include "recording/model/words.h"
#include "recording/write/secrets/scan.h"
#include "recording/write/secrets/shapes.h"
#include "recording/write/secrets/values.h"

enum {
    /* A shorter value turns up inside other words by chance. */
    DISTINCTIVE_LENGTH = 8,
    /* Most variables recur from exec to exec, and this many bytes of them are not read again. */
    SEEN_BYTES = 512 << 10,
    ENTRY_OVERHEAD_BYTES = 48,
};

struct Secrets {
    Values *values;
    size_t count;
    GHashTable *seen; /* variables */
    size_t seen_bytes;
    GArray *spans; /* to mask in the text at hand */
    GString *masked;
};

/* Eight bytes at a time: g_str_hash was the dearest step for an environment seen before. */
static guint hash_variable(const void *variable)
{
    size_t length = strlen(variable);
    uint64_t hash = length, word = 0;
    if (length < sizeof word)
        return g_str_hash(variable);
    for (size_t at = 0; at < length; at += sizeof word) {
        memcpy(&word, (const char *)variable + MIN(at, length - sizeof word), sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return (guint)(hash >> 32);
}

Secrets *secrets_new(void)
{
    Secrets secrets = {.values = values_new(),
                       .seen = g_hash_table_new_full(hash_variable, g_str_equal, g_free, nullptr),
                       .spans = g_array_new(false, false, sizeof(Span)),
                       .masked = g_string_new(nullptr)};
    return g_memdup2(&secrets, sizeof secrets);
}

void secrets_free(Secrets *secrets)
{
    values_free(secrets->values);
    g_hash_table_unref(secrets->seen);
    g_array_unref(secrets->spans);
    g_string_free(secrets->masked, true);
    g_free(secrets);
}

size_t secrets_count(const Secrets *secrets)
{
    return secrets->count;
}

static bool add_value(Secrets *secrets, Span value, Hint hint)
{
    Match match = span_length(value) < DISTINCTIVE_LENGTH ? MATCH_WHOLE_WORD : MATCH_ANYWHERE;
    bool is_certain =
        hint >= HINT_LIKELY || (looks_like_token(value, hint) && !looks_like_hash(value));
    if (!is_certain || looks_like_word(value))
        match = MATCH_OUTSIDE_PATHS;
    bool added = values_add(secrets->values, value, match);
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

void secrets_learn(Secrets *secrets, const char *variable)
{
    if (values_overflowed(secrets->values) || secrets->seen_bytes > SEEN_BYTES) {
        g_hash_table_remove_all(secrets->seen);
        secrets->seen_bytes = 0;
    }
    if (g_hash_table_contains(secrets->seen, variable))
        return;
    g_hash_table_add(secrets->seen, g_strdup(variable));
    secrets->seen_bytes += strlen(variable) + ENTRY_OVERHEAD_BYTES;
    scan_text(variable, HINT_NONE, learn, secrets);
}

static void note_secret(const Secret *secret, void *data)
{
    Secrets *secrets = data;
    g_array_append_val(secrets->spans, secret->written);
    /* Looks alone are too little to go on: the word may name a directory next. */
    if (secret->assigned || secret->hint >= HINT_LIKELY ||
        (secret->hint == HINT_POSSIBLE && looks_like_token(secret->value, secret->hint)))
        learn(secret, secrets);
}

static int compare_spans(const void *a, const void *b)
{
    const Span *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Adds the known values to the spans, and widens each to whole UTF-8 characters. */
static GArray *find_spans(Secrets *secrets, const char *text)
{
    enum { MAX_CONTINUATIONS = 3 };
    values_find(secrets->values, text, secrets->spans);
    for (guint i = 0; i < secrets->spans->len; i++) {
        Span *span = &g_array_index(secrets->spans, Span, i);
        for (int step = 0; step < MAX_CONTINUATIONS; step++) {
            span->start -= span->start > text && continues_character(*span->start);
            span->end += continues_character(*span->end);
        }
    }
    return secrets->spans;
}

/* All spans are found in the untouched text: masking one first could hide half of another. */
void secrets_mask_known(Secrets *secrets, GString *text)
{
    GArray *spans = find_spans(secrets, text->str);
    if (spans->len == 0)
        return;
    g_array_sort(spans, compare_spans);
    GString *masked = g_string_truncate(secrets->masked, 0);
    const char *copied = text->str;
    for (guint i = 0; i < spans->len;) {
        Span span = g_array_index(spans, Span, i++);
        for (; i < spans->len && g_array_index(spans, Span, i).start <= span.end; i++)
            span.end = MAX(span.end, g_array_index(spans, Span, i).end);
        g_string_append_len(masked, copied, span.start - copied);
        /* A secret that spans several words leaves as many. */
        for (const char *at = span.start; at < span.end; at++) {
            if (*at == WORD_END)
                g_string_append_c(masked, WORD_END);
            else if (at == span.start || at[-1] == WORD_END)
                g_string_append(masked, SECRET_MASK);
        }
        copied = span.end;
    }
    g_string_assign(text, g_string_append(masked, copied)->str);
    g_array_set_size(spans, 0);
}

void secrets_mask_command(Secrets *secrets, GString *words)
{
    scan_command(words->str, note_secret, secrets);
    secrets_mask_known(secrets, words);
}

void secrets_mask_text(Secrets *secrets, GString *text)
{
    scan_text(text->str, HINT_PUBLIC, note_secret, secrets);
    secrets_mask_known(secrets, text);
}

bool secrets_overwrite_known(Secrets *secrets, char *text)
{
    GArray *spans = find_spans(secrets, text);
    bool found = spans->len > 0;
    for (guint i = 0; i < spans->len; i++) {
        Span span = g_array_index(spans, Span, i);
        for (char *at = text + (span.start - text); at < span.end; at++)
            *at = *at == WORD_END ? WORD_END : '*';
    }
    g_array_set_size(spans, 0);
    return found;
}
