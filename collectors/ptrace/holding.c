#include "collectors/ptrace/holding.h"

#include <sys/wait.h>

Holding holding_new(const Holder *holder)
{
    return (Holding){.holder = holder,
                     .parked = g_array_new(false, false, sizeof(pid_t)),
                     .interrupted = g_hash_table_new(nullptr, nullptr),
                     .orders = g_array_new(false, false, sizeof(HoldOrder))};
}

void holding_clear(Holding *holding)
{
    g_array_unref(holding->parked);
    g_hash_table_unref(holding->interrupted);
    g_array_unref(holding->orders);
}

/* Letting go of a process comes before holding it. */
static bool is_held(const Tracee *tracee)
{
    return tracee != nullptr && tracee->is_held && tracee->state == TRACEE_TRACED;
}

static void interrupt(Holding *holding, pid_t tid)
{
    g_hash_table_add(holding->interrupted, GINT_TO_POINTER(tid));
    task_interrupt(tid);
}

/* Any stop answers an interrupt, but a call that this cut short is mended only at one of its own.
 * So a task is brought to that even if its hold is over by then. */
bool holding_keeps(Holding *holding, const Tracees *tracees, pid_t tid, bool may_last)
{
    const Tracee *tracee = holding->holder != nullptr ? tracees_find(tracees, tid) : nullptr;
    if (tracee == nullptr || tracee->state != TRACEE_TRACED ||
        !(tracee->is_held || g_hash_table_contains(holding->interrupted, GINT_TO_POINTER(tid))))
        return false;
    if (!may_last) {
        interrupt(holding, tid);
    } else if (tracee->is_held) {
        g_array_append_val(holding->parked, tid);
    } else {
        g_hash_table_remove(holding->interrupted, GINT_TO_POINTER(tid));
        task_finish_transfer(tracees->kernel, tid);
    }
    return may_last && tracee->is_held;
}

void holding_note_event(Holding *holding, const TraceEvent *event)
{
    if (!WIFSTOPPED(event->status))
        g_hash_table_remove(holding->interrupted, GINT_TO_POINTER(event->tid));
    for (guint i = holding->parked->len; i-- > 0;) {
        if (g_array_index(holding->parked, pid_t, i) == event->tid)
            g_array_remove_index_fast(holding->parked, i);
    }
}

static void carry_out(Holding *holding, Tracees *tracees, HoldOrder order)
{
    Tracee *tracee = tracees_find(tracees, order.pid);
    if (tracee == nullptr || tracee->is_held == order.stops)
        return;
    tracee->is_held = order.stops;
    if (!is_held(tracee))
        return;
    g_autoptr(GArray) tids = tracees_list_threads(tracees);
    for (guint i = 0; i < tids->len; i++) {
        if (tracees_find(tracees, g_array_index(tids, pid_t, i)) == tracee)
            interrupt(holding, g_array_index(tids, pid_t, i));
    }
}

GArray *holding_update(Holding *holding, Tracees *tracees)
{
    const Holder *holder = holding->holder;
    if (holder == nullptr)
        return nullptr;
    int64_t now_ns = trace_now_ns();
    bool is_due = now_ns >= holding->due_ns;
    g_array_set_size(holding->orders, 0);
    if (!tracees->command_ended)
        holding->due_ns =
            holder->decide(holder->state, now_ns, holding->command_is_stopped, holding->orders);
    if (holding->orders->len == 0 && !is_due && !tracees->command_ended)
        return nullptr;
    for (guint i = 0; i < holding->orders->len; i++)
        carry_out(holding, tracees, g_array_index(holding->orders, HoldOrder, i));

    GArray *freed = g_array_new(false, false, sizeof(pid_t));
    for (guint i = holding->parked->len; i-- > 0;) {
        pid_t tid = g_array_index(holding->parked, pid_t, i);
        if (is_held(tracees_find(tracees, tid)))
            continue;
        g_array_append_val(freed, tid);
        g_array_remove_index_fast(holding->parked, i);
    }
    return freed;
}
