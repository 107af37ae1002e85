#include "collectors/ptrace/holding.h"

Holding holding_new(const Holder *holder)
{
    return (Holding){.holder = holder,
                     .parked = g_array_new(false, false, sizeof(pid_t)),
                     .orders = g_array_new(false, false, sizeof(HoldOrder))};
}

void holding_clear(Holding *holding)
{
    g_array_unref(holding->parked);
    g_array_unref(holding->orders);
}

/* Letting go of a process comes before holding it. */
static bool is_held(const Tracee *tracee)
{
    return tracee != nullptr && tracee->is_held && tracee->state == TRACEE_TRACED;
}

bool holding_keeps(Holding *holding, const Tracee *tracee, pid_t tid, bool may_last)
{
    if (!is_held(tracee))
        return false;
    if (may_last)
        g_array_append_val(holding->parked, tid);
    else
        task_interrupt(tid);
    return may_last;
}

void holding_forget(Holding *holding, pid_t tid)
{
    for (guint i = holding->parked->len; i-- > 0;) {
        if (g_array_index(holding->parked, pid_t, i) == tid)
            g_array_remove_index_fast(holding->parked, i);
    }
}

static void carry_out(Tracees *tracees, HoldOrder order)
{
    Tracee *tracee = tracees_find(tracees, order.pid);
    if (tracee == nullptr || tracee->is_held == order.stops)
        return;
    tracee->is_held = order.stops;
    if (!is_held(tracee))
        return;
    tracee->was_paused = true;
    g_autoptr(GArray) tids = tracees_list_threads(tracees);
    for (guint i = 0; i < tids->len; i++) {
        if (tracees_find(tracees, g_array_index(tids, pid_t, i)) == tracee)
            task_interrupt(g_array_index(tids, pid_t, i));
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
        carry_out(tracees, g_array_index(holding->orders, HoldOrder, i));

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
