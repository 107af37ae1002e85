/* The first pass: turns processes into invocations. See docs/stages.md. */
#include <string.h>

#include "base/paths.h"
#include "base/side_task.h"
#include "base/word_lists.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"
#include "report/analysis/invocations/parts.h"
#include "toolchains/build_servers.h"

typedef struct {
    Invocations *invocations;
    const ExecSpan *spans;
    Words words;
    Words action_words;
    ParsedCommand parsed;
    GString *path;
    GString *part; /* that an action was for */
} Describer;

static const char *keep(Describer *describer, const char *text)
{
    return text != nullptr ? g_string_chunk_insert_const(describer->invocations->storage, text)
                           : nullptr;
}

static const char *keep_path(Describer *describer, const char *directory, const char *path)
{
    return path != nullptr ? keep(describer, path_resolve(describer->path, directory, path))
                           : nullptr;
}

/* Leaves the command in describer->words, and what it says in describer->parsed. */
static void parse_command(Describer *describer, Program program, int32_t exec)
{
    const Recording *recording = describer->invocations->recording;
    Command command =
        exec != NONE ? exec_arguments(&recording->execs[exec]) : recording->run.command;
    words_read_first(&describer->words, recording, command,
                     program.tool->parse != nullptr ? SIZE_MAX
                                                    : MAX(program.word, program.script) + 1);
    program_parse(program, describer->words.argv, &describer->parsed);
}

static void keep_files(Describer *describer, Invocation *invocation, const char *directory)
{
    const ParsedCommand *parsed = &describer->parsed;
    invocation->input_count = parsed->inputs->len;
    for (size_t i = 0; i < parsed->inputs->len; i++) {
        const char *input = keep_path(describer, directory, parsed->inputs->pdata[i]);
        g_ptr_array_add(describer->invocations->inputs, (char *)input);
    }
    if (parsed->output != nullptr && !is_listed(parsed->output, "- /dev/null /dev/stdout"))
        invocation->output = keep_path(describer, directory, parsed->output);
    invocation->side_output = keep_path(describer, directory, parsed->side_output);
    invocation->forced_header = keep_path(describer, directory, parsed->forced_header);
    invocation->hides_imports = parsed->hides_imports;
    invocation->source_count = parsed->source_count;
    const char *folder = keep_path(describer, directory, parsed->subject_folder);
    invocation->subject = keep(describer, folder != nullptr ? path_name(folder) : parsed->subject);
}

/* Most commands give no hints, and share one empty set. */
static const StageHints *keep_hints(Describer *describer, const char *directory)
{
    static const StageHints NO_HINTS = {};
    StageHints hints = describer->parsed.hints;
    if (!hints.directory && !hints.target_directory && !hints.work_directory && !hints.package &&
        !hints.goal && !hints.program && !hints.is_project && !hints.builds_first)
        return &NO_HINTS;
    hints.directory = keep_path(describer, directory, hints.directory);
    directory = hints.directory ?: directory;
    hints.target_directory = keep_path(describer, directory, hints.target_directory);
    hints.work_directory = keep_path(describer, directory, hints.work_directory);
    hints.program = keep_path(describer, directory, hints.program);
    hints.package = keep(describer, hints.package);
    hints.goal = keep(describer, hints.goal);
    StageHints *kept = g_memdup2(&hints, sizeof hints);
    g_ptr_array_add(describer->invocations->hints, kept);
    return kept;
}

/* A compiler may be a script that execs the real one. It is known by the name that was typed. */
static const char *keep_name(Describer *describer, int32_t exec, Program program)
{
    const Invocations *invocations = describer->invocations;
    const Exec *execs = invocations->recording->execs;
    int32_t first = exec;
    while (is_toolchain(program.tool->role) && first > 0 &&
           execs[first - 1].process == execs[exec].process &&
           invocations->of_exec[first - 1] == invocations->of_exec[exec] &&
           is_toolchain(describer->spans[first - 1].program.tool->role))
        program = describer->spans[--first].program;
    if (first != exec)
        words_read_first(&describer->words, invocations->recording, exec_arguments(&execs[first]),
                         program.word + 1);
    const char *name = path_name(describer->words.argv[program.word] ?: "");
    return keep(describer, *name != '\0' ? name : "unknown");
}

/* Only the server's own layout tells which part of the project it ran a command for. */
static void parse_action(Describer *describer, const Invocation *action, const char *directory)
{
    const Invocations *invocations = describer->invocations;
    int32_t starter = action->parent, forking_exec = invocations->forking_exec[action->process];
    if (invocations->client_exec[action->process] != NONE)
        starter =
            MIN(invocations->of_exec[forking_exec], (int32_t)(action - invocations->items) - 1);
    const BuildServer *server = invocations->items[starter].hints->server;
    if (server == nullptr || action->exec == NONE)
        return;
    /* What has been parsed points into the describer's words, which may be only the first few. */
    words_read(&describer->action_words, invocations->recording,
               exec_arguments(&invocations->recording->execs[action->exec]));
    server->parse_action(&describer->parsed, describer->action_words.argv, directory,
                         describer->part);
}

static void describe(Describer *describer, Invocation *invocation)
{
    const Invocations *invocations = describer->invocations;
    const ParsedCommand *parsed = &describer->parsed;
    int32_t exec = invocation->exec;
    /* A plain fork that lived on without its program has only that program's name. */
    bool is_daemon = invocation->parent != NONE &&
                     invocations->recording->processes[invocation->process].exec_count == 0;
    ExecSpan span = exec != NONE ? describer->spans[exec] : (ExecSpan){};
    if (exec == NONE || is_daemon)
        span = (ExecSpan){{&UNKNOWN_PROGRAM, .word = span.program.word}, .launched_exec = NONE};
    Kind launched_kind = KIND_COUNT;
    if (span.launched_exec != NONE) {
        parse_command(describer, describer->spans[span.launched_exec].program, span.launched_exec);
        launched_kind = parsed->kind;
    }
    parse_command(describer, span.program, exec);
    const char *directory = invocation_directory(invocations, invocation);
    /* A cache that answered may have run the compiler only to preprocess. */
    if (launched_kind == parsed->kind)
        invocation->exec = span.launched_exec;
    if (invocation->parent != NONE)
        parse_action(describer, invocation, directory);
    if (!is_daemon)
        keep_files(describer, invocation, directory);
    invocation->hints = keep_hints(describer, directory);
    invocation->kind = parsed->kind;
    invocation->role = parsed->is_utility ? ROLE_UTILITY : invocation->role;
    invocation->command_phase = parsed->phase;
    invocation->encloses = parsed->encloses;
    invocation->has_script = span.program.script > 0;
    invocation->tool = keep_name(describer, exec, span.program);

    const Invocation *parent = &invocations->items[MAX(invocation->parent, 0)];
    invocation->configures =
        parent->is_enclosed ? parent->configures : parsed->phase == PHASE_CONFIGURE;
    invocation->is_enclosed = parent->is_enclosed || parsed->encloses;
}

static void describe_all(Invocations *invocations, const ExecSpan *spans)
{
    g_autoptr(GString) path = g_string_new(nullptr), part = g_string_new(nullptr);
    Describer describer = {invocations, spans, .parsed = parsed_command_new(), .path = path,
                           .part = part};
    for (size_t i = 0; i < invocations->count; i++)
        describe(&describer, &invocations->items[i]);
    words_clear(&describer.words);
    words_clear(&describer.action_words);
    parsed_command_clear(&describer.parsed);

    /* The list has moved as it grew, so only now can the invocations point into it. */
    const char **next = (const char **)invocations->inputs->pdata;
    for (size_t i = 0; i < invocations->count; next += invocations->items[i++].input_count)
        invocations->items[i].inputs = next;
}

static void charge_process(Invocations *invocations, const Process *process)
{
    const Recording *recording = invocations->recording;
    Invocation *items = invocations->items;
    if (process->exec_count == 0) {
        usage_fold(&items[invocations->of_process[process->id]].usage, &process->usage);
        return;
    }
    for (uint32_t i = process->first_exec; i < process->first_exec + process->exec_count; i++) {
        Usage usage = exec_usage(recording, (int32_t)i);
        usage_fold(&items[invocations->of_exec[i]].usage, &usage);
    }
    if (process->parent != NONE) {
        Usage *forker =
            &items[invocation_at(invocations, process->parent, process->start_ns)].usage;
        forker->peak_rss_bytes =
            MAX(forker->peak_rss_bytes, recording->execs[process->first_exec].prior_peak_rss_bytes);
    }
}

static void charge_all(void *data)
{
    Invocations *invocations = data;
    for (size_t i = 0; i < invocations->recording->process_count; i++)
        charge_process(invocations, &invocations->recording->processes[i]);
}

Invocations *invocations_build(const Recording *recording)
{
    Invocations *invocations = g_new(Invocations, 1);
    *invocations = (Invocations){
        .recording = recording,
        .of_process = new_indices(recording->process_count),
        .of_exec = new_indices(recording->exec_count),
        .forking_exec = new_indices(recording->process_count),
        .client_exec = new_indices(recording->process_count),
        .storage = g_string_chunk_new(1 << 16),
        .inputs = g_ptr_array_sized_new(1),
        .hints = g_ptr_array_new_with_free_func(g_free),
        .holds = g_ptr_array_new_with_free_func(g_free),
    };
    g_autofree ExecSpan *spans = fold_processes(invocations);
    SideTask *charging = side_task_start(charge_all, invocations);
    describe_all(invocations, spans);
    invocations_name(invocations, spans);
    side_task_finish(charging);
    invocations_judge_caches(invocations, spans);
    invocations_add_module_compiles(invocations);
    invocations_remove_holds(invocations);
    invocations_find_drivers(invocations);
    invocations_find_background(invocations);
    invocations_weigh(invocations);
    return invocations;
}

void invocations_free(Invocations *invocations)
{
    g_free(invocations->items);
    g_free(invocations->of_process);
    g_free(invocations->of_exec);
    g_free(invocations->forking_exec);
    g_free(invocations->client_exec);
    g_string_chunk_free(invocations->storage);
    g_ptr_array_unref(invocations->inputs);
    g_ptr_array_unref(invocations->hints);
    g_ptr_array_unref(invocations->holds);
    g_free(invocations->by_launch);
    g_clear_pointer(&invocations->active_spans, g_array_unref);
    g_free(invocations);
}
