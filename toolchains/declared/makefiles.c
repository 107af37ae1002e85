#include "toolchains/declared/makefiles.h"

#include "base/word_lists.h"
#include "toolchains/build_names.h"
#include "toolchains/parsed_command.h"
#include "toolchains/schedulers.h"

/* For each make, of which a build may have thousands. */
enum { MAX_MAKEFILES = 32, MAX_MAKEFILE_BYTES = 8 << 20, MAX_SHELL_BYTES = 4096 };

static const char *const DEFAULT_NAMES[] = {"GNUmakefile", "makefile", "Makefile"};
#define MODIFIERS "export unexport override private"
#define INCLUDES "include -include sinclude"
#define CONDITIONS "ifeq ifneq ifdef ifndef"
static const char DIRECTIVES[] =
    CONDITIONS " else endif define endef undefine vpath " INCLUDES " " MODIFIERS;

/* The lesser of two is whether both hold. */
typedef enum : uint8_t { NEVER, MAYBE, ALWAYS } Truth;

/* An open conditional. */
typedef struct {
    Truth applies;   /* the branch at hand, within those around it */
    Truth remaining; /* that a later branch gets its turn */
} Block;

typedef struct {
    const Driver *driver;
    Makefiles *makefiles;
    MakeVariables *variables;
    GArray *blocks; /* the first stands for the file itself */
    MakeRule *rule; /* whose recipe may come next, or null */
    int open_defines;
    bool sets_vpath;
    int opens;
    size_t bytes;
} Scan;

static char *skip_blanks(char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* Whether `*text` starts with one of the words. If so, it moves past that. */
static bool take_word(char **text, const char *words)
{
    char word[sizeof "unexport"] = "", *end = *text;
    for (size_t i = 0; i < sizeof word - 1 && (g_ascii_islower(*end) || *end == '-'); i++)
        word[i] = *end++;
    char *rest = skip_blanks(end);
    if ((rest == end && *end != '(' && *end != '\0') || *rest == '=' || *rest == ':' ||
        !is_listed(word, words))
        return false;
    *text = rest;
    return true;
}

/* Ends the text at the first of `stops`, and gives what follows. */
static char *cut_at(char *text, const char *stops)
{
    char *end = make_find_unbracketed(text, stops), *rest = end + (*end != '\0');
    *end = '\0';
    return rest;
}

/* A backslash makes a "#" plain text, and is dropped. */
static void cut_comment(char *line)
{
    char *mark = make_find_unbracketed(line, "#"), *end = mark;
    while (*mark == '#' && end > line && end[-1] == '\\') {
        char *next = make_find_unbracketed(mark + 1, "#");
        end = (char *)memmove(end - 1, mark, (size_t)(next - mark)) + (next - mark);
        mark = next;
    }
    *end = '\0';
}

static Block *open_block(const Scan *scan)
{
    return &g_array_index(scan->blocks, Block, scan->blocks->len - 1);
}

static Truth are_equal(Scan *scan, const char *first, const char *second)
{
    const char *a = make_expand_and_keep(scan->variables, first);
    const char *b = make_expand(scan->variables, second);
    return !is_known_text(a) || !is_known_text(b) ? MAYBE : strcmp(a, b) == 0 ? ALWAYS : NEVER;
}

/* Make does not expand the value, so one that only names an empty variable is not empty. */
static Truth is_empty(Scan *scan, const char *reference)
{
    const char *name = make_expand(scan->variables, reference);
    const char *value = is_known_text(name) ? make_variables_get(scan->variables, name) : name;
    return value == nullptr || *value == '\0' ? ALWAYS : is_known_text(value) ? NEVER : MAYBE;
}

/* `line` is an "if" of any kind, or nothing. */
static Truth evaluate(Scan *scan, char *line)
{
    bool wants_equal = starts_with(line, "ifeq") || starts_with(line, "ifndef");
    Truth equal = MAYBE;
    if (take_word(&line, "ifdef ifndef")) {
        equal = is_empty(scan, line);
    } else if (!take_word(&line, "ifeq ifneq")) {
        return ALWAYS;
    } else if (*line == '(') {
        char *second = skip_blanks(cut_at(++line, ","));
        cut_at(second, ")");
        equal = are_equal(scan, g_strchomp(line), second);
    }
    return wants_equal ? equal : ALWAYS - equal;
}

/* False if the line is no part of a conditional. */
static bool scan_conditional(Scan *scan, char *line)
{
    char *rest = line;
    bool is_open = scan->blocks->len > 1;
    if (take_word(&rest, "endif")) {
        g_array_set_size(scan->blocks, scan->blocks->len - is_open);
        return true;
    }
    if (take_word(&rest, CONDITIONS))
        g_array_append_vals(scan->blocks, &(Block){.remaining = open_block(scan)->applies}, 1);
    else if (!is_open || !take_word(&line, "else"))
        return false;
    Block *block = open_block(scan);
    Truth holds = block->remaining != NEVER ? evaluate(scan, g_strchomp(line)) : NEVER;
    *block = (Block){MIN(block->remaining, holds), MIN(block->remaining, ALWAYS - holds)};
    return true;
}

static bool scan_file(Scan *scan, const char *name);

static void scan_includes(Scan *scan, const char *text, bool is_optional)
{
    for (char **name = make_expand_words(scan->variables, text); *name != nullptr; name++) {
        /* Dependency files are many and large, and name only files that their compiles read. */
        if (is_dependency_file(*name) || g_str_has_suffix(*name, "depend.make")) {
            g_ptr_array_add(scan->makefiles->listings, *name);
            continue;
        }
        bool was_read =
            is_known_text(*name) && scan->opens < MAX_MAKEFILES &&
            (scan_file(scan, *name) || (is_optional && strpbrk(*name, "*?[") == nullptr &&
                                        !scan->driver->ops->exists(scan->driver, *name)));
        scan->variables->has_unread |= !was_read;
    }
}

/* Ends a variable's name, and gives the first character of its operator, such as "+" or "=". */
static char cut_name(char *name, char *equals)
{
    char *end = equals;
    while (end > name && strchr(":+?!", end[-1]) != nullptr)
        end--;
    char sign = *end;
    *end = '\0';
    return sign;
}

static void scan_assignment(Scan *scan, char *line, char *equals)
{
    char *text = skip_blanks(equals + 1), sign = cut_name(line, equals);
    const char *name = g_strchomp(line);
    name = strchr(name, '$') != nullptr ? make_expand_and_keep(scan->variables, name) : name;
    bool is_certain = open_block(scan)->applies == ALWAYS;
    make_variables_assign(scan->variables, name, sign, is_certain ? text : UNKNOWN_TEXT);
    scan->sets_vpath |= strcmp(name, "VPATH") == 0;
    scan->makefiles->has_other_order |=
        *name == '.' && is_listed(name, ".EXTRA_PREREQS .RECIPEPREFIX");
}

static void note_special_target(Scan *scan, const MakeRule *rule, const char *target)
{
    Makefiles *makefiles = scan->makefiles;
    /* One that may not apply changes no prerequisite, and the timing shows whether it did. */
    if (strcmp(target, SERIAL_TARGET) == 0 && rule->prerequisites[0] == nullptr)
        makefiles->is_serial |= !rule->is_uncertain;
    else if (!is_known_text(target) || is_listed(target, SERIAL_TARGET " .ONESHELL .DEFAULT"))
        makefiles->has_other_order = true;
    else if (makefiles->default_goal == nullptr && *target != '.' && strchr(target, '%') == nullptr)
        makefiles->default_goal = target;
}

static void scan_rule(Scan *scan, char *line)
{
    char *rest = cut_at(line, ":"), *command = cut_at(rest, ";");
    char *equals = make_find_unbracketed(rest, "=");
    if (*equals != '\0') {
        /* A variable that has another value in these targets' recipes. */
        cut_name(rest, equals);
        rest = skip_blanks(rest);
        take_word(&rest, MODIFIERS);
        make_variables_override(scan->variables, g_strchomp(rest), UNKNOWN_TEXT);
        scan->makefiles->has_other_order |= strcmp(rest, ".EXTRA_PREREQS") == 0;
        return;
    }
    MakeRule *rule = scan->rule = arena_copy(&scan->variables->arena, &(MakeRule){}, sizeof *rule);
    g_ptr_array_add(scan->makefiles->rules, rule);
    rule->is_uncertain = *rest == ':' || open_block(scan)->applies != ALWAYS;
    rule->is_double_colon = *rest == ':' && open_block(scan)->applies == ALWAYS;
    rest += *rest == ':';
    if (*make_find_unbracketed(rest, ":") != '\0') {
        char *pattern = rest;
        rest = cut_at(rest, ":");
        rule->pattern = g_strstrip(make_expand_and_keep(scan->variables, pattern));
    }
    rule->is_grouped = g_str_has_suffix(line, "&");
    line[strlen(line) - rule->is_grouped] = '\0';
    rule->targets = make_expand_words(scan->variables, line);
    rule->normal_count = G_MAXUINT;
    if (strchr(rest, '|') != nullptr) {
        g_autofree char *normal = g_strdup(rest);
        cut_at(normal, "|");
        rule->normal_count = g_strv_length(make_expand_words(scan->variables, normal));
    }
    rule->prerequisites = make_expand_words(scan->variables, g_strdelimit(rest, "|", ' '));
    rule->recipe = g_ptr_array_new();
    if (*skip_blanks(command) != '\0')
        g_ptr_array_add(rule->recipe, command);
    for (char **target = rule->targets; *target != nullptr; target++)
        note_special_target(scan, rule, *target);
    for (char **name = rule->prerequisites; *name != nullptr; name++)
        scan->makefiles->has_other_order |= strcmp(*name, ".WAIT") == 0;
}

static void add_search_path(Scan *scan, const char *text)
{
    char *expanded = make_expand(scan->variables, text);
    g_ptr_array_add(scan->makefiles->search_paths,
                    g_strsplit_set(g_strstrip(expanded), " \t:", -1));
}

/* An assignment, a rule, or a line that is only expanded. */
static void scan_statement(Scan *scan, char *line, bool is_export)
{
    char *mark = make_find_unbracketed(line, ":="), *equals = mark;
    while (*equals == ':')
        equals++;
    if (*equals == '=')
        scan_assignment(scan, line, equals);
    else if (*mark == ':')
        scan_rule(scan, line);
    else if (!is_export)
        scan->variables->has_unread |= *skip_blanks(make_expand(scan->variables, line)) != '\0';
}

static void scan_directive(Scan *scan, char *line)
{
    bool is_optional = *line != 'i', is_export = false;
    while (take_word(&line, MODIFIERS))
        is_export = true;
    if (take_word(&line, "define undefine")) {
        cut_at(line, " \t:+?=");
        make_variables_assign(scan->variables, line, '=', UNKNOWN_TEXT);
    } else if (take_word(&line, INCLUDES)) {
        scan_includes(scan, line, is_optional);
    } else if (take_word(&line, "vpath")) {
        add_search_path(scan, line);
    } else {
        scan_statement(scan, line, is_export);
    }
}

/* The two functions that do more than give text. */
static void note_calls(Scan *scan, const char *line)
{
    GString *shell_lines = scan->makefiles->shell_lines;
    bool has_shell = false;
    for (const char *at = line; (at = strchr(at, '$')) != nullptr; at++) {
        scan->variables->has_unread |= starts_with(at, "$(eval ");
        if (has_shell || !starts_with(at, "$(shell ") || shell_lines->len >= MAX_SHELL_BYTES)
            continue;
        has_shell = true;
        g_string_append(shell_lines, make_expand(scan->variables, at + strlen("$(shell")));
    }
}

static void count_defines(Scan *scan, char *line)
{
    take_word(&line, "export override");
    bool is_open = scan->open_defines > 0;
    scan->open_defines += take_word(&line, "define") - (is_open && take_word(&line, "endef"));
}

static void scan_line(Scan *scan, char *line)
{
    bool was_in_define = scan->open_defines > 0;
    bool applies = open_block(scan)->applies != NEVER;
    if (*line == '\t' && scan->rule != nullptr && !was_in_define) {
        if (applies)
            g_ptr_array_add(scan->rule->recipe, line);
        return;
    }
    line = skip_blanks(line);
    if (*line == '#' || *line == '\0')
        return;
    if (strchr(line, '#') != nullptr)
        cut_comment(line);
    bool is_directive = take_word(&(char *){line}, DIRECTIVES);
    if (is_directive)
        count_defines(scan, line);
    if (was_in_define || (is_directive && scan_conditional(scan, line)) || !applies)
        return;
    note_calls(scan, line);
    scan->rule = nullptr;
    if (is_directive)
        scan_directive(scan, line);
    else
        scan_statement(scan, line, false);
}

/* Ends the line with a NUL, and gives the next. A backslash and its line end become blanks. */
static char *cut_line(char *line)
{
    while (true) {
        char *newline = strchrnul(line, '\n');
        char *end = newline - (newline > line && newline[-1] == '\r'), *backslashes = end;
        while (backslashes > line && backslashes[-1] == '\\')
            backslashes--;
        line = newline + (*newline != '\0');
        if (*newline == '\0' || (end - backslashes) % 2 == 0) {
            *end = '\0';
            return line;
        }
        memset(end - 1, ' ', (size_t)(line - end) + 1);
    }
}

/* False if it was not read. */
static bool scan_file(Scan *scan, const char *name)
{
    const Driver *driver = scan->driver;
    if (scan->opens++ >= MAX_MAKEFILES)
        return false;
    g_autofree char *path = driver_path(driver, name);
    size_t size;
    char *text = driver->ops->read_file(driver, path, MAX_MAKEFILE_BYTES - scan->bytes, &size);
    if (text == nullptr)
        return false;
    scan->bytes += size;
    g_ptr_array_add(scan->makefiles->texts, text);
    g_ptr_array_add(scan->makefiles->paths, g_steal_pointer(&path));
    for (char *next = text + byte_order_mark_length(text); *next != '\0';) {
        char *line = next;
        next = cut_line(line);
        scan_line(scan, line);
    }
    scan->rule = nullptr;
    return true;
}

static const char *makefile_option(char *const **word)
{
    return grouped_option_value(word, scheduler_named("make")->flags, 'f')
               ?: option_value(word, "--file") ?: option_value(word, "--makefile");
}

static void rule_clear(void *rule)
{
    g_ptr_array_unref(((MakeRule *)rule)->recipe);
}

Makefiles *makefiles_read(const Driver *driver)
{
    Makefiles *makefiles = g_new(Makefiles, 1);
    *makefiles =
        (Makefiles){make_variables_new(&driver->launch),
                    .rules = g_ptr_array_new_with_free_func(rule_clear),
                    .paths = g_ptr_array_new_with_free_func(g_free),
                    .shell_lines = g_string_new(nullptr),
                    .texts = g_ptr_array_new_with_free_func(g_free),
                    .listings = g_ptr_array_new(),
                    .search_paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    make_variables_assign(&makefiles->variables, "CURDIR", '=', driver->job_directory);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Block));
    g_array_append_vals(blocks, &(Block){.applies = ALWAYS}, 1);
    Scan scan = {driver, makefiles, &makefiles->variables, .blocks = blocks};
    bool has_makefile = false;
    for (char *const *word = driver->launch.argv; *word != nullptr; word++) {
        const char *name = makefile_option(&word);
        has_makefile |= name != nullptr;
        if (name != nullptr ? !scan_file(&scan, name) : matches_listed(*word, "-E* --eval*"))
            makefiles->variables.has_unread = true;
    }
    for (size_t i = 0; !has_makefile && i < G_N_ELEMENTS(DEFAULT_NAMES); i++)
        has_makefile = scan_file(&scan, DEFAULT_NAMES[i]);
    if (scan.sets_vpath)
        add_search_path(&scan, "% $(VPATH)");
    makefiles->has_other_order |= makefiles->variables.has_unread;
    return makefiles;
}

void makefiles_free(Makefiles *makefiles)
{
    g_ptr_array_unref(makefiles->rules);
    make_variables_clear(&makefiles->variables);
    g_ptr_array_unref(makefiles->texts);
    g_ptr_array_unref(makefiles->paths);
    g_ptr_array_unref(makefiles->listings);
    g_ptr_array_unref(makefiles->search_paths);
    g_string_free(makefiles->shell_lines, true);
    g_free(makefiles);
}
