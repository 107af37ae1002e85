#include "collectors/ptrace/tracees.h"

/* Each thread's entry holds a reference to its process. */
Tracees tracees_new(void)
{
    return (Tracees){.kernel = trace_kernel_new(),
                     .by_tid = g_hash_table_new_full(nullptr, nullptr, nullptr, g_rc_box_release),
                     .left_asleep = g_hash_table_new(nullptr, nullptr)};
}

void tracees_clear(Tracees *tracees)
{
    trace_kernel_free(tracees->kernel);
    g_hash_table_unref(tracees->by_tid);
    g_hash_table_unref(tracees->left_asleep);
}

Tracee *tracees_find(const Tracees *tracees, pid_t tid)
{
    return g_hash_table_lookup(tracees->by_tid, GINT_TO_POINTER(tid));
}

static void append_if_traced(void *tid, void *value, void *tids)
{
    const Tracee *tracee = value;
    if (GPOINTER_TO_INT(tid) != tracee->process.pid || !tracee->leader_detached)
        g_array_append_vals(tids, &(pid_t){GPOINTER_TO_INT(tid)}, 1);
}

GArray *tracees_list_threads(const Tracees *tracees)
{
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_hash_table_foreach(tracees->by_tid, append_if_traced, tids);
    return tids;
}

Tracee *tracees_add_process(Tracees *tracees, const Tracee *model)
{
    Tracee *tracee = g_rc_box_new(Tracee);
    *tracee = *model;
    g_hash_table_insert(tracees->by_tid, GINT_TO_POINTER(tracee->process.pid), tracee);
    return tracee;
}

void tracees_add_thread(Tracees *tracees, Tracee *tracee, pid_t tid)
{
    tracee->other_threads +=
        g_hash_table_insert(tracees->by_tid, GINT_TO_POINTER(tid), g_rc_box_acquire(tracee));
}

void tracees_remove_thread(Tracees *tracees, Tracee *tracee, pid_t tid)
{
    if (tid == tracee->process.pid)
        tracee->leader_detached = true;
    else
        tracee->other_threads -= g_hash_table_remove(tracees->by_tid, GINT_TO_POINTER(tid));
    if (tracee->leader_detached && tracee->other_threads == 0)
        tracees_remove_process(tracees, tracee);
}

void tracees_remove_process(Tracees *tracees, Tracee *tracee)
{
    tracees_keep_only_leader(tracees, tracee);
    g_hash_table_remove(tracees->by_tid, GINT_TO_POINTER(tracee->process.pid));
}

static gboolean is_other_thread_of(void *tid, void *tracee, void *wanted)
{
    return tracee == wanted && GPOINTER_TO_INT(tid) != ((Tracee *)wanted)->process.pid;
}

void tracees_keep_only_leader(Tracees *tracees, Tracee *tracee)
{
    if (tracee->other_threads > 0)
        g_hash_table_foreach_remove(tracees->by_tid, is_other_thread_of, tracee);
    tracee->other_threads = 0;
    tracee->leader_detached = false;
}

void tracees_release(Tracees *tracees, Tracee *tracee)
{
    if (tracee->state != TRACEE_TRACED)
        return;
    tracee->state = TRACEE_RELEASING;
    g_autoptr(GArray) tids = tracees_list_threads(tracees);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (tracees_find(tracees, tid) != tracee)
            continue;
        if (tracees->command_ended && task_would_be_cut_short(tracees->kernel, tid))
            g_hash_table_add(tracees->left_asleep, GINT_TO_POINTER(tid));
        else
            task_interrupt(tid);
    }
}

void tracees_release_beneath(Tracees *tracees, int64_t outer_tracer)
{
    g_autoptr(GList) all = g_hash_table_get_values(tracees->by_tid);
    for (const GList *each = all; each != nullptr; each = each->next) {
        Tracee *tracee = each->data;
        if (outer_tracer == NONE || tracee->program.outer_tracer == outer_tracer)
            tracees_release(tracees, tracee);
    }
}
