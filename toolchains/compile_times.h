/* How long a typical compiler takes over code of given measures, on a typical core. */
#pragma once

#include "toolchains/code_measures.h"

typedef enum { DIALECT_C, DIALECT_CXX, DIALECT_CXX20, DIALECT_COUNT } Dialect;

/* To parse a file, without those that it includes. */
double typical_parse_s(const CodeMeasures *code, Dialect dialect);
/* To generate code for a source whose headers take `headers_s` to parse. */
double typical_generate_s(const CodeMeasures *code, Dialect dialect, bool optimises,
                          double headers_s);

/* What depends on the kind of compiler. Factors and shares are of the time that the headers in a
 * precompiled one take to parse. */
typedef struct {
    double start_s;          /* for an empty source */
    double first_function_s; /* to set up the generation of code */
    double precompile_factor;
    /* What each user pays, however little of it the source needs. */
    double load_s, load_share;
    const char *precompile_flag; /* that the figures assume in C++, or null */
} CompilerTimes;

/* By the first word of its command. One that is unknown is taken for GCC. */
const CompilerTimes *compiler_times_of(const char *compiler);

/* No precompiled header repays fewer compiles. */
constexpr unsigned FEWEST_PRECOMPILED_USERS = 4;
