/* Tells templates, classes and functions apart by their keywords and brackets alone. */
#pragma once

#include <glib.h>

#include "toolchains/code_measures.h"

/* Where the next token stands. Starts as zeros. */
typedef struct {
    int64_t braces; /* that are open, like the next two */
    int64_t parentheses;
    int64_t angles;
    /* One more than the braces around the outermost of each that it is in, or 0. */
    int64_t template_level;
    int64_t body_level;
    char previous; /* the first character of the token before */
    /* What the declaration has had so far. */
    bool has_parameters;
    bool has_class_key;
    bool is_namespace;
    bool is_constant;
    bool is_extern;
} Nesting;

/* Counts a token, which is a word, a literal or one punctuator. The file's text follows it. */
void nesting_add_token(Nesting *nesting, const char *token, size_t length, CodeMeasures *code);
