#include "report/analysis/compare/work.h"

#include <math.h>

#include "base/side_task.h"
#include "report/analysis/compare/pairs.h"

typedef struct {
    const Profile *profile;
    const Work *work;
} Describing;

static void describe_invocations(void *data, size_t first, size_t end)
{
    const Describing *task = data;
    const Profile *profile = task->profile;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        const WorkItem *stage = &task->work->stages.items[profile->stages->of_invocation[i]];
        task->work->invocations.items[i] = invocation_item(profile, invocation, stage, &words);
    }
}

static void item_fold(WorkItem *total, const WorkItem *part)
{
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        float *sum = &total->values[metric], value = part->values[metric];
        *sum = METRICS[metric].fold == FOLD_MAX ? fmaxf(*sum, value) : *sum + value;
    }
    total->cost_options = MAX(total->cost_options, part->cost_options);
}

/* Leaves one item for each path key, and names it. */
static void fold_repeats(Work *work, const Profile *profile)
{
    /* It holds the address of each item's first key, which is also that of the item. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    static_assert(offsetof(WorkItem, keys[MATCH_PATH]) == 0);
    g_auto(Words) words = {};
    WorkItem *items = work->invocations.items;
    size_t kept = 0;
    for (size_t i = 0; i < work->invocations.count; i++) {
        WorkItem *same = g_hash_table_lookup(seen, &items[i]);
        if (same != nullptr) {
            item_fold(same, &items[i]);
            continue;
        }
        g_autofree char *title = invocation_title(profile, &profile->invocations->items[i], &words);
        items[kept] = items[i];
        items[kept].name = g_string_chunk_insert(work->names, title);
        g_hash_table_add(seen, &items[kept++]);
    }
    work->invocations = (WorkItems){g_renew(WorkItem, items, kept), kept};
}

static WorkItems items_new(size_t count)
{
    return (WorkItems){g_new(WorkItem, count), count};
}

Work work_of(const Profile *profile)
{
    Work work = {items_new(profile->stages->count), items_new(profile->invocations->count),
                 g_string_chunk_new(1 << 16)};
    for (size_t i = 0; i < work.stages.count; i++)
        work.stages.items[i] = stage_item(&profile->stages->items[i]);
    /* Reading the commands takes most of the time. */
    run_in_halves(describe_invocations, &(Describing){profile, &work}, work.invocations.count);
    fold_repeats(&work, profile);
    return work;
}

void work_clear(Work *work)
{
    g_free(work->stages.items);
    g_free(work->invocations.items);
    g_clear_pointer(&work->names, g_string_chunk_free);
}

static bool average_items(WorkItems *means, guint earlier_runs, WorkItems run, GStringChunk *names)
{
    g_autoptr(GArray) pairs = pairs_find(*means, run);
    g_autofree WorkItem *earlier = means->items;
    *means = items_new(pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        WorkItem *item = &means->items[i];
        *item = *(pair->a ?: pair->b);
        if (pair->a == nullptr)
            item->name = g_string_chunk_insert(names, item->name);
        for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
            double sum = item_value(pair->a, metric) * earlier_runs + item_value(pair->b, metric);
            /* A run without the item counts as 0, except towards a peak. */
            if (METRICS[metric].fold == FOLD_SUM || pair->match < MATCH_COUNT)
                item->values[metric] = (float)(sum / (earlier_runs + 1));
        }
    }
    return pairs_are_related(pairs);
}

bool work_average_in(Work *mean, guint earlier_runs, const Work *run)
{
    average_items(&mean->stages, earlier_runs, run->stages, mean->names);
    return average_items(&mean->invocations, earlier_runs, run->invocations, mean->names);
}
