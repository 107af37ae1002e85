/* The build's translation units: its compiles of C and C++. */
#pragma once

#include "recording/model/words.h"
#include "report/analysis/headers/code_files.h"
#include "report/analysis/invocations/invocation.h"
#include "toolchains/compile_times.h"

typedef struct {
    const Invocation *invocation;
    const CompilerTimes *compiler;
    COptions options;     /* without their text */
    double cpu_s;         /* 0 where unknown */
    double libtool_cpu_s; /* the part of that outside the compiler */
    int32_t source;       /* its file, or NONE where that was not seen to be read */
    int32_t first_read;   /* among the recording's file uses, or NONE; see Units.next_read */
    int32_t forced;       /* the file that its options include, or NONE */
    int32_t precompile;   /* the unit that made its precompiled header, or NONE */
    bool forces_header;
    bool has_precompiled;
    bool is_traced; /* its compiler timed its headers */
} TranslationUnit;

typedef struct {
    const Invocations *invocations;
    CodeFiles *files;
    TranslationUnit *items; /* by start time */
    size_t count;
    int32_t *next_read; /* for each file use, another of the same unit or NONE */
} Units;

Units *units_find(const Invocations *invocations);
void units_free(Units *units);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Units, units_free)

/* Its command from the compiler's name on. `words` is only a buffer. */
char *const *compiler_words(Words *words, const Invocations *invocations,
                            const Invocation *compile);

/* The year of its C++. */
static inline int unit_standard(const Units *units, const TranslationUnit *unit)
{
    return unit->options.standard ?: units->files->default_standard;
}

/* For the turns from 0 to count - 1, gives each of those indices once. The first few are spread
 * over them all, and so make a fair sample. */
static inline size_t scattered_index(size_t turn, size_t count)
{
    /* A prime that is larger than any count shares no factor with it. */
    return turn * UINT64_C(2'654'435'761) % count;
}

/* Whether its CPU time is that of compiling one whole source, of which the code is known. */
static inline bool unit_is_measured(const Units *units, const TranslationUnit *unit)
{
    const Invocation *invocation = unit->invocation;
    return unit->cpu_s > 0 && unit->first_read != NONE && unit->source != NONE &&
           units->files->items[unit->source].input != nullptr && invocation->wait_status <= 0 &&
           !invocation_compiled_nothing(invocation) &&
           (invocation->input_count == 1 || !is_c_source(invocation->inputs[1]));
}
