#include "recording/write/secrets/scan.h"

#include "base/hash.h"
#include "base/word_lists.h"
#include "recording/model/words.h"
#include "recording/write/secrets/shapes.h"
#include "toolchains/credentials.h"

enum {
    /* Such as JSON in a command for ssh in a script. Each level reads the text once more. */
    MAX_DEPTH = 5,
    /* Commits and containers have ids of 40 digits or more. */
    MIN_OBJECT_ID_LENGTH = 40,
    /* A longer word after one "-" is a name, and not several options. */
    MAX_CLUSTER_LENGTH = 7,
};

/* What the words so far say about the next. */
typedef struct {
    Context context;
    const char *previous;
    const CredentialUse *tool;
    union {
        struct {
            Hint next;
            Hint after_equals; /* should the next word be "=" */
            bool next_is_user;
            bool has_user;
            bool has_logged_in;
            bool is_setting; /* `config set NAME VALUE` */
        };
        uint64_t state; /* all of those */
    };
} Scan;

static void scan_source(const Source *source, bool has_program);

static bool is_option(const char *word)
{
    return *word == '-' && (word[1] == '-' || strnlen(word, 3) <= 2);
}

/* The letters of an option such as -sSu, or null. */
static const char *cluster_of(const char *word)
{
    size_t length = strnlen(word, MAX_CLUSTER_LENGTH + 1);
    return *word == '-' && word[1] != '-' && length <= MAX_CLUSTER_LENGTH ? word + 1 : nullptr;
}

/* What follows -c or -ec, but for a setting such as that of `git -c user.name=...`. */
static bool is_code(const Scan *scan, Span word)
{
    const char *letters = cluster_of(scan->previous);
    return letters != nullptr && strchr(letters, 'c') != nullptr &&
           letters[strspn(letters, SHELL_LETTERS)] == '\0' &&
           !(is_assignment(word) && word.start[strcspn(word.start, ".=")] == '.');
}

/* Tools also write user,password and user%password, and Oracle's user/password@database. */
static bool scan_pair(Scan *scan, Span value)
{
    const char *separator = value.start + strcspn(value.start, ":,%/");
    if (separator >= value.end)
        return false;
    Span password = {separator + 1, value.end};
    if (*separator == '/')
        password.end = memrchr(password.start, '@', span_length(password)) ?: password.start;
    if (!report_if_secret(&scan->context, password, HINT_POSSIBLE, false))
        return false;
    scan_word(&scan->context, (Span){value.start, separator}, HINT_FAINT);
    return true;
}

/* In "user:password". Two numbers are a user and a group, and so are two names in a container. */
static bool scan_user(Scan *scan, Span value)
{
    const char *colon = memchr(value.start, ':', span_length(value));
    scan->has_user = true;
    if (*value.start == '+' || span_skip(value, G_CSET_DIGITS ":") == value.end)
        return false; /* date -u +%H:%M */
    if (colon == nullptr || colon[1] == '/' ||
        (scan->tool != nullptr && scan->tool->has_object_ids))
        return scan_pair(scan, value);
    Span user = {value.start, colon}, password = {colon + 1, value.end};
    /* Many services take a token as the user, with no password. */
    if (password.start == password.end)
        return report_if_secret(&scan->context, user, HINT_SECRET, false);
    scan_word(&scan->context, user, HINT_FAINT);
    return report_if_secret(&scan->context, password, HINT_SECRET, false);
}

static bool takes_password(const Scan *scan, char letter)
{
    return scan->tool != nullptr && letter != '\0' && strchr(scan->tool->letters, letter);
}

/* -pPASSWORD and -uUSER:PASSWORD. */
static bool scan_joined_option(Scan *scan, Span word)
{
    if (*word.start != '-' || span_length(word) <= 2)
        return false;
    Span value = {word.start + 2, word.end};
    if (takes_password(scan, word.start[1]) && scan->tool->joins_value)
        return report_if_secret(&scan->context, value, HINT_SECRET, false);
    if (word.start[1] == '-' && matches_listed(word.start, JOINED_USER_OPTIONS))
        return scan_user(scan, (Span){strchr(word.start, '=') + 1, word.end});
    return word.start[1] == 'u' && !span_contains(value, "=") && scan_user(scan, value);
}

static Hint hint_of_letter(Scan *scan, char letter)
{
    if (takes_password(scan, letter)) {
        scan->tool = nullptr; /* the next -p may be that of the program which sshpass runs */
        return HINT_SECRET;
    }
    if (strchr(SUGGESTIVE_LETTERS, letter) == nullptr ||
        (scan->tool != nullptr && scan->tool->has_object_ids))
        return HINT_NONE;
    return scan->has_user && strchr(PASSWORD_LETTERS, letter) != nullptr ? HINT_POSSIBLE
                                                                         : HINT_FAINT;
}

static void note_option(Scan *scan, Span word)
{
    const char *name = word.start;
    scan->next_is_user = (cluster_of(name) != nullptr && word.end[-1] == 'u') ||
                         is_listed(name, USER_OPTIONS) || g_str_has_suffix(name, "-user");
    scan->has_user |= g_str_equal(name, "--username");
    if (span_length(word) == 2)
        scan->next = hint_of_letter(scan, name[1]);
    else if (strchr(SELF_CONTAINED_LETTERS, name[1]) == nullptr)
        scan->next = name_hints(word).next;
}

/* A subcommand, a program that another runs, or a name without its dashes. */
static void note_bare_word(Scan *scan, Span word)
{
    if (scan->context.kind == PROGRAM_TOOLCHAIN)
        return;
    const char *slash = memrchr(word.start, '/', span_length(word));
    const char *previous = scan->previous;
    bool is_operand = strcmp(previous, "-o") == 0 || strcmp(previous, "-p") == 0 ||
                      (g_str_has_prefix(previous, "--") && previous[2] != '\0');
    const CredentialUse *tool =
        is_operand ? nullptr : credential_use(slash ? slash + 1 : word.start);
    scan->tool = tool ?: scan->tool;
    bool is_field = word.end[-1] == ':';
    if ((slash != nullptr || looks_like_file_name(word)) && !scan->is_setting && !is_field)
        return;
    NameHints hints = name_hints(word);
    Hint hint = scan->after_equals = scan->is_setting ? hints.joined : hints.next;
    bool is_named = is_field || strcmp(word.start, "Bearer") == 0 ||
                    (scan->is_setting && span_skip(word, G_CSET_a_2_z) != word.end);
    scan->next = is_named ? hint : MIN(hint, HINT_POSSIBLE);
    if (hint == HINT_PUBLIC && !is_named)
        scan->next = HINT_NONE;
    scan->has_logged_in |= is_listed(word.start, LOGIN_SUBCOMMANDS);
    scan->is_setting |= is_listed(word.start, SETTING_SUBCOMMANDS);
}

static void note_word(Scan *scan, Span word)
{
    if (strchr(word.start, '=') != nullptr)
        return;
    /* Programs from Windows write their options as /p and /password. */
    bool is_dashed = *word.start == '-' && span_length(word) > 1;
    if (is_dashed || (*word.start == '/' && span_length(word) == 2))
        note_option(scan, word);
    else
        note_bare_word(scan, word);
    if (scan->next < HINT_SECRET && (scan->next > HINT_NONE || scan->next_is_user) &&
        in_toolchain(&scan->context)) {
        scan->next = HINT_NONE;
        scan->next_is_user = false;
    }
}

/* The hint for a word where the word before it gives none. */
static Hint hint_of_command(const Scan *scan, Span word)
{
    if (scan->tool != nullptr && scan->tool->has_bare_password)
        return HINT_POSSIBLE;
    if (scan->has_logged_in)
        return HINT_FAINT;
    bool may_be_id = scan->tool != nullptr && scan->tool->has_object_ids &&
                     span_length(word) >= MIN_OBJECT_ID_LENGTH;
    return may_be_id ? HINT_PUBLIC : scan->context.source->default_hint;
}

/* A line of a checksum file: the hash, two blanks and the file's name. */
static bool is_checksum_line(Span word)
{
    const char *blank = strchrnul(word.start, ' ');
    return *blank == ' ' && (blank[1] == ' ' || blank[1] == '*') &&
           looks_like_hash((Span){word.start, blank});
}

static void scan_within(Scan *scan, Span word, Hint hint)
{
    const Source *outer = scan->context.source;
    bool code = is_code(scan, word);
    if (!code && scan_leading_name(&scan->context, word))
        return;
    Source inner = *outer;
    inner.outer = outer;
    inner.text = word.start;
    inner.script = script_split(word.start, code);
    inner.is_code = code;
    inner.depth++;
    if (hint == HINT_PUBLIC || is_checksum_line(word))
        inner.default_hint = HINT_PUBLIC;
    inner.program = code ? nullptr : scan->context.program;
    scan_source(&inner, code);
    g_free(inner.script.words);
    g_free(inner.script.origins);
}

/* Whether the word is a secret as a whole, or a user with one. */
static bool scan_whole_word(Scan *scan, Span word, Hint hint, bool is_user)
{
    if ((is_user && !is_code(scan, word) && scan_user(scan, word)) ||
        scan_joined_option(scan, word))
        return true;
    if (hint < HINT_LIKELY && is_assignment(word))
        return false;
    return report_if_secret(&scan->context, word, hint, false) ||
           ((hint == HINT_POSSIBLE || scan->is_setting) && scan_pair(scan, word));
}

static void scan_next_word(Scan *scan, Span word)
{
    Hint hint = scan->next;
    bool is_user = scan->next_is_user, is_equals = strcmp(word.start, "=") == 0;
    if (hint >= HINT_LIKELY && *scan->previous != '-' && is_authorization_scheme(word))
        return;
    scan->next = is_equals ? scan->after_equals : HINT_NONE;
    scan->after_equals = HINT_NONE;
    scan->next_is_user = false;
    if (is_equals)
        return;
    if (hint == HINT_NONE || is_option(word.start))
        hint = hint_of_command(scan, word);
    if (scan_whole_word(scan, word, hint, is_user)) {
        /* In `config set --secret NAME VALUE`, the option was a mere switch. */
        if (scan->is_setting)
            note_word(scan, word);
    } else if (scan->context.source->depth < MAX_DEPTH &&
               strpbrk(word.start, is_code(scan, word) ? " \t\n\"';&|" : " \t\n\"'") != nullptr) {
        scan_within(scan, word, hint);
    } else {
        scan_word(&scan->context, word, MIN(hint, HINT_POSSIBLE));
        note_word(scan, word);
    }
}

/* Most words recur from command to command. One that held no secret is not read again in the same
 * place: `place` is a hash of it, of the word before it, of the program and of the source. Whether
 * a "$" is expanded depends on more than that. */
static void scan_unless_known(Scan *scan, Span word, uint64_t place)
{
    Scanner *scanner = scan->context.source->scanner;
    const CredentialUse *tool = scan->tool;
    auto kind = scan->context.kind;
    uint64_t hash = hash_number(hash_number(place, scan->state), (uintptr_t)tool + kind);
    KnownWord *known = &scanner->harmless[hash % G_N_ELEMENTS(scanner->harmless)];
    if (known->hash == hash) {
        scan->state = known->state_after;
        return;
    }
    size_t found_before = scanner->found_count;
    scan_next_word(scan, word);
    if (scanner->found_count == found_before && scan->tool == tool && scan->context.kind == kind &&
        strchr(word.start, '$') == nullptr)
        *known = (KnownWord){hash, scan->state};
}

static uint64_t hash_context(const Context *context)
{
    const Source *source = context->source;
    const uint8_t parts[] = {source->depth, source->is_code, source->default_hint,
                             context->program != nullptr};
    return hash_text(hash_bytes(HASH_START, (const char *)parts, sizeof parts),
                     context->program ?: "");
}

/* Assignments and words such as "then" and "nice" come before the program that matters. */
static bool is_program(const char *word)
{
    return *word != '-' && !g_ascii_isdigit(*word) && strchr(word, '=') == nullptr &&
           !runs_its_arguments(word);
}

static void scan_source(const Source *source, bool has_program)
{
    const Scan first = {.context = {.source = source, .program = source->program},
                        .previous = "",
                        .next = HINT_NONE,
                        .after_equals = HINT_NONE};
    Scan scan = first;
    const Script *script = &source->script;
    const uint64_t first_hash = hash_context(&first.context);
    uint64_t context_hash = first_hash, previous_hash = 0;
    for (const char *at = script->words; at < script->words + script->size;) {
        Span word = span_of(at);
        at = word.end + 1;
        if (source->outer != nullptr && span_length(word) == 1 && *word.start == *COMMAND_END) {
            scan = first;
            context_hash = first_hash;
            previous_hash = 0;
        } else if (word.start != word.end) {
            uint64_t hash = hash_bytes(context_hash, word.start, span_length(word));
            scan_unless_known(&scan, word, hash ^ previous_hash);
            scan.previous = word.start;
            previous_hash = hash_number(HASH_START, hash);
            if (has_program && scan.context.program == nullptr && is_program(word.start)) {
                scan.context = (Context){.source = source, .program = word.start};
                context_hash = hash_context(&scan.context);
            }
        } else {
            scan.next = HINT_NONE;
        }
    }
}

/* A key in PEM form spans lines, and words too if a shell has split it. */
static void scan_private_keys(const char *text, SecretFound *found, void *data)
{
    enum { MAX_HEADER_LENGTH = 40 };
    const char *footer = text;
    for (const char *at = text; (at = strstr(at, "-----BEGIN")) != nullptr;) {
        Span header = {at, at + strnlen(at, MAX_HEADER_LENGTH)};
        at += strlen("-----BEGIN");
        const char *body = span_contains(header, "PRIVATE") ? strstr(at, "-----") : nullptr;
        if (body == nullptr)
            continue;
        body += strlen("-----");
        footer = footer != nullptr ? strstr(body, "-----END") : nullptr;
        Span key = {body, footer ?: body + strcspn(body, (char[]){'"', '\'', WORD_END, '\0'})};
        if (span_length(key) >= MIN_TOKEN_LENGTH)
            found(&(Secret){key, key, HINT_SECRET, false}, data);
        at = key.end;
    }
}

void scan_for_secrets(Scanner *scanner, const char *text, TextKind kind, SecretFound *found)
{
    scanner->found = found;
    size_t size = strlen(text) + 1;
    g_autofree char *words = g_memdup2(text, size);
    for (char *end = words; kind == TEXT_COMMAND && (end = strchr(end, WORD_END)) != nullptr;)
        *end++ = '\0';
    Source source = {.text = text,
                     .script = {.words = words, .size = size},
                     .default_hint = kind == TEXT_LABEL ? HINT_PUBLIC : HINT_NONE,
                     .scanner = scanner};
    scan_source(&source, kind == TEXT_COMMAND);
    scan_private_keys(text, found, scanner->data);
}
