#include "recording/model/execs.h"

#include "base/order.h"

int32_t exec_in_force(const Recording *recording, const Process *process, int64_t time_ns)
{
    if (process->exec_count == 0)
        return NONE;
    size_t begun = COUNT_BELOW(recording->execs + process->first_exec, process->exec_count, time_ns,
                               time_ns + 1);
    return begun > 0 ? (int32_t)(process->first_exec + begun - 1) : NONE;
}

static Exec *next_exec(const Recording *recording, int32_t exec)
{
    const Process *process = &recording->processes[recording->execs[exec].process];
    bool is_last = (uint32_t)exec + 1 == process->first_exec + process->exec_count;
    return is_last ? nullptr : &recording->execs[exec + 1];
}

int64_t exec_end_ns(const Recording *recording, int32_t exec)
{
    const Exec *next = next_exec(recording, exec);
    return next != nullptr ? next->time_ns
                           : recording->processes[recording->execs[exec].process].end_ns;
}

/* The kernel's part of a process's first `cpu_ns`, taken to be spread evenly. */
static int64_t system_ns_within(const Usage *process, int64_t cpu_ns)
{
    if (cpu_ns >= process->cpu_ns)
        return cpu_ns > 0 ? process->system_ns : 0;
    double share = (double)cpu_ns / (double)process->cpu_ns;
    return MIN((int64_t)((double)process->system_ns * share), process->system_ns);
}

Usage exec_usage(const Recording *recording, int32_t exec)
{
    const Exec *own = &recording->execs[exec], *next = next_exec(recording, exec);
    const Process *process = &recording->processes[own->process];
    const Usage *whole = &process->usage;
    int64_t from_ns = (uint32_t)exec > process->first_exec ? MAX(own->prior_cpu_ns, 0) : 0;
    Usage usage = *whole;
    if (next != nullptr) {
        usage = usage_none_of(whole);
        usage.peak_rss_bytes = next->prior_peak_rss_bytes;
        if (next->prior_cpu_ns > 0) {
            usage.cpu_ns = next->prior_cpu_ns;
            if (usage.system_ns != UNKNOWN)
                usage.system_ns = system_ns_within(whole, usage.cpu_ns);
        }
    }
    usage.cpu_ns -= from_ns;
    if (usage.system_ns != UNKNOWN)
        usage.system_ns -= system_ns_within(whole, from_ns);
    return usage;
}

void execs_reconcile_priors(Recording *recording)
{
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        int32_t exec =
            exec_in_force(recording, &recording->processes[sample->process], sample->time_ns);
        Exec *next = exec != NONE ? next_exec(recording, exec) : nullptr;
        /* Where the capture noted nothing at the exec, the peak may be in the process's own. */
        if (next != nullptr && next->prior_cpu_ns != UNKNOWN)
            next->prior_peak_rss_bytes = MAX(next->prior_peak_rss_bytes, sample->bytes);
    }
    for (size_t i = 0; i < recording->exec_count; i++) {
        Exec *exec = &recording->execs[i];
        const Process *process = &recording->processes[exec->process];
        int64_t earlier_ns = i > process->first_exec ? exec[-1].prior_cpu_ns : UNKNOWN;
        exec->prior_cpu_ns = MIN(MAX(exec->prior_cpu_ns, earlier_ns), process->usage.cpu_ns);
    }
}
