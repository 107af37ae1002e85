#include "report/analysis/compare/work.h"

#include <math.h>

#include "base/side_task.h"
#include "report/analysis/compare/local_speeds.h"

typedef struct {
    const Profile *profile;
    const Work *work;
    const float *speeds;
    Arena titles[2]; /* of each half */
} Describing;

static void describe_invocations(void *data, size_t first, size_t end)
{
    Describing *task = data;
    const Profile *profile = task->profile;
    g_auto(Words) words = {};
    Arena titles = {};
    for (size_t i = first; i < end; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        uint32_t stage = (uint32_t)profile->stages->of_invocation[i];
        WorkItem *item = &task->work->invocations.items[i];
        *item =
            invocation_item(profile, invocation, &task->work->stages.items[stage], &words, &titles);
        item->stage = stage;
        item->speed = task->speeds[i];
    }
    task->titles[end == task->work->invocations.count] = titles;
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

/* Leaves one item for each path key. Sets which one each invocation went into. */
static void fold_repeats(Work *work, uint32_t *item_of_invocation)
{
    /* It holds the address of each item's first key, which is also that of the item. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    static_assert(offsetof(WorkItem, keys[MATCH_PATH]) == 0);
    WorkItem *items = work->invocations.items;
    size_t kept = 0;
    for (size_t i = 0; i < work->invocations.count; i++) {
        WorkItem *same = g_hash_table_lookup(seen, &items[i]);
        item_of_invocation[i] = (uint32_t)(same != nullptr ? (size_t)(same - items) : kept);
        if (same != nullptr) {
            item_fold(same, &items[i]);
            continue;
        }
        items[kept] = items[i];
        g_hash_table_add(seen, &items[kept++]);
    }
    work->invocations = (WorkItems){g_renew(WorkItem, items, kept), kept};
}

static WorkItems items_new(size_t count)
{
    return (WorkItems){g_new(WorkItem, count), count};
}

typedef struct {
    const Recording *recording;
    Arena names;
    FileVersions files;
} FileTask;

static void copy_files(void *data)
{
    FileTask *task = data;
    task->files = file_versions_of(task->recording, &task->names);
}

Work work_of(const Profile *profile)
{
    FileTask files = {.recording = profile->recording};
    SideTask *copying = side_task_start(copy_files, &files);
    Work work = {items_new(profile->stages->count),
                 .invocations = items_new(profile->invocations->count),
                 .is_sampled = recording_is_sampled(profile->recording)};
    for (size_t i = 0; i < work.stages.count; i++)
        work.stages.items[i] = stage_item(&profile->stages->items[i]);
    g_autofree float *speeds = local_speeds_find(profile->invocations);
    /* Reading the commands takes most of the time. */
    Describing describing = {profile, &work, .speeds = speeds};
    run_in_halves(describe_invocations, &describing, work.invocations.count);
    for (size_t i = 0; i < G_N_ELEMENTS(describing.titles); i++)
        arena_adopt(&work.names, &describing.titles[i]);
    g_autofree uint32_t *item_of_invocation = g_new(uint32_t, work.invocations.count);
    fold_repeats(&work, item_of_invocation);
    side_task_finish(copying);
    arena_adopt(&work.names, &files.names);
    work.reads = reads_of(profile->invocations, item_of_invocation, files.files);
    return work;
}

void work_clear(Work *work)
{
    g_free(work->stages.items);
    g_free(work->invocations.items);
    reads_clear(&work->reads);
    arena_clear(&work->names);
}
