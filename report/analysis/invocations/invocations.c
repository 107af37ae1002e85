#include "report/analysis/invocations/invocations.h"

#include <string.h>

#include "recording/side_task.h"
#include "recording/words.h"
#include "report/analysis/invocations/folding.h"
#include "report/analysis/paths.h"
#include "report/analysis/word_lists.h"

typedef struct {
    Profile *profile;
    Words words;
    Reading reading;
    GString *path;
    GPtrArray *all_inputs;
} Describer;

static const char *keep(Describer *describer, const char *text)
{
    return text != NULL ? g_string_chunk_insert_const(describer->profile->storage, text) : NULL;
}

static const char *keep_path(Describer *describer, const char *directory, const char *path)
{
    return path != NULL ? keep(describer, path_resolve(describer->path, directory, path)) : NULL;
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
    if (tool->read != NULL)
        words_read(&describer->words, recording, command);
    char **argv = describer->words.argv;
    if (tool == &UNKNOWN_COMPILER && program.script > 0)
        program = (Program){.word = program.script};
    if (program.script > 0)
        g_ptr_array_add(reading->inputs, argv[program.script]);
    bool is_inline_code = tool->role == ROLE_INTERPRETER && program.script == 0;
    if (tool->read != NULL && argv[0] != NULL && !is_inline_code)
        tool->read(reading, argv + (program.script ?: program.word));
    return program;
}

static void keep_files(Describer *describer, Invocation *invocation, const char *directory)
{
    const Reading *reading = &describer->reading;
    invocation->input_count = reading->inputs->len;
    for (size_t i = 0; i < reading->inputs->len; i++) {
        const char *input = keep_path(describer, directory, reading->inputs->pdata[i]);
        g_ptr_array_add(describer->all_inputs, (char *)input);
    }
    if (reading->output != NULL && !is_listed(reading->output, "- /dev/null /dev/stdout"))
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
    const char *directory = invocation_directory(describer->profile, invocation);
    const char *name = describer->words.argv[program.word] ?: "";
    invocation->tool = keep(describer, *path_name(name) != '\0' ? path_name(name) : "unknown");
    invocation->kind = reading->kind;
    /* A cache that answered may have run the compiler only to preprocess. */
    if (launched_kind == reading->kind)
        invocation->exec = group->launched_exec;
    if (!group->is_leftover)
        keep_files(describer, invocation, directory);

    if (reading->directory != NULL)
        directory = keep_path(describer, directory, reading->directory);
    bool is_unknown = group->tool == &UNKNOWN_PROGRAM && strchr(name, '/') != NULL;
    *intent = (Intent){
        .directory = directory,
        .subject = keep_path(describer, directory, reading->subject),
        .component = keep(describer, reading->component),
        .goal = keep(describer, reading->goal),
        .program = is_unknown ? keep_path(describer, directory, name) : NULL,
        .role = reading->is_chore ? ROLE_UTILITY : group->tool->role,
        .phase = reading->phase,
        .encloses = reading->encloses,
        .is_project = reading->is_project,
        .has_script = program.script > 0 && invocation->input_count > 0,
    };
}

static void describe_all(Profile *profile, const GArray *groups, Intent *intents)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    Describer describer = {
        .profile = profile,
        .reading = {.inputs = inputs, .output_buffer = output, .name_buffer = name},
        .path = path,
        .all_inputs = g_ptr_array_sized_new(1),
    };
    for (size_t i = 0; i < groups->len; i++) {
        describe(&describer, &g_array_index(groups, Group, i), &profile->invocations[i],
                 &intents[i]);
    }
    words_clear(&describer.words);

    profile->all_inputs = (const char **)g_ptr_array_free(describer.all_inputs, false);
    for (size_t i = 0, first = 0; i < groups->len; first += profile->invocations[i++].input_count)
        profile->invocations[i].inputs = profile->all_inputs + first;
}

typedef struct {
    Profile *profile;
    const GArray *groups;
} Folded;

/* Sets all that does not come from a command line, and so runs beside describe_all. */
static void measure_all(void *data)
{
    const Folded *folded = data;
    Profile *profile = folded->profile;
    const Recording *recording = profile->recording;
    for (size_t i = 0; i < profile->invocation_count; i++) {
        const Group *group = &g_array_index(folded->groups, Group, i);
        const Process *process = &recording->processes[group->process];
        Invocation *invocation = &profile->invocations[i];
        invocation->process = group->process;
        invocation->parent = group->parent;
        invocation->start_ns = group->start_ns;
        invocation->end_ns = group->end_ns;
        invocation->wait_status = process->wait_status;
        /* A program whose process went on to another used nothing that is not counted there. */
        bool went_on = profile->invocation_of_process[group->process] != (int32_t)i;
        invocation->usage = went_on ? usage_none_of(&process->usage) : USAGE_UNKNOWN;
    }
    for (size_t i = 0; i < recording->process_count; i++) {
        Invocation *invocation = &profile->invocations[profile->invocation_of_process[i]];
        usage_fold(&invocation->usage, &recording->processes[i].usage);
    }
}

Intent *invocations_build(Profile *profile)
{
    profile->invocation_of_process = g_new(int32_t, profile->recording->process_count);
    g_autoptr(GArray) groups = fold_processes(profile->recording, profile->invocation_of_process);
    profile->invocation_count = groups->len;
    profile->invocations = g_new0(Invocation, groups->len);
    Intent *intents = g_new(Intent, groups->len);
    Folded folded = {profile, groups};
    SideTask *measuring = side_task_start(measure_all, &folded);
    describe_all(profile, groups, intents);
    side_task_finish(measuring);
    invocations_find_drivers(profile, intents);
    return intents;
}
