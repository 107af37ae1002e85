#include "report/analysis/invocations/invocations.h"

#include <pthread.h>
#include <string.h>

#include "base/paths.h"
#include "base/side_task.h"
#include "base/word_lists.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"
#include "report/analysis/invocations/folding.h"

/* What the threads share. Two describe half of the invocations each, and a third measures them. */
typedef struct {
    Profile *profile;
    const GArray *groups;
    Intent *intents;
    pthread_mutex_t lock; /* of the profile's storage and input_lists */
} Folded;

typedef struct {
    const Profile *profile;
    pthread_mutex_t *lock;
    Words words;
    Reading reading;
    GString *path;
    GPtrArray *inputs; /* of all its invocations, one after another */
    GHashTable *tools; /* the names that it has kept, which then need no lock */
} Describer;

static const char *keep(Describer *describer, const char *text)
{
    if (text == nullptr)
        return nullptr;
    pthread_mutex_lock(describer->lock);
    const char *kept = g_string_chunk_insert_const(describer->profile->storage, text);
    pthread_mutex_unlock(describer->lock);
    return kept;
}

static const char *keep_tool(Describer *describer, const char *name)
{
    const char *kept = g_hash_table_lookup(describer->tools, name);
    if (kept == nullptr) {
        kept = keep(describer, *name != '\0' ? name : "unknown");
        g_hash_table_add(describer->tools, (char *)kept);
    }
    return kept;
}

static const char *keep_path(Describer *describer, const char *directory, const char *path)
{
    return path != nullptr ? keep(describer, path_resolve(describer->path, directory, path))
                           : nullptr;
}

/* Leaves the command in describer->words, and what it says in describer->reading. */
static Program read_command(Describer *describer, const Tool *tool, int32_t exec)
{
    const Recording *recording = describer->profile->recording;
    Command command =
        exec != NONE ? exec_arguments(&recording->execs[exec]) : recording->run.command;
    Reading *reading = &describer->reading;
    g_ptr_array_set_size(reading->inputs, 0);
    *reading = (Reading){
        .kind = KIND_OTHER,
        .phase = tool->phase,
        .encloses = tool->phase == PHASE_CONFIGURE || tool->phase == PHASE_TEST,
        .inputs = reading->inputs,
        .output_buffer = reading->output_buffer,
        .name_buffer = reading->name_buffer,
    };
    Program program = program_identify(&describer->words, recording, command);
    if (tool->read != nullptr)
        words_read(&describer->words, recording, command);
    char **argv = describer->words.argv;
    if (tool == &UNKNOWN_COMPILER && program.script > 0)
        program = (Program){.word = program.script};
    if (program.script > 0)
        g_ptr_array_add(reading->inputs, argv[program.script]);
    bool is_inline_code = tool->role == ROLE_INTERPRETER && program.script == 0;
    if (tool->read != nullptr && argv[0] != nullptr && !is_inline_code)
        tool->read(reading, argv + (program.script ?: program.word));
    return program;
}

static void keep_files(Describer *describer, Invocation *invocation, const char *directory)
{
    const Reading *reading = &describer->reading;
    invocation->input_count = reading->inputs->len;
    for (size_t i = 0; i < reading->inputs->len; i++) {
        const char *input = keep_path(describer, directory, reading->inputs->pdata[i]);
        g_ptr_array_add(describer->inputs, (char *)input);
    }
    if (reading->output != nullptr && !is_listed(reading->output, "- /dev/null /dev/stdout"))
        invocation->output = keep_path(describer, directory, reading->output);
}

static void describe(Describer *describer, const Group *group, Invocation *invocation,
                     Intent *intent)
{
    const Reading *reading = &describer->reading;
    Kind launched_kind = KIND_COUNT;
    invocation->exec = group->exec;
    if (group->launched_exec != NONE) {
        read_command(describer, group->tool, group->launched_exec);
        launched_kind = reading->kind;
    }
    Program program = read_command(describer, group->tool, group->exec);
    const char *directory = invocation_directory(describer->profile->invocations, invocation);
    const char *name = describer->words.argv[program.word] ?: "";
    invocation->tool = keep_tool(describer, path_name(name));
    invocation->kind = reading->kind;
    /* A cache that answered may have run the compiler only to preprocess. */
    if (launched_kind == reading->kind)
        invocation->exec = group->launched_exec;
    if (!group->is_leftover)
        keep_files(describer, invocation, directory);

    if (reading->directory != nullptr)
        directory = keep_path(describer, directory, reading->directory);
    bool is_unknown = group->tool == &UNKNOWN_PROGRAM && strchr(name, '/') != nullptr;
    *intent = (Intent){
        .directory = directory,
        .subject = keep_path(describer, directory, reading->subject),
        .component = keep(describer, reading->component),
        .goal = keep(describer, reading->goal),
        .program = is_unknown ? keep_path(describer, directory, name) : nullptr,
        .role = reading->is_chore ? ROLE_UTILITY : group->tool->role,
        .phase = reading->phase,
        .encloses = reading->encloses,
        .is_project = reading->is_project,
        .has_script = program.script > 0 && invocation->input_count > 0,
    };
}

/* The list has moved as it grew, so only now can the invocations point into it. */
static void hand_out_inputs(Folded *folded, GPtrArray *inputs, size_t first, size_t end)
{
    Invocation *invocations = folded->profile->invocations->items;
    for (size_t i = first, at = 0; i < end; at += invocations[i++].input_count)
        invocations[i].inputs = (const char **)inputs->pdata + at;
    pthread_mutex_lock(&folded->lock);
    g_ptr_array_add(folded->profile->invocations->input_lists, inputs);
    pthread_mutex_unlock(&folded->lock);
}

static void describe_range(void *data, size_t first, size_t end)
{
    Folded *folded = data;
    g_autoptr(GPtrArray) typed_inputs = g_ptr_array_new();
    g_autoptr(GString) output = g_string_new(nullptr);
    g_autoptr(GString) name = g_string_new(nullptr);
    g_autoptr(GString) path = g_string_new(nullptr);
    g_autoptr(GHashTable) tools = g_hash_table_new(g_str_hash, g_str_equal);
    Describer describer = {
        .profile = folded->profile,
        .lock = &folded->lock,
        .reading = {.inputs = typed_inputs, .output_buffer = output, .name_buffer = name},
        .path = path,
        .inputs = g_ptr_array_sized_new(1),
        .tools = tools,
    };
    for (size_t i = first; i < end; i++)
        describe(&describer, &g_array_index(folded->groups, Group, i),
                 &folded->profile->invocations->items[i], &folded->intents[i]);
    words_clear(&describer.words);
    hand_out_inputs(folded, describer.inputs, first, end);
}

static void charge_process(Profile *profile, const Process *process)
{
    const Recording *recording = profile->recording;
    if (process->exec_count == 0) {
        usage_fold(
            &profile->invocations->items[profile->invocations->of_process[process->id]].usage,
            &process->usage);
        return;
    }
    for (uint32_t i = process->first_exec; i < process->first_exec + process->exec_count; i++) {
        Usage usage = exec_usage(recording, (int32_t)i);
        usage_fold(&profile->invocations->items[profile->invocations->of_exec[i]].usage, &usage);
    }
    if (process->parent != NONE) {
        Usage *forker =
            &profile->invocations
                 ->items[invocation_at(profile->invocations, process->parent, process->start_ns)]
                 .usage;
        forker->peak_rss_bytes =
            MAX(forker->peak_rss_bytes, recording->execs[process->first_exec].prior_peak_rss_bytes);
    }
}

/* Sets all that does not come from a command line. */
static void measure_all(void *data)
{
    const Folded *folded = data;
    Profile *profile = folded->profile;
    const Recording *recording = profile->recording;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Group *group = &g_array_index(folded->groups, Group, i);
        const Process *process = &recording->processes[group->process];
        Invocation *invocation = &profile->invocations->items[i];
        invocation->process = group->process;
        invocation->parent = group->parent;
        invocation->start_ns = group->start_ns;
        invocation->end_ns = group->end_ns;
        invocation->wait_status = process->wait_status;
        invocation->replaced_ns = group->replaced_ns;
        invocation->usage = USAGE_UNKNOWN;
    }
    for (size_t i = 0; i < recording->process_count; i++)
        charge_process(profile, &recording->processes[i]);
}

Intent *invocations_build(Profile *profile)
{
    profile->invocations->of_process = g_new(int32_t, profile->recording->process_count);
    profile->invocations->of_exec = g_new(int32_t, profile->recording->exec_count);
    g_autoptr(GArray) groups = fold_processes(profile->recording, profile->invocations->of_process,
                                              profile->invocations->of_exec);
    profile->invocations->count = groups->len;
    profile->invocations->items = g_new0(Invocation, groups->len);
    Folded folded = {profile, groups, g_new(Intent, groups->len), PTHREAD_MUTEX_INITIALIZER};
    SideTask *measuring = side_task_start(measure_all, &folded);
    run_in_halves(describe_range, &folded, groups->len);
    side_task_finish(measuring);
    invocations_find_drivers(profile, folded.intents);
    return folded.intents;
}
