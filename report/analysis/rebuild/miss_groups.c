#include "report/analysis/rebuild/miss_groups.h"

#include "base/order.h"

/* A crate misses whenever one that it imports has changed. `made` has the cause of each compile so
 * far that was no hit, by the address of its output's path. */
static MissCause trace_imports(MissCause cause, GHashTable *made)
{
    const Invocation *own = cause.invocation;
    for (uint32_t i = 1; cause.reason <= MISS_UNCHANGED && i < own->input_count; i++) {
        const MissCause *import = g_hash_table_lookup(made, own->inputs[i]);
        if (import != nullptr && import->reason != MISS_UNCHANGED)
            cause = *import;
    }
    cause.invocation = own;
    return cause;
}

static void add_to_group(GArray *groups, GHashTable *positions, MissCause cause)
{
    void *key = GSIZE_TO_POINTER(hash_text(HASH_START + cause.reason, cause.path ?: "") +
                                 GPOINTER_TO_SIZE(cause.diff));
    if (!g_hash_table_contains(positions, key)) {
        g_hash_table_insert(positions, key, GUINT_TO_POINTER(groups->len));
        g_array_append_vals(groups, &(MissGroup){.cause = cause}, 1);
    }
    MissGroup *group =
        &g_array_index(groups, MissGroup, GPOINTER_TO_UINT(g_hash_table_lookup(positions, key)));
    group->count++;
    group->cpu_ns += MAX(cause.invocation->usage.cpu_ns, 0);
}

static int costliest_first(const void *a, const void *b)
{
    return COMPARE(((const MissGroup *)b)->cpu_ns, ((const MissGroup *)a)->cpu_ns);
}

GArray *miss_groups_find(const Tasks *tasks, const Misses *misses)
{
    const Invocations *invocations = tasks->invocations;
    GArray *groups = g_array_new(false, false, sizeof(MissGroup));
    g_autoptr(GHashTable) positions = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) made = g_hash_table_new(nullptr, nullptr);
    g_autofree MissCause *causes = g_new0(MissCause, invocations->count);
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        if (each->cache_result == CACHE_MISS) {
            causes[i] = trace_imports(misses_cause_of(misses, i), made);
            add_to_group(groups, positions, causes[i]);
        }
        if (each->kind == KIND_COMPILE && each->cache_result != CACHE_HIT) {
            g_hash_table_insert(made, (char *)each->output, &causes[i]);
            g_hash_table_insert(made, (char *)each->side_output, &causes[i]);
        }
    }
    g_array_sort(groups, costliest_first);
    return groups;
}
