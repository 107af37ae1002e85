#include "report/analysis/rebuild/history.h"

#include "base/clock.h"
#include "base/paths.h"
#include "report/analysis/graph/access.h"
#include "report/analysis/rebuild/hit_reads.h"

/* A shell's text has quotes that its commands' words lack. */
static uint64_t hash_words(uint64_t hash, GStrv words)
{
    for (; *words != nullptr; words++) {
        for (const char *at = *words; *at != '\0'; at++)
            hash = *at != '"' && *at != '\\' ? hash_number(hash, (unsigned char)*at) : hash;
    }
    return hash_pair(hash, 0);
}

const CommandDiff *history_find_diff(Tasks *tasks, Baseline *baseline, int32_t invocation,
                                     int32_t earlier)
{
    g_auto(CommandDiff) diff = {};
    if (!baseline_command_diff(baseline, invocation, earlier, &diff))
        return nullptr;
    void *key = GSIZE_TO_POINTER(hash_words(hash_words(HASH_START, diff.added), diff.removed));
    if (!g_hash_table_contains(tasks->diffs, key)) {
        for (char **word = diff.added; *word != nullptr; word++)
            g_hash_table_add(tasks->added_names, g_strdup(path_name(*word)));
        g_hash_table_insert(tasks->diffs, key, g_memdup2(&diff, sizeof diff));
        diff = (CommandDiff){};
    }
    return g_hash_table_lookup(tasks->diffs, key);
}

/* Whether it read a file from between those two times. */
static bool has_input_between(const Tasks *tasks, const Task *task, int64_t after_us,
                              int64_t before_us)
{
    FOR_EACH_VERSION (version, tasks, task->reads) {
        if (version->modified_us > after_us && version->modified_us < before_us)
            return true;
    }
    return false;
}

/* A run that came after an edit or with a new flag had a reason, and so is no repeat. */
static bool is_unchanged_since(Tasks *tasks, Baseline *baseline, int32_t index, int32_t found,
                               int64_t end_us)
{
    const Task *task = &tasks->items[tasks->of_invocation[index]];
    int64_t start_us = recording_start_unix_us(tasks->invocations->recording);
    return history_find_diff(tasks, baseline, index, found) == nullptr &&
           (end_us == UNKNOWN || !has_input_between(tasks, task, end_us, start_us));
}

/* `first` is what any task that this baseline is the latest for starts from. */
static void add_invocation(Tasks *tasks, Baseline *baseline, const Invocations *earlier,
                           int32_t index, const LastRun *first)
{
    const Invocation *invocation = &tasks->invocations->items[index];
    Task *task = &tasks->items[tasks->of_invocation[index]];
    LastRun *last_run = &task->last_run;
    bool may_repeat = last_run->builds_in_row == first->baseline - 1;
    bool is_open = last_run->baseline == 0 || last_run->baseline == first->baseline;
    bool is_line = invocation->parent == tasks->invocations->items[task->invocation].parent;
    if (!(is_line || invocation_builds(invocation)) || !(is_open || may_repeat))
        return;
    task->has_known_source |= index == task->lead && baseline_has_source(baseline, index);
    int32_t found = baseline_find(baseline, index);
    if (found == NONE)
        return;
    if (last_run->baseline == 0)
        *last_run = *first;
    if (may_repeat &&
        (first->baseline == 1 || is_unchanged_since(tasks, baseline, index, found, first->end_us)))
        last_run->builds_in_row = first->baseline;
    if (!is_open)
        return;
    /* A compiler's own command says more than the text of the shell around it. */
    if (last_run->diff == nullptr || index == task->lead)
        last_run->diff = history_find_diff(tasks, baseline, index, found) ?: last_run->diff;
    /* An output that has another name, as by a hash in it, was not missing. */
    if (index == task->lead && strcmp(path_name(invocation->output ?: ""),
                                      path_name(earlier->items[found].output ?: "")) != 0) {
        task->is_renamed = true;
        task->missing = nullptr;
    }
    last_run->changed_input = last_run->changed_input ?: baseline_changed_input(baseline, index);
    last_run->failed |= (is_line || index == task->lead) && earlier->items[found].wait_status > 0;
}

/* With no other reason, it takes a second baseline to show that it runs every time. */
static bool wants_older(const Tasks *tasks, const Task *task)
{
    if (task->last_run.baseline == 0)
        return true;
    /* An older run may have read the headers that the latest, as a hit, did not. */
    bool is_hit = invocation_compiled_nothing(task_lead(tasks, task));
    return (tasks->baseline_count == 1 || is_hit) && task->last_run.diff == nullptr &&
           task->forced == nullptr && task->missing == nullptr &&
           (task->has_reads || !task->builds || is_hit) &&
           !has_input_between(tasks, task, history_built_us(task), INT64_MAX);
}

/* A build script gets a new folder along with its package's new name, so nothing was missing. */
static void find_renamed_scripts(Tasks *tasks)
{
    g_autofree bool *feeds_renamed = g_new0(bool, tasks->path_count + 1);
    for (size_t i = tasks->count; i-- > 0;) {
        Task *task = &tasks->items[i];
        FOR_EACH_VERSION (version, tasks, task->is_renamed ? task->reads : NONE)
            feeds_renamed[version->path] = true;
        bool is_new_script = task->missing != nullptr && task_script_package(tasks, task);
        FOR_EACH_VERSION (version, tasks, is_new_script ? task->writes : NONE)
            task->is_preparatory |= feeds_renamed[version->path];
        task->missing = task->is_preparatory ? nullptr : task->missing;
    }
}

/* A file is the same only if its last version is, since an archiver also reads the old one. */
static void add_contents(Tasks *tasks, const Baseline *baseline)
{
    const Version *versions = tasks->versions;
    size_t count = tasks->invocations->recording->file_count;
    g_autofree int64_t *newest_us = g_new0(int64_t, tasks->path_count + 1);
    for (size_t i = 0; i < count; i++)
        newest_us[versions[i].path] = MAX(newest_us[versions[i].path], versions[i].modified_us);
    for (uint32_t i = 0; i < count; i++) {
        Contents *contents = &tasks->contents[versions[i].path];
        Contents found = baseline_contents(baseline, i);
        if (found == CONTENTS_CHANGED || versions[i].modified_us == newest_us[versions[i].path])
            *contents = MAX(*contents, found);
    }
}

bool history_add(Tasks *tasks, const Invocations *earlier)
{
    const Recording *recording = tasks->invocations->recording;
    g_autoptr(Baseline) baseline = baseline_new(tasks->invocations, earlier);
    LastRun first = {++tasks->baseline_count, .start_us = UNKNOWN, .end_us = UNKNOWN,
                     .build_diff = history_find_diff(tasks, baseline, 0, 0)};
    int64_t start_us = recording_start_unix_us(earlier->recording);
    if (baseline_is_same_checkout(baseline) && start_us <= recording_start_unix_us(recording)) {
        first.start_us = start_us;
        first.end_us = start_us + recording_elapsed_ns(earlier->recording) / NS_PER_US;
    }
    tasks->baseline_end_us = MAX(tasks->baseline_end_us, first.end_us);
    for (int32_t i = 0; i < (int32_t)tasks->invocations->count; i++)
        add_invocation(tasks, baseline, earlier, i, &first);

    find_renamed_scripts(tasks);
    hit_reads_add(tasks, baseline, earlier);

    bool is_used = false, wants_more = false;
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        is_used |= task->is_work && task->last_run.baseline == first.baseline;
        wants_more = wants_more || (task->is_work && wants_older(tasks, task));
    }
    if (is_used)
        add_contents(tasks, baseline);
    /* A full build of something else, such as another configuration, covers nothing here. */
    if (is_used && recording_is_full_build(earlier->recording))
        tasks->full_outputs = MAX(tasks->full_outputs, earlier->recording->run.outputs);
    return wants_more;
}

/* A build that made one deleted file anew passes for a full one too, so a larger one is read. */
bool history_is_superseded(const Tasks *tasks, const Recording *older)
{
    return tasks->full_outputs > 0 && older->run.outputs <= tasks->full_outputs;
}

int64_t history_built_us(const Task *task)
{
    const LastRun *last_run = &task->last_run;
    int64_t end_us = last_run->baseline > 0 ? last_run->end_us : UNKNOWN;
    /* With another command it may have made another output, as Cargo does for each feature. */
    if (task->builds && last_run->diff != nullptr && task->output_us != UNKNOWN)
        return task->output_us;
    /* Such a rule often leaves its output alone, and so older than its prerequisites. */
    if (task->forced != nullptr && end_us == UNKNOWN)
        return INT64_MAX;
    int64_t built_us = MAX(task->output_us, end_us);
    return built_us != UNKNOWN ? built_us : INT64_MAX;
}
