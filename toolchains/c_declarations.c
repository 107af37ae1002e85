#include "toolchains/c_declarations.h"

#include <string.h>

static inline bool is_word(const char *token, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(token, word, length) == 0;
}

static void end_declaration(Nesting *nesting)
{
    *nesting = (Nesting){.braces = nesting->braces,
                         .template_level = nesting->template_level,
                         .body_level = nesting->body_level};
}

static void open_brace(Nesting *nesting, CodeMeasures *code)
{
    nesting->braces++;
    if (nesting->body_level > 0 || nesting->parentheses > 0)
        return;
    bool may_define = !nesting->is_namespace && nesting->previous != '=';
    if (may_define && nesting->has_class_key && nesting->previous != ')') {
        code->classes++;
    } else if (may_define && nesting->has_parameters) {
        code->functions++;
        nesting->body_level = nesting->braces;
    }
    end_declaration(nesting);
}

static void close_brace(Nesting *nesting)
{
    if (nesting->body_level == nesting->braces)
        nesting->body_level = 0;
    if (nesting->template_level == nesting->braces && nesting->parentheses == 0)
        nesting->template_level = 0;
    nesting->braces -= nesting->braces > 0;
}

static void add_word(Nesting *nesting, const char *word, size_t length, CodeMeasures *code)
{
    bool is_concrete = nesting->template_level == 0;
    if (is_word(word, length, "template") && word[length + strspn(word + length, " \t\n")] == '<') {
        code->templates++;
        nesting->template_level = nesting->template_level ?: nesting->braces + 1;
    } else if (is_word(word, length, "template") || is_word(word, length, "static_assert")) {
        code->evaluations += is_concrete && !nesting->is_extern;
    } else if (is_word(word, length, "constexpr") || is_word(word, length, "constinit")) {
        nesting->is_constant = is_concrete;
    } else if (is_word(word, length, "extern")) {
        nesting->is_extern = true;
    } else if (is_word(word, length, "namespace")) {
        nesting->is_namespace = true;
    } else if (nesting->angles == 0) {
        nesting->has_class_key |= is_word(word, length, "class") ||
                                  is_word(word, length, "struct") || is_word(word, length, "union");
    }
}

static void add_to_declaration(Nesting *nesting, const char *token, size_t length,
                               CodeMeasures *code)
{
    if (*token == '(') {
        nesting->parentheses++;
    } else if (*token == ')') {
        nesting->parentheses -= nesting->parentheses > 0;
        nesting->has_parameters |= nesting->angles == 0;
    } else if (*token == ';') {
        end_declaration(nesting);
        if (nesting->template_level > nesting->braces)
            nesting->template_level = 0;
    } else if (nesting->parentheses > 0) {
        return;
    } else if (*token == '<' || *token == '>') {
        nesting->angles = MAX(nesting->angles + (*token == '<' ? 1 : -1), 0);
    } else if (*token == '=') {
        /* Not `operator==`, nor `= default`. */
        code->evaluations +=
            nesting->is_constant && !nesting->has_parameters && token[1] != '(' && token[1] != '=';
        nesting->is_constant = false;
    } else if (length > 1) {
        add_word(nesting, token, length, code);
    }
}

void nesting_add_token(Nesting *nesting, const char *token, size_t length, CodeMeasures *code)
{
    code->tokens++;
    code->template_tokens += nesting->template_level > 0;
    code->body_tokens += nesting->template_level == 0 && nesting->body_level > 0;
    if (*token == '{')
        open_brace(nesting, code);
    else if (*token == '}')
        close_brace(nesting);
    else if (nesting->body_level == 0)
        add_to_declaration(nesting, token, length, code);
    nesting->previous = *token;
}
