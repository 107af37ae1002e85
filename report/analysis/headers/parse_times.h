/* The CPU time that each header takes to parse once, without the headers that it includes. */
#pragma once

#include "report/analysis/headers/unit_reader.h"
#include "toolchains/compile_times.h"

/* Units of one class take the same time over a header. Each dialect is a class, and so are the
 * units whose compiler timed their headers. */
enum { CLASS_TRACED = DIALECT_COUNT, CLASS_COUNT };

typedef struct {
    const Units *units;
    float *seconds[CLASS_COUNT]; /* by file */
    /* The part of those that only the compiles' times show, and which may as well be the work that
     * their sources do with the header. */
    float *doubtful_s;
} ParseTimes;

ParseTimes *parse_times_estimate(const Units *units);
void parse_times_free(ParseTimes *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParseTimes, parse_times_free)

/* By file. */
const float *parse_times_in(const ParseTimes *times, const TranslationUnit *unit);
