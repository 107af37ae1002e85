#include "recording/write/secrets/values.h"

enum {
    /* Shorter values, such as "1", are settings; masking them would wreck every command. */
    MIN_PIECE_LENGTH = 4,
    /* A longer value is kept in pieces, so that the lengths fit the bits of one filter slot. */
    MAX_PIECE_LENGTH = 64,
    /* Less base64 than this turns up by chance. */
    MIN_BASE64_LENGTH = 7,
    /* About 2 MiB, or 3,000 tokens, should a build invent one for every job. */
    MAX_PIECES = 16384,
};

void values_init(Values *values)
{
    values->pieces = g_ptr_array_new_with_free_func(g_free);
    values->matches = g_hash_table_new(g_str_hash, g_str_equal);
}

void values_clear(Values *values)
{
    g_hash_table_unref(values->matches);
    g_ptr_array_unref(values->pieces);
}

/* The number in the `digits` hex digits that follow `prefix`, or -1 if the text starts otherwise.
 */
static int hex_after(Span text, const char *prefix, size_t digits)
{
    if (!span_starts_with(text, prefix))
        return -1;
    int value = 0;
    for (const char *at = text.start + strlen(prefix); digits-- > 0; at++) {
        if (at == text.end || !g_ascii_isxdigit(*at))
            return -1;
        value = value * 16 + g_ascii_xdigit_value(*at);
    }
    return value;
}

typedef struct {
    size_t length; /* 0 if there is none */
    char bytes[8];
} Escape;

static Escape escape_at(Span text)
{
    static const char *const NAMED[][2] = {
        {"\\\\", ""},   {"\\n", " "},   {"\\r", " "},  {"\\t", " "},
        {"&amp;", "&"}, {"&lt;", "<"},  {"&gt;", ">"}, {"&quot;", ""},
        {"&apos;", ""}, {"&#x27;", ""}, {"&#39;", ""},
    };
    Escape escape = {};
    int code;
    if ((code = hex_after(text, "%", 2)) >= 0)
        return (Escape){strlen("%41"), {(char)code}};
    if ((code = hex_after(text, "\\x", 2)) >= 0)
        return (Escape){strlen("\\x41"), {(char)code}};
    if ((code = hex_after(text, "\\u", 4)) >= 0) {
        g_unichar_to_utf8((gunichar)code, escape.bytes);
        escape.length = strlen("\\u0041");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(NAMED); i++) {
        if (span_starts_with(text, NAMED[i][0]))
            return (Escape){strlen(NAMED[i][0]), {*NAMED[i][1]}};
    }
    return escape;
}

/* Values and text are both normalised, so that no list of encodings is needed. Quotes and
 * backslashes are dropped. A "+" and any control character, WORD_END too, become a blank. */
static inline size_t put_normal(char *normal, char c)
{
    enum { KEEP, BLANK, DROP };
    static const uint8_t ACTIONS[256] = {
        [1 ... ' '] = BLANK, ['+'] = BLANK, ['\\'] = DROP, ['\''] = DROP, ['"'] = DROP};
    uint8_t how = ACTIONS[(uint8_t)c];
    *normal = c;
    if (G_LIKELY(how == KEEP))
        return 1;
    *normal = ' ';
    return how == BLANK;
}

/* Returns new text. `origins`, if given, gets the offset that each of its bytes came from. */
static inline char *normalise(Span text, bool decode, uint32_t *origins)
{
    char *normal = g_malloc(span_length(text) + 1), *end = normal;
    for (const char *at = text.start; at < text.end; at++) {
        char *start = end;
        uint32_t origin = (uint32_t)(at - text.start);
        Escape escape;
        if (decode && (*at == '%' || *at == '\\' || *at == '&') &&
            (escape = escape_at((Span){at, text.end})).length > 0) {
            for (const char *byte = escape.bytes; *byte != '\0'; byte++)
                end += put_normal(end, *byte);
            at += escape.length - 1;
        } else {
            end += put_normal(end, *at);
        }
        for (; origins != nullptr && start < end; start++)
            origins[start - normal] = origin;
    }
    *end = '\0';
    return normal;
}

static size_t slot_of(const char *text)
{
    uint32_t start;
    memcpy(&start, text, sizeof start);
    return (start * 2654435761U) >> (32 - FILTER_BITS); /* Knuth's multiplicative hash */
}

static void add_to_filter(Values *values, const char *piece)
{
    values->filter[slot_of(piece)] |= UINT64_C(1) << (strlen(piece) - 1);
}

/* The oldest came from the caller's environment, and the newest belong to running jobs. */
static void forget_the_middle(Values *values)
{
    enum { FIRST = MAX_PIECES / 2, COUNT = MAX_PIECES / 4 };
    for (guint i = FIRST; i < FIRST + COUNT; i++)
        g_hash_table_remove(values->matches, values->pieces->pdata[i]);
    g_ptr_array_remove_range(values->pieces, FIRST, COUNT);
    memset(values->filter, 0, sizeof values->filter);
    for (guint i = 0; i < values->pieces->len; i++)
        add_to_filter(values, values->pieces->pdata[i]);
    values->has_forgotten = true;
}

static bool add_spelling(Values *values, Span spelling, bool decode, MatchScope match)
{
    g_autofree char *normal = normalise(spelling, decode, nullptr);
    size_t total = strlen(g_strstrip(normal)), length = MIN(total, MAX_PIECE_LENGTH);
    bool added = false;
    for (size_t at = 0; at < total && length >= MIN_PIECE_LENGTH; at += length) {
        g_autofree char *piece = g_strndup(normal + MIN(at, total - length), length);
        void *known, *known_match;
        if (g_hash_table_lookup_extended(values->matches, piece, &known, &known_match)) {
            MatchScope widest = MIN(match, GPOINTER_TO_UINT(known_match));
            g_hash_table_insert(values->matches, known, GUINT_TO_POINTER(widest));
            continue;
        }
        if (values->pieces->len == MAX_PIECES)
            forget_the_middle(values);
        add_to_filter(values, piece);
        g_hash_table_insert(values->matches, piece, GUINT_TO_POINTER(match));
        g_ptr_array_add(values->pieces, g_steal_pointer(&piece));
        added = true;
    }
    return added;
}

/* Base64 takes three bytes at a time, so a value has three encodings, by what precedes it. Each
 * starts at the value's first whole group, which leaves at most two bytes at each end unmatched. */
static void add_base64(Values *values, Span value)
{
    for (size_t skipped = 0; skipped < 3 && skipped < span_length(value); skipped++) {
        size_t length = span_length(value) - skipped;
        g_autofree char *encoded = g_base64_encode((const guchar *)value.start + skipped, length);
        Span certain = {encoded, encoded + length * 8 / 6};
        if (span_length(certain) < MIN_BASE64_LENGTH)
            continue;
        add_spelling(values, certain, false, MATCH_ANYWHERE);
        g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
        add_spelling(values, certain, false, MATCH_ANYWHERE);
    }
}

bool values_add(Values *values, Span value, MatchScope match)
{
    value.end = value.start + MIN(span_length(value), MAX_VALUE_LENGTH);
    if (!add_spelling(values, value, false, match))
        return false;
    add_spelling(values, value, true, match);
    add_base64(values, value);
    return true;
}

static bool counts_here(const char *text, Span found, MatchScope match)
{
    char before = found.start > text ? found.start[-1] : ' ', after = *found.end;
    if (match == MATCH_ANYWHERE)
        return true;
    if (g_ascii_isalnum(before) || g_ascii_isalnum(after))
        return false;
    /* With PASSWORD=test, neither test/, test.c nor unit_test is a secret. */
    return match == MATCH_WHOLE_WORD || (strchr("/._-", before) == nullptr &&
                                         (after == '\0' || strchr("/._-", after) == nullptr));
}

/* Where the character that starts at `origin` ends. */
static const char *end_of_character(Span text, size_t origin, bool decode)
{
    Span rest = {text.start + origin, text.end};
    return rest.start + MAX(decode ? escape_at(rest).length : 0, 1);
}

/* The length of the longest piece that starts at `at` and counts there, or 0. */
static size_t match_at(const Values *values, Span normal, const char *at)
{
    for (uint64_t lengths = values->filter[slot_of(at)]; lengths != 0;) {
        size_t length = MAX_PIECE_LENGTH - (size_t)__builtin_clzll(lengths);
        lengths ^= UINT64_C(1) << (length - 1);
        if (length > (size_t)(normal.end - at))
            continue;
        char piece[MAX_PIECE_LENGTH + 1];
        ((char *)memcpy(piece, at, length))[length] = '\0';
        MatchScope match = GPOINTER_TO_UINT(g_hash_table_lookup(values->matches, piece));
        if (match != 0 && counts_here(normal.start, (Span){at, at + length}, match))
            return length;
    }
    return 0;
}

static void find_normalised(const Values *values, Span text, bool decode, GArray *found)
{
    /* Spelt out, so that the compiler makes a tight loop of the usual case. */
    g_autofree char *buffer =
        decode ? normalise(text, true, nullptr) : normalise(text, false, nullptr);
    g_autofree uint32_t *origins = nullptr;
    Span normal = span_of(buffer);
    for (size_t at = 0; at + MIN_PIECE_LENGTH <= span_length(normal); at++) {
        size_t length =
            values->filter[slot_of(buffer + at)] ? match_at(values, normal, buffer + at) : 0;
        if (length == 0)
            continue;
        if (origins == nullptr)
            g_free(normalise(text, decode, origins = g_new0(uint32_t, span_length(text))));
        Span span = {text.start + origins[at],
                     end_of_character(text, origins[at + length - 1], decode)};
        g_array_append_val(found, span);
    }
}

void values_find(const Values *values, const char *text, GArray *found)
{
    if (values->pieces->len == 0)
        return;
    /* Both ways, since a "%" or "\" before a value only looks like an escape. */
    find_normalised(values, span_of(text), false, found);
    if (strpbrk(text, "%\\&") != nullptr)
        find_normalised(values, span_of(text), true, found);
}
