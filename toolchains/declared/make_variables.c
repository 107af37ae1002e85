#include "toolchains/declared/make_variables.h"

#include "base/word_lists.h"
#include "toolchains/schedulers.h"

/* For each make, of which a build may have thousands. A reference counts as so many bytes. */
enum { MAX_SPENT_BYTES = 32 << 20, REFERENCE_BYTES = 32, MAX_DEPTH = 24 };

/* Make gives these a value of its own. */
static const char BUILT_IN[] = "MAKE* MFLAGS SHELL .* COMPILE.* LINK.* OUTPUT_OPTION AR ARFLAGS AS "
                               "CC CPP CXX FC LD LEX RM YACC @* <* ^* +* ?* |*";

typedef struct {
    const char *text;
    GString *extended; /* holds the text, once that has been added to */
    bool is_simple;    /* set by ":=", so what "+=" adds is expanded at once too */
} Variable;

/* A part of a line. */
typedef struct {
    const char *start, *end;
} Text;

static Text text_of(const char *text)
{
    return (Text){text, strchr(text, '\0')};
}

void make_variables_override(MakeVariables *variables, const char *name, const char *text)
{
    g_hash_table_insert(variables->overrides, g_strdup(name), g_strdup(text));
}

/* In MAKEFLAGS, the first word holds such letters without a dash. */
static bool asks_for_environment(const char *word, bool needs_dash)
{
    const char *letters = word + (*word == '-');
    return strcmp(word, "--environment-overrides") == 0 ||
           ((letters > word || (!needs_dash && strchr(word, '=') == nullptr)) &&
            memchr(letters, 'e', strspn(letters, scheduler_named("make")->flags)) != nullptr);
}

/* An outer make hands down the names in MAKEFLAGS, and their plain values in the environment. */
static void read_overrides(MakeVariables *variables, char *const *words, bool is_inherited)
{
    for (bool is_first = true; *words != nullptr; words++, is_first = false) {
        variables->prefers_environment |= asks_for_environment(*words, !is_inherited || !is_first);
        const char *equals = strchr(*words, '=');
        if (equals == nullptr || **words == '-')
            continue;
        g_autofree char *name = g_strndup(*words, strcspn(*words, ":+?!="));
        const char *text =
            is_inherited ? g_environ_getenv(variables->make->environment, name) : equals + 1;
        make_variables_override(variables, name, text ?: UNKNOWN_TEXT);
    }
}

static void string_free(void *string)
{
    g_string_free(string, true);
}

MakeVariables make_variables_new(const Launch *make)
{
    MakeVariables variables = {make, g_hash_table_new(g_str_hash, g_str_equal),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                               .extended = g_ptr_array_new_with_free_func(string_free),
                               .expanded = g_string_new(nullptr)};
    g_auto(GStrv) inherited = g_strsplit(launch_variable(make, "MAKEFLAGS") ?: "", " ", -1);
    read_overrides(&variables, inherited, true);
    read_overrides(&variables, make->argv, false);
    return variables;
}

void make_variables_clear(MakeVariables *variables)
{
    g_hash_table_unref(variables->values);
    g_hash_table_unref(variables->overrides);
    arena_clear(&variables->arena);
    g_ptr_array_unref(variables->extended);
    string_free(variables->expanded);
}

/* Kbuild exports hundreds of variables, so most are ruled out by their first letter. */
static const char *inherited_value(const MakeVariables *variables, const char *name)
{
    size_t length = strlen(name);
    for (char *const *each = variables->make->environment; *each != nullptr; each++) {
        if (**each == *name && strncmp(*each, name, length) == 0 && (*each)[length] == '=')
            return *each + length + 1;
    }
    return nullptr;
}

const char *make_variables_get(const MakeVariables *variables, const char *name)
{
    const Variable *own = g_hash_table_lookup(variables->values, name);
    const char *value = g_hash_table_lookup(variables->overrides, name);
    if (value == nullptr && (own == nullptr || variables->prefers_environment))
        value = inherited_value(variables, name);
    if (value == nullptr && own != nullptr)
        value = own->text;
    bool may_be_set = value == nullptr && (variables->has_unread || matches_listed(name, BUILT_IN));
    return may_be_set ? UNKNOWN_TEXT : value;
}

/* Text that a later expansion leaves as it is now. */
static const char *expand_and_quote(MakeVariables *variables, const char *text)
{
    if (strchr(text, '$') == nullptr)
        return text;
    const char *expanded = make_expand(variables, text);
    char *quoted = arena_allocate(&variables->arena, 2 * strlen(expanded) + 1), *end = quoted;
    do {
        end += (*end = *expanded) == '$';
        *end++ = *expanded;
    } while (*expanded++ != '\0');
    return quoted;
}

static bool spend(MakeVariables *variables, size_t bytes)
{
    variables->spent_bytes += bytes;
    return variables->spent_bytes <= MAX_SPENT_BYTES;
}

void make_variables_assign(MakeVariables *variables, const char *name, char sign, const char *text)
{
    const char *before = sign == '?' || sign == '+' ? make_variables_get(variables, name) : nullptr;
    if (sign == '?' && before != nullptr)
        return;
    /* It could not show, and the text before it may not last. */
    if (before != nullptr && g_hash_table_contains(variables->overrides, name))
        return;
    Variable *variable = sign == '+' ? g_hash_table_lookup(variables->values, name) : nullptr;
    bool is_simple = variable != nullptr ? variable->is_simple : sign == ':';
    text = sign == '!' ? UNKNOWN_TEXT : is_simple ? expand_and_quote(variables, text) : text;
    if (variable == nullptr) {
        variable = arena_copy(&variables->arena, &(Variable){before, .is_simple = is_simple},
                              sizeof *variable);
        g_hash_table_insert(variables->values, (char *)name, variable);
    }
    if (variable->text == nullptr || *variable->text == '\0') {
        variable->text = text;
        return;
    }
    if (variable->extended == nullptr)
        g_ptr_array_add(variables->extended, variable->extended = g_string_new(variable->text));
    variable->text = g_string_append(g_string_append_c(variable->extended, ' '), text)->str;
}

static const char *find_unbracketed(Text text, const char *stops)
{
    bool is_stop[UCHAR_MAX + 1] = {};
    while (*stops != '\0')
        is_stop[(unsigned char)*stops++] = true;
    const char *at = text.start;
    for (int depth = 0; at < text.end && (depth > 0 || !is_stop[(unsigned char)*at]); at++)
        depth += (*at == '(' || *at == '{') - (depth > 0 && (*at == ')' || *at == '}'));
    return at;
}

char *make_find_unbracketed(const char *text, const char *stops)
{
    return (char *)find_unbracketed(text_of(text), stops);
}

char *make_pattern_stem(const char *pattern, const char *word)
{
    const char *percent = strchr(pattern, '%');
    if (percent == nullptr)
        return strcmp(pattern, word) == 0 ? g_strdup("") : nullptr;
    size_t before = (size_t)(percent - pattern), fixed = strlen(pattern) - 1;
    bool matches = strlen(word) >= fixed && strncmp(pattern, word, before) == 0 &&
                   g_str_has_suffix(word, percent + 1);
    return matches ? g_strndup(word + before, strlen(word) - fixed) : nullptr;
}

char *make_pattern_fill(const char *pattern, const char *stem)
{
    const char *percent = strchr(pattern, '%');
    if (percent == nullptr)
        return g_strdup(pattern);
    return g_strdup_printf("%.*s%s%s", (int)(percent - pattern), pattern, stem, percent + 1);
}

static void substitute(MakeVariables *variables, const char *from, const char *to, char *words,
                       GString *out)
{
    const char *blank = "";
    for (char *word; (word = strtok_r(words, " \t", &words)) != nullptr; blank = " ") {
        if (!spend(variables, strlen(from) + strlen(to)) || !is_known_text(from)) {
            g_string_append(out, UNKNOWN_TEXT);
            return;
        }
        word = g_str_has_prefix(word, WILDCARD_MARK) ? UNKNOWN_TEXT : word;
        g_autofree char *stem = make_pattern_stem(from, word);
        g_autofree char *changed = stem != nullptr ? make_pattern_fill(to, stem) : nullptr;
        g_string_append(g_string_append(out, blank), changed ?: word);
    }
}

static void append_expanded(MakeVariables *variables, Text text, int depth, GString *out);

static char *expand(MakeVariables *variables, Text text, int depth)
{
    GString *out = g_string_new(nullptr);
    append_expanded(variables, text, depth, out);
    return g_string_free(out, false);
}

/* Gives the text up to the next of `stops`, and moves past that. */
static Text take_argument(Text *text, const char *stops)
{
    Text argument = {text->start, find_unbracketed(*text, stops)};
    text->start = argument.end + (argument.end < text->end);
    return argument;
}

/* Of any command, only `find FOLDER... -name PATTERN` is known, as if it were a $(wildcard). */
static void call_shell(MakeVariables *variables, Text text, int depth, GString *out)
{
    static const char *const LEVELS[] = {"/", "/*/", "/*/*/", "/*/*/*/"};
    g_string_append(out, UNKNOWN_TEXT);
    g_autofree char *command =
        starts_with(text.start, "find ") ? expand(variables, text, depth) : nullptr;
    g_auto(GStrv) words = nullptr;
    if (command == nullptr || !g_shell_parse_argv(command, nullptr, &words, nullptr))
        return;
    guint folders = 1, count = g_strv_length(words);
    while (folders < count && words[folders][0] != '-')
        folders++;
    guint name = folders + 2 * (g_strcmp0(words[folders], "-type") == 0);
    if (name + 2 != count || strcmp(words[name], "-name") != 0)
        return;
    for (guint i = 1; i < folders && spend(variables, G_N_ELEMENTS(LEVELS) * strlen(command));
         i++) {
        for (size_t n = 0; n < G_N_ELEMENTS(LEVELS); n++)
            g_string_append_printf(out, " " WILDCARD_MARK "%s%s%s" UNKNOWN_TEXT, words[i],
                                   LEVELS[n], words[name + 1]);
    }
}

/* Only the functions that rename or mark each word of a list. `text` is their arguments. */
static void call(MakeVariables *variables, const char *name, Text text, int depth, GString *out)
{
    if (strcmp(name, "wildcard") == 0) {
        g_autofree char *patterns = expand(variables, text, depth);
        substitute(variables, "%", WILDCARD_MARK "%" UNKNOWN_TEXT, patterns, out);
        return;
    }
    if (strcmp(name, "shell") == 0) {
        call_shell(variables, text, depth, out);
        return;
    }
    if (!is_listed(name, "patsubst addprefix addsuffix")) {
        g_string_append(out, is_listed(name, "info warning error") ? "" : UNKNOWN_TEXT);
        return;
    }
    bool is_general = strcmp(name, "patsubst") == 0;
    g_autofree char *from =
        is_general ? expand(variables, take_argument(&text, ","), depth) : nullptr;
    g_autofree char *part = expand(variables, take_argument(&text, ","), depth);
    g_autofree char *words = expand(variables, text, depth);
    g_autofree char *to = g_strconcat(strcmp(name, "addsuffix") == 0 ? "%" : "", part,
                                      strcmp(name, "addprefix") == 0 ? "%" : "", nullptr);
    substitute(variables, from != nullptr ? g_strstrip(from) : "%", to, words, out);
}

/* `text` is what stands between the brackets. */
static void append_reference(MakeVariables *variables, Text text, int depth, GString *out)
{
    Text written = take_argument(&text, " \t:");
    char stop = written.end < text.end ? *written.end : '\0';
    /* The name is put together where its value will go. */
    size_t length = out->len;
    append_expanded(variables, written, depth, out);
    const char *name = out->str + length;
    if (g_ascii_isspace(stop)) {
        g_autofree char *function = g_strdup(name);
        while (text.start < text.end && g_ascii_isspace(*text.start))
            text.start++;
        call(variables, function, text, depth, g_string_truncate(out, length));
        return;
    }
    const char *value = is_known_text(name) ? make_variables_get(variables, name) : UNKNOWN_TEXT;
    g_string_truncate(out, length);
    /* Once all is spent, even measuring a long text would take too much time. */
    Text whole = text_of(spend(variables, 0) ? value ?: "" : UNKNOWN_TEXT);
    if (stop != ':') {
        append_expanded(variables, whole, depth, out);
        return;
    }
    g_autofree char *words = expand(variables, whole, depth);
    g_autofree char *old = expand(variables, take_argument(&text, "="), depth);
    g_autofree char *new = expand(variables, text, depth);
    const char *stem = strchr(old, '%') != nullptr ? "" : "%";
    g_autofree char *from = g_strconcat(stem, old, nullptr), *to = g_strconcat(stem, new, nullptr);
    substitute(variables, from, to, words, out);
}

static void append_expanded(MakeVariables *variables, Text text, int depth, GString *out)
{
    if (depth == MAX_DEPTH || !spend(variables, REFERENCE_BYTES + (size_t)(text.end - text.start)))
        text = text_of(UNKNOWN_TEXT);
    for (const char *dollar; (dollar = memchr(text.start, '$', (size_t)(text.end - text.start))) &&
                             dollar + 1 < text.end;) {
        g_string_append_len(out, text.start, dollar - text.start);
        text.start = dollar + 2;
        if (dollar[1] == '$')
            g_string_append_c(out, '$');
        else if (dollar[1] == '(' || dollar[1] == '{')
            append_reference(variables, take_argument(&text, ")}"), depth + 1, out);
        else
            append_reference(variables, (Text){dollar + 1, dollar + 2}, depth + 1, out);
    }
    g_string_append_len(out, text.start, text.end - text.start);
}

char *make_expand(MakeVariables *variables, const char *text)
{
    append_expanded(variables, text_of(text), 0, g_string_truncate(variables->expanded, 0));
    return variables->expanded->str;
}

char *make_expand_and_keep(MakeVariables *variables, const char *text)
{
    make_expand(variables, text);
    return arena_copy_text(&variables->arena, variables->expanded->str, variables->expanded->len);
}

char **make_expand_words(MakeVariables *variables, const char *text)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *rest = make_expand_and_keep(variables, text), *word;
         (word = strtok_r(rest, " \t", &rest)) != nullptr;)
        g_ptr_array_add(words, starts_with(word, "./") ? word + strlen("./") : word);
    g_ptr_array_add(words, nullptr);
    return arena_copy(&variables->arena, words->pdata, words->len * sizeof(char *));
}
