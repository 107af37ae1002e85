/* The parts of invocations_build, in the order in which they run. */
#pragma once

#include "base/clock.h"
#include "recording/model/words.h"
#include "report/analysis/invocations/invocation.h"

/* A linker's child may take a moment to follow it. One that stays longer has left it for good. */
constexpr int64_t LINGERING_NS = NS_PER_S;
/* About what an interpreter takes to start. Less than this is no work of a program's own. */
constexpr int64_t START_UP_NS = 50 * NS_PER_MS;

/* The part of a process's life from one exec to the next. */
typedef struct {
    Program program;
    const CompilerCache *cache; /* that it runs, under any name; or null */
    int32_t launched_exec;      /* the last compiler that this launcher ran, or NONE */
    uint8_t tools_beneath;      /* outermost runs of the toolchain that it started; stops at 2 */
    bool has_children;
    bool is_daemon; /* it was running before its parent asked it for work */
    bool is_server; /* it runs programs for clients that are not its parents */
} ExecSpan;

static inline bool is_cache_client(const ExecSpan *span)
{
    return span->cache != nullptr && is_toolchain(span->program.tool->role);
}

/* For a program that a cache runs, or stands in for. */
static inline Program as_compiler(Program program)
{
    return is_toolchain(program.tool->role)
               ? program
               : (Program){&UNKNOWN_COMPILER, .word = program.script ?: program.word};
}

/* Buffers to reuse from command to command. */
typedef struct {
    const Recording *recording;
    const ExecSpan *spans;
    Words words;
    ParsedCommand parsed;
} ExecParser;

static inline ExecParser exec_parser_new(const Recording *recording, const ExecSpan *spans)
{
    return (ExecParser){recording, spans, .parsed = parsed_command_new()};
}

static inline void exec_parser_clear(ExecParser *parser)
{
    words_clear(&parser->words);
    parsed_command_clear(&parser->parsed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExecParser, exec_parser_clear)

/* The result is valid until the parser's next. */
static inline const ParsedCommand *parse_as_compiler(ExecParser *parser, int32_t exec)
{
    words_read(&parser->words, parser->recording, exec_arguments(&parser->recording->execs[exec]));
    program_parse(as_compiler(parser->spans[exec].program), parser->words.argv, &parser->parsed);
    return &parser->parsed;
}

/* After the items have moved. `moved` has each one's new index. */
static inline void invocations_renumber(Invocations *invocations, const int32_t *moved)
{
    for (size_t i = 0; i < invocations->recording->process_count; i++)
        invocations->of_process[i] = moved[invocations->of_process[i]];
    for (size_t i = 0; i < invocations->recording->exec_count; i++)
        invocations->of_exec[i] = moved[invocations->of_exec[i]];
}

/* Adds the items, without their usage and what their commands say, and fills in the indices, which
 * must be NONE. Returns a new array with a span for each exec. */
ExecSpan *fold_processes(Invocations *invocations);
/* Sets client_exec. It is a step of fold_processes, and needs only forking_exec. */
void requests_match(Invocations *invocations, const ExecSpan *spans);
/* Sets cache, cache_exec and cache_result. */
void invocations_judge_caches(Invocations *invocations, const ExecSpan *spans);
/* Sets main_source, and completes each subject. */
void invocations_name(Invocations *invocations, const ExecSpan *spans);
/* Adds items, and takes their times out of their servers' usage. */
void invocations_add_module_compiles(Invocations *invocations);
/* Sets holds and held_jobs, moves start_ns past a hold at the start, and sorts the items again. */
void invocations_remove_holds(Invocations *invocations);
/* Sets KIND_DRIVER. The usage must be summed already. */
void invocations_find_drivers(Invocations *invocations);
/* Sets is_background. */
void invocations_find_background(Invocations *invocations);
/* Sets weighted_ns. */
void invocations_weigh(Invocations *invocations);
