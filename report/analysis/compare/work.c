#include "report/analysis/compare/work.h"

#include <math.h>

#include "base/side_task.h"
#include "report/analysis/compare/local_speeds.h"

typedef struct {
    const Profile *profile;
    const Work *work;
    const float *speeds;
} Describing;

static void describe_invocations(void *data, size_t first, size_t end)
{
    const Describing *task = data;
    const Profile *profile = task->profile;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        uint32_t stage = (uint32_t)profile->stages->of_invocation[i];
        WorkItem *item = &task->work->invocations.items[i];
        *item = invocation_item(profile, invocation, &task->work->stages.items[stage], &words);
        item->stage = stage;
        item->speed = task->speeds[i];
    }
}

static void item_fold(WorkItem *total, const WorkItem *part)
{
    total->speed = mean_speed(total->speed, item_cpu_s(total), part->speed, item_cpu_s(part));
    total->command += part->command;
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        float *sum = &total->values[metric], value = part->values[metric];
        *sum = METRICS[metric].fold == FOLD_MAX ? fmaxf(*sum, value) : *sum + value;
    }
    total->cost_options = MAX(total->cost_options, part->cost_options);
}

/* Leaves one item for each path key, and names it. Sets which one each invocation went into. */
static void fold_repeats(Work *work, const Profile *profile, uint32_t *item_of_invocation)
{
    /* It holds the address of each item's first key, which is also that of the item. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    static_assert(offsetof(WorkItem, keys[MATCH_PATH]) == 0);
    g_auto(Words) words = {};
    WorkItem *items = work->invocations.items;
    size_t kept = 0;
    for (size_t i = 0; i < work->invocations.count; i++) {
        WorkItem *same = g_hash_table_lookup(seen, &items[i]);
        item_of_invocation[i] = (uint32_t)(same != nullptr ? (size_t)(same - items) : kept);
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
                 .names = g_string_chunk_new(1 << 16)};
    for (size_t i = 0; i < work.stages.count; i++)
        work.stages.items[i] = stage_item(&profile->stages->items[i]);
    g_autofree float *speeds = local_speeds_find(profile->invocations);
    /* Reading the commands takes most of the time. */
    run_in_halves(describe_invocations, &(Describing){profile, &work, speeds},
                  work.invocations.count);
    g_autofree uint32_t *item_of_invocation = g_new(uint32_t, work.invocations.count);
    fold_repeats(&work, profile, item_of_invocation);
    work.reads = reads_of(profile->invocations, item_of_invocation, work.names);
    return work;
}

void work_clear(Work *work)
{
    g_free(work->stages.items);
    g_free(work->invocations.items);
    reads_clear(&work->reads);
    g_clear_pointer(&work->names, g_string_chunk_free);
}
