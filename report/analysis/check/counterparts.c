#include "report/analysis/check/counterparts.h"

#include <math.h>

#include "report/analysis/check/budget.h"

static bool builds_file(const WorkItem *item)
{
    return item->keys[MATCH_TOOL] == 0;
}

int64_t counterpart_value(const WorkItem *item, const WorkItem *repeat, MetricId metric)
{
    double value = item->values[metric], again = fmax(item_value(repeat, metric), 0);
    if (isnan(value))
        return UNKNOWN;
    if (METRICS[metric].fold == FOLD_MAX)
        value = fmax(value, again);
    else
        value = builds_file(item) ? value + again : value / item->values[ITEM_INVOCATIONS];
    return llround(fmin(value, LARGEST_FIGURE));
}

/* Names the file that an item builds, or else its program. */
static void *family_of(const WorkItem *item)
{
    return (void *)&item->keys[builds_file(item) ? MATCH_FOLDER : MATCH_TOOL];
}

/* By family, the costliest item that the pairs leave over: of a file, a build that only B has; of
 * another program, a run that B has fewer of. */
static GHashTable *find_leftovers(const GArray *pairs, MetricId metric)
{
    GHashTable *leftovers = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        const WorkItem *item = pair->a ?: pair->b;
        bool fewer = item_value(pair->b, ITEM_INVOCATIONS) < item_value(pair->a, ITEM_INVOCATIONS);
        if (builds_file(item) ? pair->a != nullptr : !fewer)
            continue;
        const WorkItem *other = g_hash_table_lookup(leftovers, family_of(item));
        if (other == nullptr ||
            counterpart_value(item, nullptr, metric) > counterpart_value(other, nullptr, metric))
            g_hash_table_insert(leftovers, family_of(item), (void *)item);
    }
    return leftovers;
}

GArray *counterparts_find(const GArray *pairs, MetricId metric)
{
    g_autoptr(GHashTable) leftovers = find_leftovers(pairs, metric);
    GArray *found = g_array_sized_new(false, false, sizeof(Counterpart), pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        Counterpart next = {g_array_index(pairs, Pair, i), nullptr};
        if (next.pair.b == nullptr)
            continue;
        const WorkItem *leftover = g_hash_table_lookup(leftovers, family_of(next.pair.b));
        if (!builds_file(next.pair.b)) {
            next.pair.a = next.pair.a ?: leftover;
        } else if (next.pair.a != nullptr) {
            next.repeat = leftover;
            next.pair.change = leftover != nullptr ? CHANGE_KNOWN : next.pair.change;
            g_hash_table_remove(leftovers, family_of(next.pair.b));
        } else if (leftover == nullptr) {
            continue; /* Unpaired items come last, so this one has been counted as a repeat. */
        }
        g_array_append_val(found, next);
    }
    return found;
}
