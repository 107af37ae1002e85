#include "report/analysis/invocations/invocation.h"

#include "base/order.h"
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

static int64_t held_until_ns(const Holds *holds, int64_t time_ns)
{
    size_t count = COUNT_BELOW(holds->spans, holds->count, start_ns, time_ns);
    if (count == 0)
        return 0;
    const HeldSpan *last = &holds->spans[count - 1];
    return last->earlier_ns + MIN(time_ns, last->end_ns) - last->start_ns;
}

int64_t invocation_held_between_ns(const Invocation *invocation, int64_t from_ns, int64_t until_ns)
{
    const Holds *holds = invocation->holds;
    return holds != nullptr ? held_until_ns(holds, until_ns) - held_until_ns(holds, from_ns) : 0;
}

ActiveSpan invocation_span(const Invocations *invocations, int32_t index, uint32_t number)
{
    const Invocation *invocation = &invocations->items[index];
    ActiveSpan span = {index, invocation->start_ns, invocation->end_ns};
    const Holds *holds = invocation->holds;
    if (holds == nullptr)
        return span;
    uint32_t next = number + (holds->delay_ns > 0);
    if (number > 0)
        span.start_ns = holds->spans[next - 1].end_ns;
    if (next < holds->count)
        span.end_ns = holds->spans[next].start_ns;
    return span;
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
