#include "recording/write/secrets/word.h"

#include <limits.h>

#include "recording/write/secrets/shapes.h"
#include "toolchains/credentials.h"
#include "toolchains/programs.h"

enum {
    /* Bounds the look ahead from each name or URL, which keeps the scan linear. */
    MAX_LOOKAHEAD_LENGTH = 512,
    /* Longer than any login, so a URL's user of this length is a token. */
    MIN_URL_TOKEN_LENGTH = 20,
    /* Less than this before an "=" may as well be the start of a password. */
    MIN_NAME_LENGTH = 2,
};

bool is_authorization_scheme(Span word)
{
    return span_is_among(word, (const char *const[]){"bearer", "basic", "token", nullptr});
}

/* The program is only looked up when that matters, which in most commands is never. */
bool in_toolchain(Context *context)
{
    if (context->kind == PROGRAM_UNASKED) {
        const char *path = context->program ?: "";
        const char *name = strrchr(path, '/') ?: path;
        bool is_toolchain = strlen(name) <= NAME_MAX && is_toolchain_program(name);
        context->kind = is_toolchain ? PROGRAM_TOOLCHAIN : PROGRAM_OTHER;
    }
    return context->kind == PROGRAM_TOOLCHAIN;
}

/* Where a character of the source's words stands in the text that was split. */
static const char *before_splitting(const Source *source, const char *at)
{
    size_t offset = (size_t)(at - source->script.words);
    return source->text + (source->script.origins ? source->script.origins[offset] : offset);
}

static void report(const Context *context, Span value, Hint hint, bool assigned)
{
    const char *first = value.start, *last = value.end - 1;
    const Source *source = context->source;
    do {
        first = before_splitting(source, first);
        last = before_splitting(source, last);
    } while ((source = source->outer) != nullptr);
    Secret secret = {{first, last + 1}, value, hint, assigned};
    Scanner *scanner = context->source->scanner;
    scanner->found_count++;
    scanner->found(&secret, scanner->data);
}

/* Whether a shell will expand the value that starts here. */
static bool is_expanded(const Source *source, const char *at)
{
    for (; source != nullptr && !source->is_code; source = source->outer)
        at = before_splitting(source, at);
    if (source == nullptr)
        return false;
    at = before_splitting(source, at);
    return at == source->text || (at[-1] != '\'' && at[-1] != '\\');
}

/* "$NAME", "${NAME}" or "$(command)": where a secret comes from, and not the secret. */
static bool is_expansion(const Source *source, Span value)
{
    return *value.start == '$' && is_expanded(source, value.start) &&
           (span_starts_with(value, "$(") ||
            span_skip(value, "${}_" G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS) == value.end);
}

static bool is_secret_value(Context *context, Span value, Hint hint)
{
    if (hint == HINT_SECRET)
        return true;
    if (hint == HINT_LIKELY)
        return !looks_like_setting(value) && !looks_like_path(value);
    if (!looks_like_password(value, hint))
        return false;
    return hint == HINT_POSSIBLE ||
           (!(span_contains(value, "$") && is_expanded(context->source, value.start)) &&
            !in_toolchain(context));
}

bool report_if_secret(Context *context, Span value, Hint hint, bool assigned)
{
    if (value.start == value.end || !is_secret_value(context, value, hint) ||
        is_expansion(context->source, value))
        return false;
    report(context, value, hint, assigned);
    return true;
}

static const char *token_end(Span text)
{
    const char *at = text.start;
    while (at < text.end && (is_token_character(*at) ||
                             (*at == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]))))
        at++;
    return at;
}

static void report_if_token(Context *context, Span token, Hint hint, bool assigned)
{
    if (span_length(token) < MIN_TOKEN_LENGTH)
        return;
    bool known = starts_like_known_token(token.start, span_length(token));
    if (!known && hint < HINT_POSSIBLE && context->kind == PROGRAM_TOOLCHAIN)
        return;
    /* The letter of an option such as -I or -p is no part of its value. */
    if (*token.start == '-' && token.start[1] != '-' && g_ascii_isalpha(token.start[1]))
        token.start += 2;
    if (known ||
        (looks_like_token(token, hint) && (hint >= HINT_POSSIBLE || !in_toolchain(context)))) {
        const char *padded = token.end + strspn(token.end, "=");
        token.end = is_token_character(*padded) ? token.end : padded;
        report(context, token, hint, assigned);
    }
}

typedef struct {
    const char *value; /* null if the name introduces none */
    Hint hint;
    bool assigned;
} Field;

/* The value that follows in NAME=VALUE, -DNAME:TYPE=VALUE, NAME:VALUE or <NAME>VALUE. */
static Field field_after(Context *context, Span word, Span name)
{
    const char *mark = name.end;
    if (*mark == ':' && *name.start == '-') {
        const char *equals = span_skip((Span){mark + 1, word.end}, G_CSET_A_2_Z);
        mark = *equals == '=' ? equals : mark;
    } else if (*mark == ']' && mark[1] == '=') {
        mark++;
    }
    bool is_tag =
        *mark == '>' && name.start > word.start && name.start[-1] == '<' && *name.start != '/';
    if (name.start == name.end || (*mark != '=' && !is_tag && (*mark != ':' || mark[1] == ':')))
        return (Field){};
    if (mark[0] == '=' && mark[1] == '=' && g_ascii_isdigit(mark[2]))
        return (Field){}; /* a package's version, as in PyJWT==2.8 */
    Field field = {mark + 1, name_hints(name).joined,
                   *mark == '=' && name.start == word.start && *name.start != '-'};
    if (field.hint < HINT_LIKELY)
        return field;
    bool is_plain =
        span_skip(name, G_CSET_a_2_z G_CSET_DIGITS "_-/.") == name.end && *name.start != '-';
    /* A target or an image, as in token:refresh, unless this is JSON. */
    bool in_data = context->source->outer != nullptr && !context->source->is_code;
    if (is_plain && *mark == ':' && mark[1] != ' ' && !in_data && !span_contains(name, "pass") &&
        !span_starts_with(name, "x-"))
        field.hint = HINT_POSSIBLE;
    /* A crate or package, as in --extern token=libtoken.rlib. */
    else if (is_plain && in_toolchain(context))
        field.hint = HINT_LIKELY;
    else if (field.hint == HINT_LIKELY && *name.start == '-' && name.start[1] != 'D' &&
             in_toolchain(context))
        field.hint = HINT_FAINT; /* -Rpass=inline */
    return field;
}

/* A value takes the rest of its word, unless its name is one of a list: a=1&b=2, a=1;b=2. */
static const char *field_end(Span word, Span name, Field field)
{
    const char *limit = word.end;
    if (field.hint < HINT_SECRET)
        limit = MIN(limit, field.value + MAX_LOOKAHEAD_LENGTH);
    char before = name.start > word.start ? name.start[-1] : '\0';
    char separator = before == '?' ? '&' : before;
    if (separator == '\0' || strchr("&;,<", separator) == nullptr)
        return limit;
    for (const char *at = field.value; (at = memchr(at, separator, limit - at)) != nullptr; at++) {
        if (separator == '<' ? at[1] == '/'
                             : at + 1 == word.end || *token_end((Span){at + 1, limit}) == '=')
            return at;
    }
    return limit;
}

bool is_assignment(Span word)
{
    const char *end = memchr(word.start, '=', span_length(word)) ? token_end(word) : word.end;
    return *end == '=' && end - word.start >= MIN_NAME_LENGTH;
}

bool scan_leading_name(Context *context, Span word)
{
    Span name = {word.start, token_end(word)};
    Field field = field_after(context, word, name);
    if (field.value == nullptr || (field.hint < HINT_LIKELY && field.value[-1] != '='))
        return false;
    Span value = {field.value, word.end};
    if (field.value[-1] == ':') {
        if (span_contains(value, "\n") && !span_contains(value, "\\\n"))
            return false; /* YAML, with more fields to come */
        value.start = span_skip(value, " ");
        const char *blank = strchrnul(value.start, ' ');
        if (*blank == ' ' && is_authorization_scheme((Span){value.start, blank}))
            value.start = span_skip((Span){blank, word.end}, " \\\n");
    }
    return report_if_secret(context, value, field.hint, field.assigned);
}

/* Reports the password of "user:password@host", and returns where the host starts. */
static const char *scan_url_user(Context *context, Span rest)
{
    rest.end = MIN(rest.end, rest.start + 8 * MAX_LOOKAHEAD_LENGTH);
    const char *slash = memchr(rest.start, '/', span_length(rest)) ?: rest.end;
    const char *at = memrchr(rest.start, '@', slash - rest.start);
    const char *colon = memchr(rest.start, ':', (at ?: slash) - rest.start);
    /* People also leave a "/" in a password unescaped. What follows the colon is then no port. */
    if (at == nullptr && colon != nullptr && *rest.start != '[' && colon[1] != '$' &&
        span_skip((Span){colon + 1, slash}, G_CSET_DIGITS) != slash)
        at = memchr(colon, '@', rest.end - colon);
    if (at == nullptr)
        return rest.start;
    Span user = {rest.start, colon ?: at};
    if (span_length(user) >= MIN_URL_TOKEN_LENGTH || user.end + 1 == at)
        report_if_secret(context, user, HINT_SECRET, false);
    else
        report_if_token(context, user, HINT_FAINT, false);
    if (colon != nullptr)
        report_if_secret(context, (Span){colon + 1, at}, HINT_SECRET, false);
    return at + 1;
}

/* Unlike a file's path, a webhook's URL or a sed command may hold a token between its slashes.
 * A URL that ends in a file's name is a download, whose hashes stay. */
static void scan_segments(Context *context, Span path, Hint hint)
{
    const char *slash = memchr(path.start, '/', span_length(path));
    if (hint == HINT_NONE && slash != nullptr && looks_like_file_name((Span){slash, path.end}))
        hint = HINT_PUBLIC;
    for (const char *at = path.start; at < path.end; at = slash + 1) {
        slash = memchr(at, '/', path.end - at) ?: path.end;
        report_if_token(context, (Span){at, slash}, hint, false);
    }
}

void scan_word(Context *context, Span word, Hint hint)
{
    bool in_url = false, assigned = false;
    for (const char *at = word.start; at < word.end;) {
        Span token = {at, token_end((Span){at, word.end})};
        at = token.end + 1;
        if (span_starts_with((Span){token.end, word.end}, "://")) {
            at = scan_url_user(context, (Span){token.end + strlen("://"), word.end});
            in_url = !span_starts_with(token, "file");
            hint = MIN(hint, HINT_FAINT);
            continue;
        }
        Field field = field_after(context, word, token);
        if (in_url || (span_starts_with(token, "s/") && looks_like_substitution(token)))
            scan_segments(context, token, hint);
        else /* Before "=", it may be base64 with its padding. */
            report_if_token(context, token, hint, assigned);
        in_url &= *token.end != '?';
        /* The word may be just the user of "user:password", so that the mark lies beyond it. */
        if (field.value == nullptr || field.value > word.end)
            continue;
        /* Only an assignment's value can be a password without a hint. */
        bool is_whole = field.hint > HINT_NONE || (token.start == word.start && *token.end == '=');
        Span value = {field.value, is_whole ? field_end(word, token, field) : field.value};
        bool settled = report_if_secret(context, value, field.hint, field.assigned);
        at = settled || field.hint == HINT_SECRET ? value.end : field.value;
        assigned |= field.assigned;
        if (field.hint != HINT_NONE || (*token.end == '=' && hint == HINT_PUBLIC))
            hint = field.hint == HINT_NONE ? context->source->default_hint
                                           : MIN(field.hint, HINT_POSSIBLE);
    }
}
