#include "collectors/ptrace/release.h"

void release(Tracer *tracer, Tracee *tracee)
{
    if (tracee->state != TRACEE_FOLLOWED)
        return;
    tracee->state = TRACEE_RELEASING;
    g_autoptr(GArray) tids = tracees_list_threads(&tracer->tracees);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (find(tracer, tid) != tracee)
            continue;
        if (tracer->leaving && tracer->kernel->would_be_cut_short(tracer->kernel, tid))
            g_hash_table_add(tracer->spared, GINT_TO_POINTER(tid));
        else
            tracer->kernel->interrupt(tracer->kernel, tid);
    }
}

void release_beneath(Tracer *tracer, int64_t outer_tracer)
{
    g_autoptr(GList) all = g_hash_table_get_values(tracer->tracees.processes);
    for (const GList *each = all; each != nullptr; each = each->next) {
        Tracee *tracee = each->data;
        if (outer_tracer == NONE || tracee->program.outer_tracer == outer_tracer)
            release(tracer, tracee);
    }
}

void hand_over(Tracer *tracer, Tracee *tracee, const RawExec *exec)
{
    if (tracee->handed_over)
        return;
    tracee->handed_over = true;
    if (!tracer->leaving) {
        tracer->kernel->sample(tracer->kernel, tracee->pid, tracee->id, exec);
        return;
    }
    /* Once let go, a survivor may be gone before anybody asks what it used. */
    Usage usage = process_read_usage(tracee->pid);
    recorder_exit(tracer->recorder, tracee->id, recorder_now_ns(tracer->recorder), UNKNOWN, &usage);
}

bool only_spared_remain(const Tracer *tracer)
{
    guint spared = g_hash_table_size(tracer->spared);
    g_autoptr(GArray) tids = spared > 0 ? tracees_list_threads(&tracer->tracees) : nullptr;
    return spared > 0 && tids->len == spared && g_hash_table_size(tracer->newborns) == 0;
}
