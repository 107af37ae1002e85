#include "report/analysis/invocations/folding.h"

#include <string.h>

#include "base/order.h"
#include "base/side_task.h"
#include "recording/model/execs.h"
#include "toolchains/compiler_commands.h"

/* A script or a launched compiler is named within the first few words. */
constexpr size_t IDENTIFYING_WORDS = 8;
/* More than a shell or an interpreter needs to start. A program that holds this much before it
 * execs another did work of its own. */
constexpr int64_t MAX_WRAPPER_BYTES = INT64_C(16) << 20;

/* The part of a process's life from one exec to the next. */
typedef struct {
    const Tool *tool;
    int32_t draft;
    uint8_t tools_beneath; /* outermost runs of the toolchain that it started; stops at 2 */
    bool has_children;
    bool launched;
    bool runs_script;
} ExecSpan;

typedef struct {
    const Recording *recording;
    ExecSpan *spans;       /* one for each exec */
    int32_t *origins;      /* for each process, the exec whose program forked it, or NONE */
    bool *forked_early;    /* for each process, whether it had children before any exec */
    int32_t *birth_drafts; /* for each process, its draft before any exec */
    GArray *drafts;
} Folder;

static Draft *draft_at(const Folder *folder, int32_t index)
{
    return &g_array_index(folder->drafts, Draft, index);
}

static void find_origins(Folder *folder)
{
    const Recording *recording = folder->recording;
    folder->origins[0] = NONE;
    for (size_t i = 1; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t exec =
            exec_in_force(recording, &recording->processes[process->parent], process->start_ns);
        if (exec != NONE)
            folder->spans[exec].has_children = true;
        else
            folder->forked_early[process->parent] = true;
        folder->origins[i] = exec != NONE ? exec : folder->origins[process->parent];
    }
}

/* Every process passes through here, and the text after a shell's -c is often long. */
Program program_of_command(Words *words, const Recording *recording, Command command)
{
    words_read_first(words, recording, command, 2);
    Program program = program_identify(words->argv);
    bool may_name_another = runs_scripts(program.tool->role) || program.tool->role == ROLE_LAUNCHER;
    if (!may_name_another || words->count < 2 || strcmp(words->argv[1], "-c") == 0)
        return program;
    words_read_first(words, recording, command, IDENTIFYING_WORDS);
    return program_identify(words->argv);
}

static void identify_by_names(void *data, size_t first, size_t end)
{
    const Folder *folder = data;
    const Recording *recording = folder->recording;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        Program program =
            program_of_command(&words, recording, exec_arguments(&recording->execs[i]));
        folder->spans[i].tool = program.tool;
        folder->spans[i].launched = program.launched;
        folder->spans[i].runs_script = program.script > 0;
    }
}

/* A compiler of no known name, or a script that stands in for one. `next` may be null. */
static bool is_unknown_compiler(const Folder *folder, size_t exec, const ExecSpan *next,
                                Words *words)
{
    const ExecSpan *span = &folder->spans[exec];
    bool hands_over = span->runs_script && !span->has_children && next != nullptr &&
                      next->tool->role == ROLE_TOOLCHAIN;
    if (!hands_over && (span->tool->parse != parse_program || span->tools_beneath > 0))
        return false;
    words_read(words, folder->recording, exec_arguments(&folder->recording->execs[exec]));
    /* A script that is told which compiler to run, like Automake's `compile cc`, is none itself. */
    return is_run_as_compiler(words->argv) && !(hands_over && is_toolchain_program(words->argv[2]));
}

/* Children come first, because what a program started tells what it is. */
static void find_unknown_compilers(Folder *folder)
{
    g_auto(Words) words = {};
    const Recording *recording = folder->recording;
    for (size_t i = recording->process_count; i-- > 0;) {
        const Process *process = &recording->processes[i];
        const ExecSpan *next = nullptr;
        int tools = 0;
        for (size_t e = process->first_exec + process->exec_count; e-- > process->first_exec;) {
            ExecSpan *span = &folder->spans[e];
            span->tools_beneath = MIN(span->tools_beneath + tools, 2);
            if (is_unknown_compiler(folder, e, next, &words))
                span->tool = &UNKNOWN_COMPILER;
            tools = span->tool->role == ROLE_TOOLCHAIN ? 1 : span->tools_beneath;
            next = span;
        }
        if (folder->origins[i] != NONE) {
            ExecSpan *origin = &folder->spans[folder->origins[i]];
            origin->tools_beneath = MIN(origin->tools_beneath + tools, 2);
        }
    }
}

/* A compiler may be a script that execs the real one, under another name. The execs from `first`
 * up to `exec` only handed over. */
static void set_program(const Folder *folder, Draft *draft, int32_t first, int32_t exec)
{
    const ExecSpan *spans = folder->spans;
    draft->tool = spans[exec].tool;
    draft->exec = draft->naming_exec = exec;
    while (draft->naming_exec > first && tool_is_toolchain(draft->tool) &&
           tool_is_toolchain(spans[draft->naming_exec - 1].tool))
        draft->naming_exec--;
}

static int32_t add_draft(Folder *folder, Draft draft)
{
    draft.launched_exec = NONE;
    draft.replaced_ns = draft.end_ns;
    g_array_append_val(folder->drafts, draft);
    return (int32_t)folder->drafts->len - 1;
}

/* Takes the program of `exec` into the draft, if it belongs there. */
static bool absorb(Folder *folder, Draft *draft, int32_t first, int32_t exec)
{
    const Tool *tool = folder->spans[exec].tool;
    if (draft->exec == NONE || draft->is_daemon)
        return false;
    const ExecSpan *own = &folder->spans[draft->exec];
    if (tool_is_toolchain(draft->tool)) {
        if (own->launched && tool->role == ROLE_TOOLCHAIN && tool->parse == draft->tool->parse)
            draft->launched_exec = exec;
        return true;
    }
    bool is_libtool = draft->tool->role == ROLE_LIBTOOL;
    if (is_libtool && tool->role != ROLE_TOOLCHAIN)
        return true;
    /* Where libtool makes two objects of one source, each has its own invocation. */
    if (is_libtool ? own->tools_beneath > 1 : draft->tool->role != ROLE_WRAPPER)
        return false;
    set_program(folder, draft, first, exec);
    return true;
}

static bool outlives(const Process *process, const Draft *draft)
{
    return process->end_ns > draft->end_ns + LINGERING_NS;
}

static int32_t birth_draft(Folder *folder, const Process *process)
{
    if (process->parent == NONE)
        return NONE;
    int32_t origin = folder->origins[process->id];
    bool from_exec = origin != NONE && folder->recording->execs[origin].process == process->parent;
    return from_exec ? folder->spans[origin].draft : folder->birth_drafts[process->parent];
}

static int32_t fold_process(Folder *folder, const Process *process)
{
    Draft fresh = {process->start_ns, process->end_ns, .process = (int32_t)process->id};
    int32_t current = birth_draft(folder, process);
    bool acts_as_fork = process->exec_count == 0 || folder->forked_early[process->id];
    if (acts_as_fork && (current == NONE || (process->exec_count == 0 &&
                                             outlives(process, draft_at(folder, current))))) {
        Draft plain_fork = fresh;
        plain_fork.exec = plain_fork.naming_exec = folder->origins[process->id];
        plain_fork.parent = current;
        plain_fork.is_daemon = current != NONE;
        plain_fork.tool = &UNKNOWN_PROGRAM;
        current = add_draft(folder, plain_fork);
    }
    folder->birth_drafts[process->id] = current;

    bool started_others = acts_as_fork;
    int32_t unplaced = (int32_t)process->first_exec;
    for (uint32_t i = 0; i < process->exec_count; i++) {
        int32_t exec = (int32_t)(process->first_exec + i);
        ExecSpan *span = &folder->spans[exec];
        /* One that only handed over to the next, as env does, is folded into it. */
        if (!span->has_children && i + 1 < process->exec_count &&
            exec_usage(folder->recording, exec).peak_rss_bytes <= MAX_WRAPPER_BYTES)
            continue;
        if (current == NONE || outlives(process, draft_at(folder, current)) ||
            !absorb(folder, draft_at(folder, current), unplaced, exec)) {
            fresh.start_ns =
                started_others ? folder->recording->execs[exec].time_ns : fresh.start_ns;
            set_program(folder, &fresh, unplaced, exec);
            fresh.parent = current;
            if (current != NONE && draft_at(folder, current)->process == process->id)
                draft_at(folder, current)->replaced_ns = fresh.start_ns;
            current = add_draft(folder, fresh);
        }
        while (unplaced <= exec)
            folder->spans[unplaced++].draft = current;
        started_others = true;
    }
    return current;
}

static int compare_starts(const void *a, const void *b, void *folder)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    return COMPARE(draft_at(folder, x)->start_ns, draft_at(folder, y)->start_ns) ?: x - y;
}

/* No draft starts before its parent, so parents stay first. */
static GArray *sorted_by_start(Folder *folder, Invocations *invocations)
{
    size_t count = folder->drafts->len;
    g_autofree int32_t *order = g_new(int32_t, count);
    g_autofree int32_t *rank = g_new(int32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (int32_t)i;
    qsort_r(order, count, sizeof *order, compare_starts, folder);

    GArray *sorted = g_array_sized_new(false, false, sizeof(Draft), count);
    for (size_t i = 0; i < count; i++) {
        Draft draft = *draft_at(folder, order[i]);
        rank[order[i]] = (int32_t)i;
        draft.parent = draft.parent != NONE ? rank[draft.parent] : NONE;
        g_array_append_val(sorted, draft);
    }
    for (size_t i = 0; i < folder->recording->process_count; i++)
        invocations->of_process[i] = rank[invocations->of_process[i]];
    for (size_t i = 0; i < folder->recording->exec_count; i++)
        invocations->of_exec[i] = rank[folder->spans[i].draft];
    return sorted;
}

GArray *fold_processes(Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    g_autofree ExecSpan *spans = g_new0(ExecSpan, recording->exec_count);
    g_autofree int32_t *origins = g_new(int32_t, recording->process_count);
    g_autofree bool *forked_early = g_new0(bool, recording->process_count);
    g_autofree int32_t *birth_drafts = g_new(int32_t, recording->process_count);
    g_autoptr(GArray) drafts = g_array_new(false, false, sizeof(Draft));
    Folder folder = {recording, spans, origins, forked_early, birth_drafts, drafts};

    find_origins(&folder);
    run_in_halves(identify_by_names, &folder, recording->exec_count);
    find_unknown_compilers(&folder);
    for (size_t i = 0; i < recording->process_count; i++)
        invocations->of_process[i] = fold_process(&folder, &recording->processes[i]);
    return sorted_by_start(&folder, invocations);
}
