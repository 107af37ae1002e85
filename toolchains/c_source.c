#include "toolchains/c_source.h"

#include <limits.h>
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/c_conditions.h"
#include "toolchains/c_declarations.h"
#include "toolchains/parsed_command.h"

/* A file that has none of these, as <vector> has not, counts if it has a guard or an #include. */
static const char EXTENSIONS[] = "c h cc hh cpp hpp cxx hxx c++ h++ cp C H CPP cppm ccm cxxm ixx "
                                 "tcc ipp tpp inl inc def m mm cu cuh hip S sx";

enum {
    CXX20 = 2020,
    MAX_NESTED_CONDITIONS = 64, /* the standard asks for 63 */
    MAX_CONDITION_BYTES = 256,  /* that are looked at */
    MAX_RAW_DELIMITER_BYTES = 16,
    /* Of a file's lines. A unity build's source has some thousands. */
    MAX_INCLUDES_BYTES = 256 << 10,
};

/* An #if that has not been closed. */
typedef struct {
    Branch current;
    Branch remaining; /* after the branches so far */
    Nesting before;   /* each branch starts there, since each may open the same function */
} Conditional;

typedef struct {
    CodeMeasures code;
    GString *includes;
    Nesting nesting;
    Conditional conditionals[MAX_NESTED_CONDITIONS]; /* the first is the file itself */
    size_t depth;
    size_t excess_depth;
    const char *guard; /* the macro of an #ifndef, until the next directive */
    bool has_defined;  /* a macro other than a guard */
} Scanner;

static inline bool is_word_part(char c)
{
    static const bool IS_WORD_PART[UCHAR_MAX + 1] = {
        ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,
        ['_'] = true,         ['$'] = true,         [0x80 ... UCHAR_MAX] = true};
    return IS_WORD_PART[(unsigned char)c];
}

static inline const char *after_word(const char *at)
{
    while (is_word_part(*at))
        at++;
    return at;
}

static size_t continuation_length(const char *at)
{
    return *at != '\\' ? 0 : at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

static const char *after_text(const char *at, const char *end)
{
    const char *found = strstr(at, end);
    return found != nullptr ? found + strlen(end) : at + strlen(at);
}

/* Passes comments too, and stops at the end of the line. */
static inline const char *after_blanks(const char *at)
{
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\f')
            at++;
        else if (continuation_length(at) > 0)
            at += continuation_length(at);
        else if (at[0] == '/' && at[1] == '*')
            at = after_text(at + 2, "*/");
        else
            return at[0] == '/' && at[1] == '/' ? strchrnul(at, '\n') : at;
    }
}

/* One that is not closed, such as an apostrophe in an #error, ends with its line. */
static const char *after_quotes(const char *at)
{
    char quote = *at++;
    while (*at != quote && *at != '\n' && *at != '\0')
        at += continuation_length(at) ?: (at[0] == '\\' && at[1] != '\0' ? 2U : 1U);
    return at + (*at == quote);
}

/* Kept out of line, so that after_token stays small enough to be inlined. */
[[gnu::noinline]] static const char *after_raw_string(const char *quote)
{
    const char *open = memchr(quote, '(', strnlen(quote, MAX_RAW_DELIMITER_BYTES + 2));
    if (open == nullptr)
        return after_quotes(quote);
    g_autofree char *end = g_strdup_printf(")%.*s\"", (int)(open - quote - 1), quote + 1);
    return after_text(open + 1, end);
}

static inline const char *after_token(const char *token)
{
    if (!is_word_part(*token))
        return *token == '"' || *token == '\'' ? after_quotes(token) : token + 1;
    const char *end = after_word(token);
    while (g_ascii_isdigit(*token) && (*end == '\'' || *end == '.') && is_word_part(end[1]))
        end = after_word(end + 1);
    bool is_raw = *end == '"' && end[-1] == 'R' && (size_t)(end - token) <= strlen("u8R");
    return is_raw ? after_raw_string(end) : end;
}

static inline bool is_likely(Branch branch)
{
    return !branch.is_disabled && branch.condition != INCLUDED_UNLIKELY;
}

static void add_include(Scanner *scanner, const char *operand, bool is_next)
{
    Branch branch = scanner->conditionals[scanner->depth].current;
    IncludeLine line = {.name = operand,
                        .is_angled = *operand == '<',
                        .is_next = is_next,
                        .follows_define = scanner->has_defined,
                        .condition = branch.condition,
                        .standard = branch.standard};
    if (line.is_angled || *operand == '"') {
        line.name_length = strcspn(++line.name, line.is_angled ? ">\n" : "\"\n");
        if (line.name[line.name_length] != (line.is_angled ? '>' : '"'))
            return;
    }
    /* A compiler's headers for such an extension can outweigh all of a project's. */
    if (line.is_angled && branch.needs_extension)
        line.condition = INCLUDED_UNLIKELY;
    if (line.name_length >= PATH_MAX || scanner->includes->len > MAX_INCLUDES_BYTES)
        return;
    include_line_append(scanner->includes, &line);
    g_string_append_c(scanner->includes, '\0');
}

/* Returns the macro that the branch needs to be undefined, or null. */
static const char *enter_branch(Scanner *scanner, const char *directive, const char *operand)
{
    Conditional *conditional = &scanner->conditionals[scanner->depth];
    char expression[MAX_CONDITION_BYTES];
    *(char *)mempcpy(expression, operand, MIN(strcspn(operand, "\n"), sizeof expression - 1)) = 0;
    bool is_negated = g_str_has_suffix(directive, "ndef");
    Branches branches =
        strcmp(directive, "else") == 0 ? (Branches){} : branches_of(expression, is_negated);
    conditional->current = branch_within(conditional->remaining, branches.taken);
    conditional->remaining = branch_within(conditional->remaining, branches.otherwise);
    scanner->nesting = conditional->before;
    if (g_str_has_prefix(operand, "!defined"))
        return operand + strlen("!defined") + strspn(operand + strlen("!defined"), " (");
    return is_negated ? operand : nullptr;
}

static void open_conditional(Scanner *scanner, const char *directive, const char *operand)
{
    if (scanner->depth + 1 == MAX_NESTED_CONDITIONS) {
        scanner->excess_depth++;
        return;
    }
    Branch outer = scanner->conditionals[scanner->depth++].current;
    scanner->conditionals[scanner->depth] = (Conditional){outer, outer, scanner->nesting};
    scanner->guard = enter_branch(scanner, directive, operand);
}

static void define_macro(Scanner *scanner, const char *name, const char *guard)
{
    Conditional *conditional = &scanner->conditionals[scanner->depth];
    size_t length = (size_t)(after_word(name) - name);
    bool is_guard =
        guard != nullptr && strncmp(name, guard, length) == 0 && !is_word_part(guard[length]);
    if (is_guard)
        conditional->current = conditional[-1].current;
    /* `#ifndef SIZE`, `#define SIZE 8` looks the same, but comes later. */
    is_guard &= scanner->code.tokens == 0 && scanner->code.macros == 0;
    scanner->code.is_guarded |= is_guard;
    scanner->has_defined |= !is_guard;
    scanner->code.macros += is_likely(conditional->current);
}

/* `at` follows the "#". Returns the end of the line. */
static const char *read_directive(Scanner *scanner, const char *at)
{
    char name[sizeof "include_next" + 1];
    const char *start = after_blanks(at), *end = after_word(start), *operand = after_blanks(end);
    *(char *)mempcpy(name, start, MIN((size_t)(end - start), sizeof name - 1)) = '\0';
    const char *guard = g_steal_pointer(&scanner->guard);
    bool is_enabled = !scanner->conditionals[scanner->depth].current.is_disabled;
    if (is_enabled && strcmp(name, "define") == 0)
        define_macro(scanner, operand, guard);
    else if (strcmp(name, "endif") == 0 && scanner->excess_depth > 0)
        scanner->excess_depth--;
    else if (strcmp(name, "endif") == 0)
        scanner->depth -= scanner->depth > 0;
    else if (is_listed(name, "if ifdef ifndef"))
        open_conditional(scanner, name, operand);
    else if (is_enabled && is_listed(name, "include include_next import"))
        add_include(scanner, operand, strcmp(name, "include_next") == 0);
    else if (matches_listed(name, "else elif*") && scanner->depth > 0 && scanner->excess_depth == 0)
        enter_branch(scanner, name, operand);
    else if (strcmp(name, "pragma") == 0)
        scanner->code.is_guarded |= g_str_has_prefix(operand, "once");
    scanner->has_defined |= is_enabled && strcmp(name, "undef") == 0;
    at = operand;
    while (*at != '\n' && *at != '\0')
        at = after_blanks(after_token(at));
    return at;
}

bool is_c_family_file(const char *path)
{
    return is_listed(path_extension(path), EXTENSIONS);
}

bool c_source_scan(const char *path, const char *text, CodeMeasures *code, GString *includes)
{
    bool is_c_family = is_c_family_file(path);
    if (!is_c_family && is_source_file(path))
        return false;
    Scanner scanner = {.includes = includes};
    size_t length_before = includes->len;
    const char *at = text + (g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0);
    for (bool starts_line = true; *(at = after_blanks(at)) != '\0';) {
        const char *token = at;
        at =
            *token == '#' && starts_line ? read_directive(&scanner, token + 1) : after_token(token);
        Branch branch = scanner.conditionals[scanner.depth].current;
        if (*token != '\n' && *token != '#' && is_likely(branch)) {
            nesting_add_token(&scanner.nesting, token, (size_t)(at - token), &scanner.code);
            scanner.code.cxx20_tokens += branch.standard >= CXX20;
        }
        starts_line = *token == '\n';
    }
    if (!is_c_family && !scanner.code.is_guarded && includes->len == length_before)
        return false;
    *code = scanner.code;
    return true;
}
