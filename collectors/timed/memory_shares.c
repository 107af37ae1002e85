#include "collectors/timed/memory_shares.h"

#include <stdlib.h>

/* A fork that inherited less than this, like a subshell, is not worth measuring. */
constexpr int64_t FAMILY_BYTES = INT64_C(4) << 20;

static int compare_id(const void *id, const void *process)
{
    int64_t a = *(const int64_t *)id, b = ((const Watched *)process)->live.id;
    return (a > b) - (a < b);
}

/* Between vfork and exec, child and parent are two views of the same memory. */
static bool is_vforked(const Watched *child, const Watched *parent)
{
    return parent != nullptr && child->forked && child->virtual_bytes == parent->virtual_bytes &&
           child->mapped_bytes == parent->mapped_bytes &&
           child->anonymous_bytes == parent->anonymous_bytes;
}

/* Until it is measured, a fork is taken to have copied none of what it inherited. */
static bool find_families(Watched *processes, size_t count)
{
    bool any = false;
    for (Watched *process = processes; process < processes + count; process++) {
        process->in_family = false;
        if (!process->forked || process->gone)
            continue;
        Watched *parent =
            bsearch(&process->live.parent, processes, count, sizeof *processes, compare_id);
        if (parent != nullptr && parent->gone)
            parent = nullptr;
        if (is_vforked(process, parent)) {
            process->borrowed_bytes = process->anonymous_bytes;
            continue;
        }
        int64_t inherited = MIN(process->anonymous_bytes, (parent ?: process)->anonymous_bytes);
        if (process->borrowed_bytes == UNKNOWN)
            process->borrowed_bytes = inherited;
        if (MAX(inherited, process->borrowed_bytes) >= FAMILY_BYTES)
            any = process->in_family = (parent ?: process)->in_family = true;
    }
    return any;
}

/* All at once: a stale share beside fresh ones would count pages twice. */
static void measure_families(Watched *processes, size_t count)
{
    for (Watched *process = processes; process < processes + count; process++) {
        int64_t bytes = process->in_family ? watched_proportional_bytes(process) : UNKNOWN;
        if (bytes != UNKNOWN)
            process->borrowed_bytes = MAX(process->anonymous_bytes - bytes, 0);
    }
}

typedef struct {
    int64_t largest_bytes;
    int64_t total_bytes;
} Mappings;

static Mappings *mappings_of(GHashTable *by_name, const Watched *process, Mappings *room)
{
    Mappings *mappings = g_hash_table_lookup(by_name, GUINT_TO_POINTER(process->name));
    if (mappings == nullptr) {
        mappings = &room[g_hash_table_size(by_name)];
        g_hash_table_insert(by_name, GUINT_TO_POINTER(process->name), mappings);
    }
    return mappings;
}

int64_t memory_shares_update(Watched *processes, size_t count, Allowance *measuring, int64_t now_ns)
{
    if (find_families(processes, count) && now_ns >= measuring->ready_ns) {
        int64_t before_ns = allowance_clock_ns();
        measure_families(processes, count);
        allowance_spend(measuring, now_ns, allowance_clock_ns() - before_ns);
    }

    g_autoptr(GHashTable) by_name = g_hash_table_new(nullptr, nullptr);
    g_autofree Mappings *room = g_new0(Mappings, count);
    for (const Watched *process = processes; process < processes + count; process++) {
        Mappings *mappings = mappings_of(by_name, process, room);
        mappings->largest_bytes = MAX(mappings->largest_bytes, process->mapped_bytes);
        mappings->total_bytes += process->mapped_bytes;
    }

    int64_t total_bytes = 0;
    for (Watched *process = processes; process < processes + count; process++) {
        if (!process->forked && !process->in_family)
            process->borrowed_bytes = 0;
        const Mappings *mappings = mappings_of(by_name, process, room);
        process->mapped_share =
            (double)mappings->largest_bytes / (double)MAX(mappings->total_bytes, 1);
        process->share_bytes = MAX(process->anonymous_bytes - MAX(process->borrowed_bytes, 0), 0) +
                               (int64_t)((double)process->mapped_bytes * process->mapped_share);
        total_bytes += process->share_bytes;
    }
    return total_bytes;
}
