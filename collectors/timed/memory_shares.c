#include "collectors/timed/memory_shares.h"

#include <stdlib.h>

#include "base/order.h"
#include "collectors/kernel_text.h"

/* A fork that inherited less than this, like a subshell, is not worth measuring. */
constexpr int64_t FAMILY_BYTES = INT64_C(4) << 20;

/* A share is recorded again when it has moved by a sixteenth, and by enough to matter. */
enum { SHARE_CHANGE_ONE_PART_IN = 16, SMALLEST_SHARE_CHANGE_BYTES = 256 << 10 };

/* Between vfork and exec, child and parent are two views of the same memory. */
static bool is_vforked(const ProcSnapshot *child, const ProcSnapshot *parent)
{
    return child->virtual_bytes == parent->virtual_bytes &&
           child->mapped_bytes == parent->mapped_bytes &&
           child->anonymous_bytes == parent->anonymous_bytes;
}

/* Until it is measured, a fork is taken to have copied none of what it inherited. */
static bool find_families(ProcSnapshot *processes, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        ProcSnapshot *process = &processes[i];
        process->in_family = false;
        if (process->stat.has_execed || process->gone)
            continue;
        ProcSnapshot *parent = &processes[COUNT_BELOW(processes, i, id, process->parent)];
        if (parent->id != process->parent || parent->gone)
            parent = process;
        if (parent != process && is_vforked(process, parent)) {
            process->relatives_bytes = process->anonymous_bytes;
            continue;
        }
        int64_t inherited = MIN(process->anonymous_bytes, parent->anonymous_bytes);
        if (process->relatives_bytes == UNKNOWN)
            process->relatives_bytes = inherited;
        if (MAX(inherited, process->relatives_bytes) >= FAMILY_BYTES)
            any = process->in_family = parent->in_family = true;
    }
    return any;
}

/* All at once: a stale share beside fresh ones would count pages twice. The kernel walks the page
 * tables for this, at about 10 ms a GiB. */
static void measure_families(ProcSnapshot *processes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!processes[i].in_family)
            continue;
        char text[1024];
        kernel_read(process_directory(processes[i].pid).path, "smaps_rollup", text, sizeof text);
        int64_t kib = kernel_field(text, "Pss_Anon");
        if (kib == UNKNOWN) /* before Linux 5.3 */
            kib = kernel_field(text, "Pss");
        if (kib != UNKNOWN)
            processes[i].relatives_bytes = MAX(processes[i].anonymous_bytes - kib * 1024, 0);
    }
    /* The part of one that has ended meanwhile is in those that were measured after that. */
    for (size_t i = 0; i < count; i++) {
        if (processes[i].in_family &&
            proc_read_memory(process_directory(processes[i].pid).path).resident_bytes <= 0)
            processes[i].relatives_bytes = processes[i].anonymous_bytes;
    }
}

static int64_t own_bytes(const ProcSnapshot *process)
{
    return MAX(process->anonymous_bytes - MAX(process->relatives_bytes, 0), 0);
}

/* A measurement gives parts to forks that the capture has yet to report, or that then end. But a
 * family has at least what its first process has, so that one takes back what is missing. */
static void complete_families(ProcSnapshot *processes, size_t count)
{
    g_autofree int64_t *forks_bytes = g_new0(int64_t, count);
    for (size_t i = count; i-- > 0;) {
        ProcSnapshot *process = &processes[i];
        size_t parent = COUNT_BELOW(processes, i, id, process->parent);
        if (process->stat.has_execed)
            process->relatives_bytes = MIN(process->relatives_bytes, forks_bytes[i]);
        else if (processes[parent].id == process->parent)
            forks_bytes[parent] += forks_bytes[i] + own_bytes(process);
    }
}

typedef struct {
    int64_t largest_bytes;
    int64_t total_bytes;
} Mappings;

static Mappings *mappings_of(GHashTable *by_name, char *name)
{
    if (!g_hash_table_contains(by_name, name))
        g_hash_table_insert(by_name, name, g_new0(Mappings, 1));
    return g_hash_table_lookup(by_name, name);
}

int64_t memory_shares_update(ProcSnapshot *processes, size_t count, Allowance *measuring,
                             int64_t now_ns)
{
    if (find_families(processes, count) && now_ns >= measuring->ready_ns) {
        int64_t before_ns = allowance_clock_ns();
        measure_families(processes, count);
        allowance_spend(measuring, now_ns, allowance_clock_ns() - before_ns);
    }
    complete_families(processes, count);

    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    for (size_t i = 0; i < count; i++) {
        ProcSnapshot *process = &processes[i];
        Mappings *mappings = mappings_of(by_name, process->stat.name);
        mappings->largest_bytes = MAX(mappings->largest_bytes, process->mapped_bytes);
        mappings->total_bytes += process->mapped_bytes;
    }

    int64_t total_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        ProcSnapshot *process = &processes[i];
        if (process->stat.has_execed && !process->in_family)
            process->relatives_bytes = 0;
        const Mappings *mappings = mappings_of(by_name, process->stat.name);
        process->mapped_share =
            (double)mappings->largest_bytes / (double)MAX(mappings->total_bytes, 1);
        process->share_bytes =
            own_bytes(process) + (int64_t)((double)process->mapped_bytes * process->mapped_share);
        total_bytes += process->share_bytes;
    }
    return total_bytes;
}

bool memory_share_take_row(ProcSnapshot *process, int64_t now_ns, MemorySample *row)
{
    int64_t change = llabs(process->share_bytes - process->recorded_share_bytes);
    if (change <
        MAX(process->recorded_share_bytes / SHARE_CHANGE_ONE_PART_IN, SMALLEST_SHARE_CHANGE_BYTES))
        return false;
    process->recorded_share_bytes = process->share_bytes;
    *row = (MemorySample){now_ns, process->id, process->share_bytes, process->mapped_bytes,
                          own_bytes(process)};
    return true;
}
