#include "toolchains/compile_times.h"

#include <glib.h>
#include <string.h>

#include "base/paths.h"

typedef struct {
    double file, token, template_token, body_token, class, function, macro;
} Rates;

/* In microseconds. Fitted to GCC's times for single headers of common libraries. */
static const Rates C_RATES = {
    .file = 110, .token = 0.15, .body_token = 0.2, .function = 30, .macro = 2};
static const Rates CXX_RATES = {.file = 150,
                                .token = 0.6,
                                .template_token = 0.2,
                                .body_token = 5,
                                .class = 30,
                                .function = 40,
                                .macro = 2};

/* Microseconds for each token of a source, by whether it is optimised. */
static const double C_SOURCE_RATES[] = {10, 50};
static const double CXX_SOURCE_RATES[] = {50, 200};
/* A source instantiates some of the templates that it includes, unless it has hardly any code. */
constexpr double INSTANTIATED_SHARE = 0.1;
constexpr double INSTANTIATING_TOKENS = 200;

/* From single compiles of C and C++, with and without optimisation and debug information. GCC maps
 * an image of its whole heap, of 2 MB for an empty header, and goes over every declaration in it at
 * the end of the unit. Clang reads only what the source names. */
static const CompilerTimes GCC_TIMES = {.start_s = 0.015,
                                        .first_function_s = 0.01,
                                        .precompile_factor = 3,
                                        .load_s = 0.005,
                                        .load_share = 0.17};
static const CompilerTimes CLANG_TIMES = {.start_s = 0.028,
                                          .first_function_s = 0.005,
                                          .precompile_factor = 1.5,
                                          .load_share = 0.1,
                                          .precompile_flag = "-fpch-instantiate-templates"};

const CompilerTimes *compiler_times_of(const char *compiler)
{
    return strstr(path_name(compiler), "clang") != nullptr ? &CLANG_TIMES : &GCC_TIMES;
}

double typical_parse_s(const CodeMeasures *code, Dialect dialect)
{
    const Rates *rates = dialect == DIALECT_C ? &C_RATES : &CXX_RATES;
    double code_us = rates->token * (double)code->tokens +
                     rates->template_token * (double)code->template_tokens +
                     rates->body_token * (double)code->body_tokens +
                     rates->class * (double)code->classes +
                     rates->function * (double)code->functions;
    if (dialect != DIALECT_CXX20 && code->tokens > 0)
        code_us *= 1 - CLAMP((double)code->cxx20_tokens / (double)code->tokens, 0, 1);
    return MAX(rates->file + rates->macro * (double)code->macros + code_us, 0) / G_USEC_PER_SEC;
}

double typical_generate_s(const CodeMeasures *code, Dialect dialect, bool optimises,
                          double headers_s)
{
    const double *rates = dialect == DIALECT_C ? C_SOURCE_RATES : CXX_SOURCE_RATES;
    return rates[optimises] * (double)code->tokens / G_USEC_PER_SEC +
           INSTANTIATED_SHARE * MIN((double)code->tokens / INSTANTIATING_TOKENS, 1) * headers_s;
}
