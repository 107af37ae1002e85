/* What the text of a C, C++ or Objective-C file says about the cost of parsing it. No macro is
 * expanded, so the figures are estimates. */
#pragma once

#include <stdint.h>

/* None counts comments, or code that is under `#if 0` or unlikely to be compiled. */
#define CODE_MEASURES(X)                                                                    \
    X(tokens)          /* outside directives */                                             \
    X(template_tokens) /* those in templates */                                             \
    X(body_tokens)     /* those in the bodies of functions that are not in a template */    \
    X(cxx20_tokens)    /* those whose conditions need C++20 or later */                     \
    X(templates)                                                                            \
    X(classes)     /* with a body; also structs and unions */                               \
    X(functions)   /* with a body */                                                        \
    X(evaluations) /* constants, static assertions and instantiations, outside templates */ \
    X(macros)                                                                               \
    X(is_guarded) /* 1 with an include guard or #pragma once */

typedef struct {
#define X(name) int64_t name;
    CODE_MEASURES(X)
#undef X
} CodeMeasures;
