#include "report/analysis/invocations/invocation.h"

#include "base/paths.h"
#include "recording/model/execs.h"

int32_t invocation_at(const Invocations *invocations, int64_t process, int64_t time_ns)
{
    const Process *row = &invocations->recording->processes[process];
    int32_t exec = exec_in_force(invocations->recording, row, time_ns);
    /* A fork runs its parent's program until it execs. */
    if (exec == NONE && row->exec_count > 0)
        exec = process > 0 ? invocations->forking_exec[process] : 0;
    return exec != NONE ? invocations->of_exec[exec] : invocations->of_process[process];
}

Command invocation_command(const Invocations *invocations, const Invocation *invocation)
{
    const Recording *recording = invocations->recording;
    return invocation->exec != NONE ? recording->execs[invocation->exec].command
                                    : recording->run.command;
}

const char *invocation_directory(const Invocations *invocations, const Invocation *invocation)
{
    const Recording *recording = invocations->recording;
    return invocation->exec != NONE ? recording->execs[invocation->exec].directory
                                    : recording->run.directory;
}

const char *invocation_file(const Invocation *invocation)
{
    const char *input = invocation->input_count > 0 ? invocation->inputs[0] : nullptr;
    bool by_output = invocation->kind == KIND_LINK || invocation->kind == KIND_ARCHIVE;
    return by_output ? invocation->output ?: input : input ?: invocation->output;
}

const char *invocation_main_file(const Invocation *invocation)
{
    return invocation->main_source ?: invocation_file(invocation);
}

const char *invocation_subject(const Invocation *invocation)
{
    const char *file = invocation_file(invocation);
    return invocation->subject ?: file != nullptr ? path_name(file) : nullptr;
}

int32_t *invocations_only_commands(const Invocations *invocations)
{
    int32_t *commands = g_new(int32_t, invocations->count);
    g_autofree bool *has_child = g_new0(bool, invocations->count);
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        int32_t parent = invocations->items[i].parent;
        commands[i] = i;
        if (parent == NONE || invocations->items[parent].role != ROLE_SHELL)
            continue;
        commands[parent] = has_child[parent] ? parent : i;
        has_child[parent] = true;
    }
    return commands;
}
