#include "recording/write/secrets/shapes.h"

#include "recording/write/secrets/randomness.h"

#define LOWER_CASE G_CSET_a_2_z G_CSET_DIGITS
#define PASSWORD_SYMBOLS "!@#$%^&*?"

enum {
    /* Without a hint, a token must be longer than the ten random characters of mktemp. */
    MIN_RANDOM_LENGTH = 12,
    /* Each character short of this calls for one more bit of evidence. A hint is worth a few bits.
     * docs/secrets.md has the error rates that result. */
    AMPLE_LENGTH = 21,
    HINT_BITS = 4,
    /* Eight random letters have fewer than this once in 14,000 times. */
    MIN_DIFFERENT_CHARACTERS = 4,
    MIN_GROUPS = 4,
    MIN_GROUP_LENGTH = 4,
    MIN_SHORT_HASH_LENGTH = 7,
    /* Build tools name things with up to 16 hex digits, and abbreviate commit ids to fewer. */
    MIN_HEX_LENGTH = 20,
    MIN_HINTED_HEX_LENGTH = 16,
    COMMIT_ID_LENGTH = 40,
    UUID_LENGTH = 36,
    /* "sk-" and "key-" start tokens. After a longer word, hex digits are that thing's hash. */
    MAX_PREFIX_LENGTH = 4,
    MAX_EXTENSION_LENGTH = 5,
    MIN_DIRECTORY_LENGTH = 3,
    /* A path shows a readable name this early. Long base64 would in the end, by chance. */
    PATH_HEAD_LENGTH = 8,
    /* No relative path has this many characters and as many bits of evidence. */
    LONG_BASE64_LENGTH = 64,
    MAX_SETTING_DIGITS = 3,
    MAX_WORD_LENGTH = 11,
    MIN_PASSWORD_LENGTH = 6,
    MAX_HUMAN_PASSWORD_LENGTH = 24,
    MAX_PASSWORD_LENGTH = 128,
    /* Over a quarter of ASCII is punctuation. Tokens in a list have less between them. */
    MIN_DIFFERENT_SYMBOLS = 2,
    MAX_SYMBOL_SPACING = 10,
};

static const char *const SETTINGS[] = {"true", "false", "yes",  "no",      "y",
                                       "n",    "on",    "off",  "enabled", "disabled",
                                       "none", "null",  "auto", "default", nullptr};

static size_t count_of(Span text, const char *characters)
{
    size_t count = 0;
    for (const char *at = text.start; at < text.end; at++)
        count += !g_ascii_isalnum(*at) && strchr(characters, *at) != nullptr;
    return count;
}

bool looks_like_setting(Span text)
{
    if (span_is_among(text, SETTINGS))
        return true;
    size_t digits = 0;
    for (const char *at = text.start; at < text.end; at++) {
        digits = g_ascii_isdigit(*at) ? digits + 1 : 0;
        if (digits > MAX_SETTING_DIGITS || (digits == 0 && strchr(",.;-\"'", *at) == nullptr))
            return false;
    }
    return true;
}

bool looks_like_word(Span text)
{
    return span_length(text) <= MAX_WORD_LENGTH && (span_skip(text, G_CSET_a_2_z) == text.end ||
                                                    span_skip(text, G_CSET_DIGITS) == text.end);
}

/* Padding and test data, such as xxxxxxxx or xyxyxyxy, is as unlike a name as random text is. */
static bool is_repetitive(Span text)
{
    bool seen[UINT8_MAX + 1] = {};
    size_t different = 0;
    for (const char *at = text.start; at < text.end; at++) {
        different += !seen[(uint8_t)*at];
        seen[(uint8_t)*at] = true;
    }
    return different < MIN_DIFFERENT_CHARACTERS;
}

/* Short text needs the most evidence, because long names seldom score above 0. */
static bool is_random(Span text, Hint hint)
{
    size_t length = span_length(text);
    if (length < (hint > HINT_NONE ? MIN_TOKEN_LENGTH : MIN_RANDOM_LENGTH))
        return false;
    int needed_bits = length < AMPLE_LENGTH ? (int)(AMPLE_LENGTH - length) : 0;
    return randomness_bits(text) >= needed_bits - (hint > HINT_NONE ? HINT_BITS : 0) &&
           !is_repetitive(text);
}

/* Such as "src", "Debug" or "x86_64", which random text between two slashes seldom is. */
static bool is_readable(Span part)
{
    return span_length(part) >= MIN_DIRECTORY_LENGTH &&
           (looks_like_word(part) ||
            (span_skip((Span){part.start + 1, part.end}, LOWER_CASE "_-.+") == part.end &&
             randomness_bits(part) < 0));
}

bool looks_like_file_name(Span text)
{
    const char *dot = memrchr(text.start, '.', span_length(text));
    if (dot == nullptr || dot + 1 == text.end)
        return false;
    Span extension = {dot + 1, text.end};
    if (span_length(extension) > MAX_EXTENSION_LENGTH)
        return span_skip(extension, G_CSET_a_2_z "-") == text.end && is_readable(extension);
    return span_length(extension) == 1 || span_skip(extension, LOWER_CASE "+") == text.end;
}

static bool starts_with_uuid(Span text)
{
    if (span_length(text) < UUID_LENGTH || text.start[8] != '-')
        return false;
    char uuid[UUID_LENGTH + 1] = "";
    return g_uuid_string_is_valid(memcpy(uuid, text.start, UUID_LENGTH));
}

/* The longest UUID or run of hex digits. */
static Span longest_hash(Span text)
{
    Span longest = {text.start, text.start};
    for (const char *at = text.start; at < text.end;) {
        Span run = {at, starts_with_uuid((Span){at, text.end}) ? at + UUID_LENGTH : at};
        while (run.end < text.end && g_ascii_isxdigit(*run.end))
            run.end++;
        if (span_length(run) > span_length(longest))
            longest = run;
        at = MAX(run.end, at + 1);
    }
    return longest;
}

bool looks_like_hash(Span text)
{
    return span_length(longest_hash(text)) == span_length(text);
}

static bool starts_with_directory(Span text)
{
    for (const char *at = text.start, *slash;
         at - text.start < PATH_HEAD_LENGTH && (slash = memchr(at, '/', text.end - at)) != nullptr;
         at = slash + 1) {
        if (is_readable((Span){at, slash}))
            return true;
    }
    return false;
}

/* Base64 has slashes too. If it starts like a path by chance, a "+", "=" or its length tells. */
static bool is_base64(Span text)
{
    bool has_signs =
        span_contains(text, "+") || (*text.end == '=' && !is_token_character(text.end[1]));
    bool is_long = *text.start != '/' && span_length(text) >= LONG_BASE64_LENGTH &&
                   randomness_bits(text) >= LONG_BASE64_LENGTH;
    if (!has_signs && !is_long && starts_with_directory(text))
        return false;
    return count_characters(text).upper > 0 && !span_starts_with(text, "~/") &&
           !span_contains(text, "./") && !span_contains(text, "/.") &&
           span_length(longest_hash(text)) < MIN_HEX_LENGTH && is_random(text, HINT_NONE);
}

bool looks_like_path(Span text)
{
    for (const char *at = text.start; at < text.end; at++) {
        if (!is_token_character(*at) && *at != ' ' && (*at & 0x80) == 0 && *text.start != '/')
            return false;
    }
    return looks_like_file_name(text) || (span_contains(text, "/") && !is_base64(text));
}

/* Hashes are as random as tokens, so only their length and context can tell them apart. */
static bool is_hex_token(Span text, Span hash, Hint hint)
{
    /* A number may end with the first letter of its unit. */
    if (hint == HINT_PUBLIC || span_skip(hash, G_CSET_DIGITS) + 1 >= hash.end ||
        span_starts_with(text, "0x"))
        return false;
    if (hint > HINT_NONE)
        return true;
    Span prefix = {text.start, hash.start};
    const char *hyphen = memchr(prefix.start, '-', span_length(prefix));
    if (span_length(hash) < MIN_HEX_LENGTH || span_contains(text, "..") ||
        (hyphen != nullptr && hyphen - text.start > MAX_PREFIX_LENGTH))
        return false;
    return span_length(hash) != COMMIT_ID_LENGTH ||
           (span_length(prefix) > 0 && span_length(prefix) <= MAX_PREFIX_LENGTH &&
            prefix.end[-1] == '_');
}

/* A mangled symbol, or the alphabet, which scripts pass to tools that convert case. */
static bool is_generated_name(Span text)
{
    return span_starts_with(text, "_Z") || span_starts_with(text, "_RN") ||
           span_contains(text, G_CSET_a_2_z) || span_contains(text, G_CSET_A_2_Z);
}

static Span longest_alphanumeric_run(Span text)
{
    Span longest = {text.start, text.start};
    for (Span run = longest; run.start < text.end; run.start = ++run.end) {
        while (run.end < text.end && g_ascii_isalnum(*run.end))
            run.end++;
        if (span_length(run) > span_length(longest))
            longest = run;
    }
    return longest;
}

/* Without the "sk_live_" or "xoxb-123-" that says what kind of token follows. */
static Span without_prefix(Span text)
{
    const char *end = span_skip(text, LOWER_CASE "_-.");
    while (end > text.start && end < text.end && g_ascii_isalnum(end[-1]))
        end--;
    return end < text.end ? (Span){end, text.end} : text;
}

/* A licence key or an app password: at least four groups of one size, as in XXXXX-XXXXX-... */
static bool is_random_in_groups(Span text)
{
    const char *hyphen = memchr(text.start, '-', span_length(text));
    size_t period = hyphen != nullptr ? (size_t)(hyphen + 1 - text.start) : 0, length = 0;
    if (period <= MIN_GROUP_LENGTH || (span_length(text) + 1) % period != 0 ||
        span_length(text) + 1 < MIN_GROUPS * period || span_length(text) > MAX_PASSWORD_LENGTH)
        return false;
    char joined[MAX_PASSWORD_LENGTH];
    for (size_t i = 0; i < span_length(text); i++) {
        if ((i + 1) % period == 0 ? text.start[i] != '-' : !g_ascii_isalnum(text.start[i]))
            return false;
        joined[length] = text.start[i];
        length += text.start[i] != '-';
    }
    return is_random((Span){joined, joined + length}, HINT_NONE);
}

/* As in app-1a2b3c4, or the v1.0-2-g1a2b3c4 of `git describe`. */
static bool is_set_apart(Span text, Span hash)
{
    const char *start = hash.start - (hash.start > text.start && hash.start[-1] == 'g');
    return (start == text.start || !g_ascii_isalnum(start[-1])) &&
           (hash.end == text.end || !g_ascii_isalnum(*hash.end));
}

bool looks_like_token(Span text, Hint hint)
{
    if (span_length(text) < (hint > HINT_NONE ? MIN_TOKEN_LENGTH : MIN_RANDOM_LENGTH) ||
        looks_like_file_name(text))
        return false;
    if (span_contains(text, "/"))
        return is_base64(text) && !is_generated_name(text);
    if (is_random_in_groups(text))
        return true;
    Span hash = longest_hash(text);
    bool is_long = span_length(hash) >= MIN_HINTED_HEX_LENGTH;
    if (is_long && is_hex_token(text, hash, hint))
        return true;
    if (is_long || (span_length(hash) >= MIN_SHORT_HASH_LENGTH && is_set_apart(text, hash))) {
        /* The hash would pass for random, so only what stands beside it is judged. */
        Span before = {text.start, hash.start}, after = {hash.end, text.end};
        text = span_length(before) > span_length(after) ? before : after;
        if (span_length(longest_hash(text)) >= MIN_SHORT_HASH_LENGTH)
            return false;
    }
    Span run = longest_alphanumeric_run(text), body = without_prefix(text);
    if (hint <= HINT_NONE && is_generated_name(text))
        return false;
    if (span_length(run) == span_length(text))
        return is_random(text, hint);
    /* Only the alphabets with both cases have separators too. */
    CharacterCounts has = count_characters(text);
    return is_random(run, HINT_NONE) || (has.lower > 0 && has.upper > 0 &&
                                         (is_random(text, hint) || is_random(body, HINT_NONE)));
}

bool looks_like_substitution(Span text)
{
    char delimiter[] = {span_length(text) > 1 ? text.start[1] : '\0', '\0'};
    return *text.start == 's' && count_of(text, delimiter) >= 3;
}

/* From a password generator that draws on all of ASCII. Code has as many symbols, but repeats
 * them, and has words or ranges between them. */
static bool is_random_ascii(Span text, Hint hint)
{
    size_t symbols = 0, different = 0;
    for (const char *at = text.start; at < text.end; at++) {
        symbols += !is_token_character(*at);
        different += !is_token_character(*at) && !memchr(text.start, *at, at - text.start);
    }
    return different >= MIN_DIFFERENT_SYMBOLS && different * 2 > symbols &&
           symbols * MAX_SYMBOL_SPACING >= span_length(text) && !span_contains(text, "://") &&
           !span_contains(text, "A-Z") && !span_contains(text, "0-9") && is_random(text, hint);
}

/* Other than what separates names from their values. */
static bool has_punctuation(Span text)
{
    for (const char *at = text.start; at < text.end; at++) {
        if (!is_token_character(*at) && strchr("=:,\"'", *at) == nullptr)
            return true;
    }
    return false;
}

/* A password that a person chose: hunter2, Summer2024!. What ends with "*" is a pattern. */
static bool is_human_password(Span text, CharacterCounts has, Hint hint)
{
    size_t symbols = count_of(text, PASSWORD_SYMBOLS), letters = has.lower + has.upper;
    if (has.others != symbols || letters == 0 || text.end[-1] == '*' ||
        !g_ascii_isalnum(*text.start))
        return false;
    if (hint >= HINT_POSSIBLE)
        return has.digits + symbols > 0;
    int kinds = (has.lower > 0) + (has.upper > 0) + (has.digits > 0) + (symbols > 0);
    bool is_suggestive = hint == HINT_FAINT || text.end[-1] == '!';
    return kinds >= (is_suggestive ? 3 : 4) && span_length(text) >= MIN_TOKEN_LENGTH &&
           span_length(text) <= MAX_HUMAN_PASSWORD_LENGTH;
}

bool looks_like_password(Span text, Hint hint)
{
    if (span_length(text) < MIN_PASSWORD_LENGTH || span_length(text) > MAX_PASSWORD_LENGTH ||
        (hint < HINT_POSSIBLE && !has_punctuation(text)) || count_of(text, " \t\n") > 0)
        return false;
    if (hint < HINT_POSSIBLE && looks_like_substitution(text))
        return false;
    CharacterCounts has = count_characters(text);
    return is_human_password(text, has, hint) ||
           (has.lower > 0 && has.upper > 0 && is_random_ascii(text, hint));
}
