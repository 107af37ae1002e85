/* Decides which processes make up one invocation. */
#include "report/analysis/invocations/parts.h"

#include <string.h>

#include "base/merge_sort.h"
#include "base/order.h"
#include "base/side_task.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"
#include "toolchains/parsed_command.h"

/* A script or a launched compiler is named within the first few words. */
constexpr size_t IDENTIFYING_WORDS = 8;
/* More than a shell or an interpreter needs to start. A program that holds this much before it
 * execs another did work of its own. */
constexpr int64_t MAX_WRAPPER_BYTES = INT64_C(16) << 20;

typedef struct {
    const Recording *recording;
    ExecSpan *spans;
    int32_t *forking_exec;
    bool *forked_early; /* for each process, whether it had children before any exec */
} Folding;

/* A moment at which a process may begin an invocation. */
typedef struct {
    int64_t time_ns;
    int32_t process;
    int32_t exec; /* or NONE where it goes on running the program that forked it */
} Start;

static void find_forking_execs(Folding *folding)
{
    const Recording *recording = folding->recording;
    for (size_t i = 1; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t exec =
            exec_in_force(recording, &recording->processes[process->parent], process->start_ns);
        if (exec != NONE)
            folding->spans[exec].has_children = true;
        else
            folding->forked_early[process->parent] = true;
        folding->forking_exec[i] = exec != NONE ? exec : folding->forking_exec[process->parent];
    }
}

static void identify_by_names(void *data, size_t first, size_t end)
{
    const Folding *folding = data;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        const Exec *exec = &folding->recording->execs[i];
        Command command = exec_arguments(exec);
        /* Every process passes through here, and the text after a shell's -c is often long. */
        words_read_first(&words, folding->recording, command, 2);
        Program program = program_identify(words.argv);
        if ((runs_scripts(program.tool->role) || program.tool->role == ROLE_LAUNCHER) &&
            words.count == 2 && strcmp(words.argv[1], "-c") != 0) {
            words_read_first(&words, folding->recording, command, IDENTIFYING_WORDS);
            program = program_identify(words.argv);
        }
        ExecSpan *span = &folding->spans[i];
        span->program = exec->cache != nullptr && words.count > 1 ? as_compiler(program) : program;
        span->launched_exec = NONE;
        if (exec->cache != nullptr || program.launched || program.tool->role == ROLE_LAUNCHER)
            span->cache = compiler_cache_named(exec->cache ?: words.argv[0]);
        span->is_server = span->cache != nullptr && span->cache->has_server && words.count == 1;
    }
}

/* A daemon with one client is that client's child, just as if the client had started it. */
static void find_servers(const Folding *folding)
{
    const Recording *recording = folding->recording;
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Process *process = &recording->processes[recording->daemons[i].process];
        if (process->exec_count == 0)
            continue;
        ExecSpan *span = &folding->spans[process->first_exec];
        span->is_daemon = true;
        span->is_server |= recording->daemons[i].has_more_clients > 0;
    }
}

/* A compiler of no known name, or a script that stands in for one. `next` may be null. */
static bool is_unknown_compiler(const Folding *folding, size_t exec, const ExecSpan *next,
                                Words *words)
{
    const ExecSpan *span = &folding->spans[exec];
    if (span->is_daemon)
        return false;
    bool hands_over = span->program.script > 0 && !span->has_children && next != nullptr &&
                      next->program.tool->role == ROLE_TOOLCHAIN;
    if (!hands_over && (span->program.tool->parse != parse_program || span->tools_beneath > 0))
        return false;
    words_read(words, folding->recording, exec_arguments(&folding->recording->execs[exec]));
    return is_run_as_compiler(words->argv);
}

/* Children come first, because what a program started tells what it is. */
static void find_unknown_compilers(Folding *folding)
{
    g_auto(Words) words = {};
    const Recording *recording = folding->recording;
    for (size_t i = recording->process_count; i-- > 0;) {
        const Process *process = &recording->processes[i];
        const ExecSpan *next = nullptr;
        int tools = 0;
        for (size_t e = process->first_exec + process->exec_count; e-- > process->first_exec;) {
            ExecSpan *span = &folding->spans[e];
            span->tools_beneath = MIN(span->tools_beneath + tools, 2);
            if (is_unknown_compiler(folding, e, next, &words))
                span->program = (Program){&UNKNOWN_COMPILER,
                                          .word = span->program.script ?: span->program.word};
            tools = span->program.tool->role == ROLE_TOOLCHAIN ? 1 : span->tools_beneath;
            next = span;
        }
        bool is_daemon = process->exec_count > 0 && folding->spans[process->first_exec].is_daemon;
        if (folding->forking_exec[i] != NONE && !is_daemon) {
            ExecSpan *forker = &folding->spans[folding->forking_exec[i]];
            forker->tools_beneath = MIN(forker->tools_beneath + tools, 2);
        }
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const Start *)a)->time_ns, ((const Start *)b)->time_ns);
}

/* A new array of Start, by time. The sort is stable, so parents stay first. */
static GArray *list_starts(const Folding *folding)
{
    const Recording *recording = folding->recording;
    GArray *starts = g_array_new(false, false, sizeof(Start));
    for (int32_t i = 0; i < (int32_t)recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        bool has_started = process->exec_count == 0 || folding->forked_early[i];
        if (has_started)
            g_array_append_vals(starts, &(Start){process->start_ns, i, NONE}, 1);
        int32_t end = (int32_t)(process->first_exec + process->exec_count);
        for (int32_t exec = (int32_t)process->first_exec; exec < end; exec++) {
            /* One that only handed over to the next, as env does, is folded into it. */
            if (exec + 1 < end && !folding->spans[exec].has_children &&
                exec_usage(recording, exec).peak_rss_bytes <= MAX_WRAPPER_BYTES)
                continue;
            int64_t time_ns = has_started ? recording->execs[exec].time_ns : process->start_ns;
            g_array_append_vals(starts, &(Start){time_ns, i, exec}, 1);
            has_started = true;
        }
    }
    merge_sort_array(starts, by_time);
    return starts;
}

/* Takes the program of `exec` into the invocation, if it belongs there. */
static bool absorb(ExecSpan *spans, Invocation *invocation, int32_t exec)
{
    const Tool *tool = spans[exec].program.tool;
    if (spans[exec].is_server || spans[exec].is_daemon)
        return false;
    if (invocation->is_server)
        return spans[invocation->exec].cache != nullptr;
    if (is_toolchain(invocation->role)) {
        ExecSpan *own = &spans[invocation->exec];
        if (own->program.launched && tool->role == ROLE_TOOLCHAIN &&
            tool->parse == own->program.tool->parse)
            own->launched_exec = exec;
        return true;
    }
    bool is_libtool = invocation->role == ROLE_LIBTOOL;
    if (is_libtool && tool->role != ROLE_TOOLCHAIN)
        return true;
    /* Where libtool makes two objects of one source, each has its own invocation. */
    if (is_libtool ? spans[invocation->exec].tools_beneath > 1 : invocation->role != ROLE_WRAPPER)
        return false;
    invocation->exec = exec;
    invocation->role = tool->role;
    invocation->has_libtool |= is_libtool;
    return true;
}

/* As make does once it has remade a makefile. It keeps its -j, and is no inner make. */
static bool is_restart(const ExecSpan *spans, const Invocation *before, Start start)
{
    return before->process == start.process && before->role == ROLE_BUILD_TOOL &&
           spans[start.exec].program.tool == spans[before->exec].program.tool;
}

/* Returns the invocation that the process is in from now on. Until now that was `current`. */
static int32_t fold(Invocations *invocations, ExecSpan *spans, Start start, int32_t current)
{
    const Process *process = &invocations->recording->processes[start.process];
    if (current != NONE) {
        Invocation *before = &invocations->items[current];
        /* A server forks to leave the process that was started. */
        if (before->is_server)
            before->end_ns = before->replaced_ns = MAX(before->end_ns, process->end_ns);
        bool outlives = process->end_ns > before->end_ns + LINGERING_NS;
        if (start.exec == NONE ? !outlives || process->exec_count > 0
                               : is_restart(spans, before, start) ||
                                     (!outlives && absorb(spans, before, start.exec)))
            return current;
        if (before->process == start.process)
            before->replaced_ns = start.time_ns;
    }
    invocations->items[invocations->count] = (Invocation){
        .process = start.process,
        .exec = start.exec != NONE ? start.exec : invocations->forking_exec[start.process],
        .parent = current,
        .cache_exec = NONE,
        .is_server = start.exec != NONE && spans[start.exec].is_server,
        .role = start.exec != NONE ? spans[start.exec].program.tool->role : ROLE_PROGRAM,
        .start_ns = start.time_ns,
        .end_ns = process->end_ns,
        .replaced_ns = process->end_ns,
        .wait_status = process->wait_status,
        .usage = USAGE_UNKNOWN,
    };
    return (int32_t)invocations->count++;
}

ExecSpan *fold_processes(Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    g_autofree bool *forked_early = g_new0(bool, recording->process_count);
    Folding folding = {recording, g_new0(ExecSpan, recording->exec_count),
                       invocations->forking_exec, forked_early};
    find_forking_execs(&folding);
    run_in_halves(identify_by_names, &folding, recording->exec_count);
    find_servers(&folding);
    find_unknown_compilers(&folding);
    requests_match(invocations, folding.spans);

    g_autoptr(GArray) starts = list_starts(&folding);
    invocations->items = g_new(Invocation, starts->len);
    int32_t *of_process = invocations->of_process, *of_exec = invocations->of_exec;
    for (size_t i = 0; i < starts->len; i++) {
        Start start = g_array_index(starts, Start, i);
        const Process *process = &recording->processes[start.process];
        int32_t *own = &of_process[start.process];
        /* A process is born into its client's invocation, or else its parent's at the time. */
        if (*own == NONE && invocations->client_exec[start.process] != NONE)
            *own = of_exec[invocations->client_exec[start.process]];
        *own = fold(invocations, folding.spans, start,
                    *own == NONE && process->parent != NONE ? of_process[process->parent] : *own);
        for (int32_t e = start.exec; e >= (int32_t)process->first_exec && of_exec[e] == NONE; e--)
            of_exec[e] = *own;
    }
    return folding.spans;
}
