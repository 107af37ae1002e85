#include "collectors/proc/listing.h"

#include "base/clock.h"
#include "base/order.h"

static int oldest_first(const void *a, const void *b)
{
    const ProcStat *x = a, *y = b;
    return COMPARE(x->start_ns, y->start_ns) ?: COMPARE(x->pid, y->pid);
}

GArray *proc_list_new(GHashTable **listed)
{
    g_autoptr(GHashTable) before = *listed;
    g_autoptr(GArray) pids = proc_list("/proc");
    GArray *stats = g_array_new(false, false, sizeof(ProcStat));
    *listed = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < pids->len; i++) {
        int64_t pid = g_array_index(pids, int64_t, i);
        g_hash_table_add(*listed, GINT_TO_POINTER(pid));
        if (before == nullptr || g_hash_table_contains(before, GINT_TO_POINTER(pid)))
            continue;
        ProcStat stat = proc_read_stat(proc_numbered("/proc", pid).path);
        if (stat.state != 0)
            g_array_append_val(stats, stat);
    }
    g_array_sort(stats, oldest_first);
    return stats;
}

int64_t proc_started_ns(const ProcStat *stat)
{
    /* The kernel rounds it down to a tick. */
    return clock_now_ns() - MAX(proc_age_ns(stat) - proc_tick_ns() / 2, 0);
}
