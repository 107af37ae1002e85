#include "collectors/ptrace/tracees.h"

Tracees tracees_new(void)
{
    return (Tracees){g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                     g_hash_table_new(nullptr, nullptr)};
}

void tracees_clear(Tracees *tracees)
{
    g_hash_table_unref(tracees->threads);
    g_hash_table_unref(tracees->processes);
}

Tracee *tracees_find(const Tracees *tracees, pid_t tid)
{
    return g_hash_table_lookup(tracees->processes, GINT_TO_POINTER(tid))
               ?: g_hash_table_lookup(tracees->threads, GINT_TO_POINTER(tid));
}

Tracee *tracees_add_process(Tracees *tracees, const Tracee *model)
{
    Tracee *tracee = g_memdup2(model, sizeof *model);
    g_hash_table_insert(tracees->processes, GINT_TO_POINTER(tracee->pid), tracee);
    return tracee;
}

void tracees_add_thread(Tracees *tracees, Tracee *tracee, pid_t tid)
{
    tracee->other_threads += g_hash_table_insert(tracees->threads, GINT_TO_POINTER(tid), tracee);
}

static gboolean is_of(void *, void *tracee, void *wanted)
{
    return tracee == wanted;
}

void tracees_keep_only_leader(Tracees *tracees, Tracee *tracee)
{
    if (tracee->other_threads > 0)
        g_hash_table_foreach_remove(tracees->threads, is_of, tracee);
    tracee->other_threads = 0;
    tracee->leader_detached = false;
}

void tracees_remove_process(Tracees *tracees, Tracee *tracee)
{
    tracees_keep_only_leader(tracees, tracee);
    g_hash_table_remove(tracees->processes, GINT_TO_POINTER(tracee->pid));
}

void tracees_remove_thread(Tracees *tracees, Tracee *tracee, pid_t tid)
{
    tracee->leader_detached |= tid == tracee->pid;
    tracee->other_threads -= g_hash_table_remove(tracees->threads, GINT_TO_POINTER(tid));
    if (tracee->leader_detached && tracee->other_threads == 0)
        tracees_remove_process(tracees, tracee);
}

static void append_thread(void *tid, void *value, void *tids)
{
    const Tracee *tracee = value;
    if (GPOINTER_TO_INT(tid) != tracee->pid || !tracee->leader_detached)
        g_array_append_vals(tids, &(pid_t){GPOINTER_TO_INT(tid)}, 1);
}

GArray *tracees_list_threads(const Tracees *tracees)
{
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_hash_table_foreach(tracees->processes, append_thread, tids);
    g_hash_table_foreach(tracees->threads, append_thread, tids);
    return tids;
}
