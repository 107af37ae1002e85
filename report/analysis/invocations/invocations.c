#include "report/analysis/invocations/invocations.h"

#include <pthread.h>
#include <string.h>

#include "base/paths.h"
#include "base/side_task.h"
#include "base/word_lists.h"
#include "recording/model/execs.h"
#include "report/analysis/invocations/drivers.h"
#include "report/analysis/invocations/folding.h"
#include "report/analysis/invocations/weights.h"

/* What the threads share. Two describe half of the invocations each, and a third measures them. */
typedef struct {
    Invocations *invocations;
    const Draft *drafts;
    pthread_mutex_t lock; /* of the invocations' storage and allocations */
} Shared;

typedef struct {
    Shared *shared;
    Words words;
    ParsedCommand parsed;
    GString *path;
    GPtrArray *inputs; /* of all its invocations, one after another */
    GHashTable *tools; /* the names that it has kept, which then need no lock */
} Describer;

static const char *keep(Shared *shared, const char *text)
{
    if (text == nullptr)
        return nullptr;
    pthread_mutex_lock(&shared->lock);
    const char *kept = g_string_chunk_insert_const(shared->invocations->storage, text);
    pthread_mutex_unlock(&shared->lock);
    return kept;
}

static void *keep_allocation(Shared *shared, void *allocation)
{
    pthread_mutex_lock(&shared->lock);
    g_ptr_array_add(shared->invocations->allocations, allocation);
    pthread_mutex_unlock(&shared->lock);
    return allocation;
}

static const char *keep_tool(Describer *describer, const char *name)
{
    const char *kept = g_hash_table_lookup(describer->tools, name);
    if (kept == nullptr) {
        kept = keep(describer->shared, *name != '\0' ? name : "unknown");
        g_hash_table_add(describer->tools, (char *)kept);
    }
    return kept;
}

static const char *keep_path(Describer *describer, const char *directory, const char *path)
{
    return path != nullptr ? keep(describer->shared, path_resolve(describer->path, directory, path))
                           : nullptr;
}

/* Leaves the command in describer->words, and what it says in describer->parsed. */
static Program parse_command(Describer *describer, const Tool *tool, int32_t exec)
{
    const Recording *recording = describer->shared->invocations->recording;
    Command command =
        exec != NONE ? exec_arguments(&recording->execs[exec]) : recording->run.command;
    ParsedCommand *parsed = &describer->parsed;
    g_ptr_array_set_size(parsed->inputs, 0);
    *parsed = (ParsedCommand){
        .kind = KIND_OTHER,
        .phase = tool->phase,
        .encloses = tool->phase == PHASE_CONFIGURE || tool->phase == PHASE_TEST,
        .inputs = parsed->inputs,
        .output_buffer = parsed->output_buffer,
        .name_buffer = parsed->name_buffer,
    };
    Program program = program_of_command(&describer->words, recording, command);
    if (tool->parse != nullptr)
        words_read(&describer->words, recording, command);
    char **argv = describer->words.argv;
    if (tool_is_toolchain(tool) && program.script > 0)
        program = (Program){.word = program.script};
    if (program.script > 0)
        command_add_input(parsed, argv[program.script]);
    if (tool == &UNKNOWN_PROGRAM && argv[0] != nullptr && strchr(argv[program.word], '/'))
        parsed->hints.program = argv[program.word];
    bool is_inline_code = tool->role == ROLE_INTERPRETER && program.script == 0;
    if (tool->parse != nullptr && argv[0] != nullptr && !is_inline_code)
        tool->parse(parsed, argv + (program.script ?: program.word));
    return program;
}

static void keep_files(Describer *describer, Invocation *invocation, const char *directory)
{
    const ParsedCommand *parsed = &describer->parsed;
    invocation->input_count = parsed->inputs->len;
    for (size_t i = 0; i < parsed->inputs->len; i++) {
        const char *input = keep_path(describer, directory, parsed->inputs->pdata[i]);
        g_ptr_array_add(describer->inputs, (char *)input);
    }
    if (parsed->output != nullptr && !is_listed(parsed->output, "- /dev/null /dev/stdout"))
        invocation->output = keep_path(describer, directory, parsed->output);
}

/* Most commands give no hints, and share one empty set. */
static const StageHints *keep_hints(Describer *describer, const char *directory)
{
    static const StageHints NO_HINTS = {};
    StageHints hints = describer->parsed.hints;
    if (!hints.directory && !hints.target_directory && !hints.package && !hints.goal &&
        !hints.program && !hints.is_project && !hints.builds_first)
        return &NO_HINTS;
    hints.directory = keep_path(describer, directory, hints.directory);
    directory = hints.directory ?: directory;
    hints.target_directory = keep_path(describer, directory, hints.target_directory);
    hints.program = keep_path(describer, directory, hints.program);
    hints.package = keep(describer->shared, hints.package);
    hints.goal = keep(describer->shared, hints.goal);
    return keep_allocation(describer->shared, g_memdup2(&hints, sizeof hints));
}

static void describe(Describer *describer, const Draft *draft, Invocation *invocation)
{
    const Invocations *invocations = describer->shared->invocations;
    const ParsedCommand *parsed = &describer->parsed;
    Words *words = &describer->words;
    Kind launched_kind = KIND_COUNT;
    if (draft->launched_exec != NONE) {
        parse_command(describer, draft->tool, draft->launched_exec);
        launched_kind = parsed->kind;
    }
    Program program = parse_command(describer, draft->tool, draft->exec);
    invocation->exec = draft->exec;
    const char *directory = invocation_directory(invocations, invocation);
    /* A cache that answered may have run the compiler only to preprocess. */
    if (launched_kind == parsed->kind)
        invocation->exec = draft->launched_exec;
    if (!draft->is_daemon)
        keep_files(describer, invocation, directory);
    invocation->hints = keep_hints(describer, directory);
    invocation->kind = parsed->kind;
    invocation->role = parsed->is_utility ? ROLE_UTILITY : draft->tool->role;
    invocation->command_phase = parsed->phase;
    invocation->encloses = parsed->encloses;
    invocation->has_script = program.script > 0 && invocation->input_count > 0;

    if (draft->naming_exec != draft->exec) {
        const Recording *recording = invocations->recording;
        program =
            program_of_command(words, recording, recording->execs[draft->naming_exec].command);
        program.word = program.script ?: program.word;
    }
    invocation->tool = keep_tool(describer, path_name(words->argv[program.word] ?: ""));
}

static void describe_range(void *data, size_t first, size_t end)
{
    Shared *shared = data;
    Invocation *items = shared->invocations->items;
    g_autoptr(GPtrArray) typed_inputs = g_ptr_array_new();
    g_autoptr(GString) output = g_string_new(nullptr);
    g_autoptr(GString) name = g_string_new(nullptr);
    g_autoptr(GString) path = g_string_new(nullptr);
    g_autoptr(GHashTable) tools = g_hash_table_new(g_str_hash, g_str_equal);
    Describer describer = {
        .shared = shared,
        .parsed = {.inputs = typed_inputs, .output_buffer = output, .name_buffer = name},
        .path = path,
        .inputs = g_ptr_array_sized_new(1),
        .tools = tools,
    };
    for (size_t i = first; i < end; i++)
        describe(&describer, &shared->drafts[i], &items[i]);
    words_clear(&describer.words);

    /* The list has moved as it grew, so only now can the invocations point into it. */
    const char **inputs = keep_allocation(shared, g_ptr_array_free(describer.inputs, false));
    for (size_t i = first; i < end; inputs += items[i++].input_count)
        items[i].inputs = inputs;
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

/* Sets all that does not come from a command line. */
static void measure_all(void *data)
{
    const Shared *shared = data;
    Invocations *invocations = shared->invocations;
    const Recording *recording = invocations->recording;
    for (size_t i = 0; i < invocations->count; i++) {
        const Draft *draft = &shared->drafts[i];
        Invocation *invocation = &invocations->items[i];
        invocation->process = draft->process;
        invocation->parent = draft->parent;
        invocation->start_ns = draft->start_ns;
        invocation->end_ns = draft->end_ns;
        invocation->replaced_ns = draft->replaced_ns;
        invocation->wait_status = recording->processes[draft->process].wait_status;
        invocation->usage = USAGE_UNKNOWN;
    }
    for (size_t i = 0; i < recording->process_count; i++)
        charge_process(invocations, &recording->processes[i]);
}

static void fill_items(Invocations *invocations)
{
    g_autoptr(GArray) drafts = fold_processes(invocations);
    invocations->count = drafts->len;
    invocations->items = g_new0(Invocation, drafts->len);
    Shared shared = {invocations, (const Draft *)drafts->data, PTHREAD_MUTEX_INITIALIZER};
    g_autoptr(SideTask) measuring = side_task_start(measure_all, &shared);
    run_in_halves(describe_range, &shared, drafts->len);
}

static void mark_enclosed(Invocations *invocations)
{
    for (size_t i = 0; i < invocations->count; i++) {
        Invocation *own = &invocations->items[i];
        const Invocation *parent = &invocations->items[MAX(own->parent, 0)];
        own->configures =
            parent->is_enclosed ? parent->configures : own->command_phase == PHASE_CONFIGURE;
        own->is_enclosed = parent->is_enclosed || own->encloses;
    }
}

Invocations *invocations_build(const Recording *recording)
{
    Invocations *invocations = g_new(Invocations, 1);
    *invocations = (Invocations){
        .recording = recording,
        .of_process = g_new(int32_t, recording->process_count),
        .of_exec = g_new(int32_t, recording->exec_count),
        .storage = g_string_chunk_new(1 << 16),
        .allocations = g_ptr_array_new_with_free_func(g_free),
    };
    fill_items(invocations);
    mark_enclosed(invocations);
    invocations_find_drivers(invocations);
    invocations_weigh(invocations);
    return invocations;
}

void invocations_free(Invocations *invocations)
{
    g_free(invocations->items);
    g_free(invocations->of_process);
    g_free(invocations->of_exec);
    g_string_chunk_free(invocations->storage);
    g_ptr_array_unref(invocations->allocations);
    g_free(invocations);
}
