#include "toolchains/declared/make_variables.h"

#include "base/word_lists.h"
#include "toolchains/schedulers.h"

/* For each make, of which a build may have thousands. A reference counts as so many bytes. */
enum { MAX_SPENT_BYTES = 32 << 20, REFERENCE_BYTES = 32, MAX_DEPTH = 24 };
enum { MAX_STOPS = 8 };

/* Make gives these a value of its own. */
static const char BUILT_IN[] = "MAKE* MFLAGS SHELL .* COMPILE.* LINK.* OUTPUT_OPTION AR ARFLAGS AS "
                               "CC CPP CXX FC LD LEX RM YACC @* <* ^* +* ?* |*";

typedef struct {
    GString *text;
    bool is_simple; /* set by ":=", so what "+=" adds is expanded at once too */
} Variable;

static void variable_free(void *variable)
{
    g_string_free(((Variable *)variable)->text, true);
    g_free(variable);
}

static GHashTable *new_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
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

MakeVariables make_variables_new(const Launch *make)
{
    MakeVariables variables = {make, new_table(variable_free), .overrides = new_table(g_free)};
    g_auto(GStrv) inherited = g_strsplit(launch_variable(make, "MAKEFLAGS") ?: "", " ", -1);
    read_overrides(&variables, inherited, true);
    read_overrides(&variables, make->argv, false);
    return variables;
}

void make_variables_clear(MakeVariables *variables)
{
    g_hash_table_unref(variables->values);
    g_hash_table_unref(variables->overrides);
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
        value = own->text->str;
    bool may_be_set = value == nullptr && (variables->has_unread || matches_listed(name, BUILT_IN));
    return may_be_set ? UNKNOWN_TEXT : value;
}

/* New text that a later expansion leaves as it is now. */
static char *expand_and_quote(MakeVariables *variables, const char *text)
{
    g_autofree char *expanded = make_expand(variables, text);
    if (strchr(expanded, '$') == nullptr)
        return g_steal_pointer(&expanded);
    g_auto(GStrv) parts = g_strsplit(expanded, "$", -1);
    return g_strjoinv("$$", parts);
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
    Variable *variable = g_hash_table_lookup(variables->values, name);
    bool is_simple = sign == '+' ? variable != nullptr && variable->is_simple : sign == ':';
    g_autofree char *quoted = is_simple ? expand_and_quote(variables, text) : nullptr;
    if (sign != '+' || variable == nullptr) {
        variable = g_new(Variable, 1);
        *variable = (Variable){g_string_new(before), is_simple};
        g_hash_table_insert(variables->values, g_strdup(name), variable);
    }
    if (variable->text->len > 0)
        g_string_append_c(variable->text, ' ');
    g_string_append(variable->text, sign == '!' ? UNKNOWN_TEXT : quoted ?: text);
}

char *make_find_unbracketed(const char *text, const char *stops)
{
    char marks[MAX_STOPS + sizeof "({"] = "({";
    g_strlcat(marks, stops, sizeof marks);
    for (int depth = 0; *(text += strcspn(text, depth > 0 ? "(){}" : marks)) != '\0'; text++) {
        if (*text == '(' || *text == '{')
            depth++;
        else if (depth-- == 0)
            break;
    }
    return (char *)text;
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

static char *expand(MakeVariables *variables, const char *text, int depth);

/* Expands the text up to the next of `stops`, and moves past that. */
static char *take_argument(MakeVariables *variables, const char **text, const char *stops,
                           int depth)
{
    const char *end = make_find_unbracketed(*text, stops);
    g_autofree char *argument = g_strndup(*text, (size_t)(end - *text));
    *text = end + (*end != '\0');
    return expand(variables, argument, depth);
}

/* Of any command, only `find FOLDER... -name PATTERN` is known, as if it were a $(wildcard). */
static void call_shell(MakeVariables *variables, const char *text, int depth, GString *out)
{
    static const char *const LEVELS[] = {"/", "/*/", "/*/*/", "/*/*/*/"};
    g_string_append(out, UNKNOWN_TEXT);
    g_autofree char *command =
        g_str_has_prefix(text, "find ") ? expand(variables, text, depth) : nullptr;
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
static void call(MakeVariables *variables, const char *name, const char *text, int depth,
                 GString *out)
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
    g_autofree char *from = is_general ? take_argument(variables, &text, ",", depth) : nullptr;
    g_autofree char *part = take_argument(variables, &text, ",", depth);
    g_autofree char *words = expand(variables, text, depth);
    g_autofree char *to = g_strconcat(strcmp(name, "addsuffix") == 0 ? "%" : "", part,
                                      strcmp(name, "addprefix") == 0 ? "%" : "", nullptr);
    substitute(variables, from != nullptr ? g_strstrip(from) : "%", to, words, out);
}

/* `text` is what stands between the brackets. */
static void expand_reference(MakeVariables *variables, const char *text, int depth, GString *out)
{
    char stop = *make_find_unbracketed(text, " \t:");
    g_autofree char *name = take_argument(variables, &text, " \t:", depth);
    if (g_ascii_isspace(stop)) {
        call(variables, name, text + strspn(text, " \t"), depth, out);
        return;
    }
    const char *value = is_known_text(name) ? make_variables_get(variables, name) : UNKNOWN_TEXT;
    g_autofree char *words = expand(variables, value ?: "", depth);
    if (stop != ':') {
        g_string_append(out, words);
        return;
    }
    g_autofree char *old = take_argument(variables, &text, "=", depth);
    g_autofree char *new = expand(variables, text, depth);
    const char *stem = strchr(old, '%') != nullptr ? "" : "%";
    g_autofree char *from = g_strconcat(stem, old, nullptr), *to = g_strconcat(stem, new, nullptr);
    substitute(variables, from, to, words, out);
}

static char *expand(MakeVariables *variables, const char *text, int depth)
{
    /* Once all is spent, even measuring a long text would take too much time. */
    if (depth == MAX_DEPTH || !spend(variables, 0) ||
        !spend(variables, REFERENCE_BYTES + strlen(text)))
        return g_strdup(UNKNOWN_TEXT);
    if (strchr(text, '$') == nullptr)
        return g_strdup(text);
    GString *out = g_string_new(nullptr);
    for (const char *dollar; (dollar = strchr(text, '$')) != nullptr && dollar[1] != '\0';) {
        g_string_append_len(out, text, dollar - text);
        bool is_bracketed = dollar[1] == '(' || dollar[1] == '{';
        const char *start = dollar + 1 + is_bracketed;
        const char *end = is_bracketed ? make_find_unbracketed(start, ")}") : start + 1;
        g_autofree char *reference = g_strndup(start, (size_t)(end - start));
        if (dollar[1] == '$')
            g_string_append_c(out, '$');
        else
            expand_reference(variables, reference, depth + 1, out);
        text = end + (is_bracketed && *end != '\0');
    }
    return g_string_free(g_string_append(out, text), false);
}

char *make_expand(MakeVariables *variables, const char *text)
{
    return expand(variables, text, 0);
}

char **make_expand_words(MakeVariables *variables, const char *text)
{
    g_autofree char *expanded = make_expand(variables, text);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char *rest = expanded, *word; (word = strtok_r(rest, " \t", &rest)) != nullptr;)
        g_strv_builder_add(words, g_str_has_prefix(word, "./") ? word + strlen("./") : word);
    return g_strv_builder_end(words);
}
