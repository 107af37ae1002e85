#include "report/analysis/invocations/invocation.h"

#include "recording/model/execs.h"

int32_t invocation_at(const Invocations *invocations, int64_t process, int64_t time_ns)
{
    const Process *row = &invocations->recording->processes[process];
    if (row->exec_count == 0)
        return invocations->of_process[process];
    int32_t exec = exec_in_force(invocations->recording, row, time_ns);
    if (exec != NONE)
        return invocations->of_exec[exec];
    /* A fork runs its parent's program until it execs. */
    int32_t first = invocations->of_exec[row->first_exec];
    const Invocation *invocation = &invocations->items[first];
    return invocation->process == process && invocation->parent != NONE ? invocation->parent
                                                                        : first;
}

size_t step_invocations(const Invocations *invocations, const Step *step, size_t *count)
{
    const Invocation *items = invocations->items;
    size_t first = (size_t)invocations->of_process[step->first_process], end = first;
    while (first > 0 && step_has_process(step, items[first - 1].process))
        first--;
    while (end < invocations->count && step_has_process(step, items[end].process))
        end++;
    *count = end - first;
    return first;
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
