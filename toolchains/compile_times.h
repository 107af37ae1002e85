/* How long a typical compiler takes over code of given measures, on a typical core. */
#pragma once

#include "toolchains/code_measures.h"

typedef enum { DIALECT_C, DIALECT_CXX, DIALECT_CXX20, DIALECT_COUNT } Dialect;

/* For an empty source. */
constexpr double TYPICAL_START_S = 0.012;

/* To parse a file, without those that it includes. */
double typical_parse_s(const CodeMeasures *code, Dialect dialect);
/* To generate code for a source whose headers take `headers_s` to parse. */
double typical_generate_s(const CodeMeasures *code, Dialect dialect, bool optimises,
                          double headers_s);

/* As shares of the time that its headers take to parse: what a precompiled header takes to make,
 * and what it takes to load. */
constexpr double PRECOMPILE_FACTOR = 3;
constexpr double PRECOMPILED_LOAD_SHARE = 0.2;
