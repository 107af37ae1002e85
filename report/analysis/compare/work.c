#include "report/analysis/compare/work.h"

#include <math.h>

#include "base/side_task.h"
#include "report/analysis/compare/identity.h"
#include "report/analysis/compare/pairs.h"
#include "report/analysis/labels.h"
#include "report/analysis/metrics.h"

/* Enough to be worth a thread, and few enough to stay in the cache. */
constexpr size_t BATCH_INVOCATIONS = 4096;

static WorkItem measured_item(const Stage *stage)
{
    WorkItem item = {};
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        int64_t value = stage_metric(stage, metric);
        item.values[metric] = value != UNKNOWN ? (float)value : NAN;
    }
    item.values[ITEM_INVOCATIONS] = 1;
    /* Items are sorted by their CPU time, so that must be a number. */
    item.values[METRIC_OF(cpu_ns)] = (float)MAX(stage->usage.cpu_ns, 0);
    return item;
}

static void add_stage(Work *work, const Stage *stage)
{
    WorkItem item = measured_item(stage);
    g_autofree char *name = stage_label(stage);
    item.name = g_string_chunk_insert(work->names, name);
    item.context = PHASE_NAMES[stage->phase];
    identify_stage(&item, stage);
    g_array_append_val(work->stages, item);
}

/* Reading the commands takes most of the time, so that is shared between two cores. */
typedef struct {
    const Profile *profile;
    const GArray *stages;
    const Invocation *invocations;
    WorkItem items[BATCH_INVOCATIONS];
    char *titles[BATCH_INVOCATIONS];
} Batch;

static void describe_invocations(void *data, size_t first, size_t end)
{
    Batch *batch = data;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        const Invocation *invocation = &batch->invocations[i];
        const WorkItem *stage = &g_array_index(batch->stages, WorkItem,
                                               stage_index_of(batch->profile->stages, invocation));
        WorkItem *item = &batch->items[i];
        Stage figures = invocation_as_stage(invocation);
        *item = measured_item(&figures);
        item->context = stage->name;
        item->is_driver = invocation->kind == KIND_DRIVER;
        batch->titles[i] = identify_invocation(item, batch->profile, invocation, stage, &words);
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

/* `seen` is the set of the items' first keys, each of which is also its item's address. */
static void add_invocation(Work *work, GHashTable *seen, WorkItem *item, const char *title)
{
    static_assert(offsetof(WorkItem, keys[MATCH_PATH]) == 0);
    WorkItem *same = g_hash_table_lookup(seen, item);
    if (same != nullptr) {
        item_fold(same, item);
        return;
    }
    item->name = g_string_chunk_insert(work->names, title);
    g_array_append_vals(work->invocations, item, 1);
    g_hash_table_add(seen, &g_array_index(work->invocations, WorkItem, work->invocations->len - 1));
}

Work work_of(const Profile *profile)
{
    const Invocations *invocations = profile->invocations;
    Work work = {
        .stages = g_array_new(false, false, sizeof(WorkItem)),
        /* Its full size is reserved, so that `seen` can point into it. */
        .invocations = g_array_sized_new(false, false, sizeof(WorkItem), (guint)invocations->count),
        .names = g_string_chunk_new(1 << 16),
    };
    for (size_t i = 0; i < profile->stages->count; i++)
        add_stage(&work, &profile->stages->items[i]);

    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree Batch *batch = g_new(Batch, 1);
    batch->profile = profile;
    batch->stages = work.stages;
    for (size_t first = 0; first < invocations->count; first += BATCH_INVOCATIONS) {
        size_t count = MIN(invocations->count - first, BATCH_INVOCATIONS);
        batch->invocations = invocations->items + first;
        run_in_halves(describe_invocations, batch, count);
        for (size_t i = 0; i < count; i++) {
            add_invocation(&work, seen, &batch->items[i], batch->titles[i]);
            g_free(batch->titles[i]);
        }
    }
    return work;
}

void work_clear(Work *work)
{
    g_clear_pointer(&work->stages, g_array_unref);
    g_clear_pointer(&work->invocations, g_array_unref);
    g_clear_pointer(&work->names, g_string_chunk_free);
}

static bool average_items(GArray *means, guint earlier_runs, const GArray *items,
                          GStringChunk *names)
{
    g_autoptr(GArray) earlier = g_array_copy(means);
    g_autoptr(GArray) pairs = pairs_find(earlier, items);
    g_array_set_size(means, 0);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        WorkItem item = pair->a != nullptr ? *pair->a : *pair->b;
        if (pair->a == nullptr) {
            item.name = g_string_chunk_insert(names, item.name);
            item.context = g_string_chunk_insert_const(names, item.context);
        }
        for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
            double sum = item_value(pair->a, metric) * earlier_runs + item_value(pair->b, metric);
            /* A run without the item counts as 0, except towards a peak. */
            if (METRICS[metric].fold == FOLD_SUM || pair->match < MATCH_COUNT)
                item.values[metric] = (float)(sum / (earlier_runs + 1));
        }
        g_array_append_val(means, item);
    }
    return pairs_are_related(pairs);
}

bool work_average_in(Work *mean, guint earlier_runs, const Work *run)
{
    average_items(mean->stages, earlier_runs, run->stages, mean->names);
    return average_items(mean->invocations, earlier_runs, run->invocations, mean->names);
}
