#include "report/analysis/rebuild/reasons.h"

#include "base/paths.h"
#include "report/analysis/rebuild/history.h"
#include "toolchains/build_names.h"

/* A script decides nothing, so one earlier run shows it. A build tool's first may be clean. */
constexpr int32_t SCRIPTED_REPEATS = 1;
constexpr int32_t SCHEDULED_REPEATS = 2;

bool is_code(const Version *version)
{
    return version != nullptr && version->file != nullptr &&
           (is_source_file(version->file->name) || is_header_file(version->file->name));
}

/* Null where no row has it. */
static const Version *source_of(const Tasks *tasks, const Task *task)
{
    const Invocation *lead = task_lead(tasks, task);
    const char *source = lead->kind == KIND_COMPILE ? invocation_file(lead) : nullptr;
    FOR_EACH_VERSION (version, tasks, source != nullptr ? task->reads : NONE) {
        if (version->file != nullptr && strcmp(version->file->name, path_name(source)) == 0)
            return version;
    }
    return nullptr;
}

const Version *new_rules_of(const Tasks *tasks, const Task *task, int64_t since_us)
{
    bool is_package = task_lead(tasks, task)->hints->package != nullptr;
    const Version *manifests[] = {task->manifest, tasks->package_manifest, tasks->lock_file};
    for (size_t i = 0; i < (is_package ? G_N_ELEMENTS(manifests) : 1); i++) {
        if (manifests[i] != nullptr && manifests[i]->modified_us > since_us)
            return manifests[i];
    }
    return nullptr;
}

/* The file is new, or the rule for it, or its place in a link, as after a renaming. Without that,
 * its build may only be unrecorded. */
bool is_new_source(const Tasks *tasks, const Task *task)
{
    int64_t end_us = tasks->baseline_end_us;
    if (end_us == UNKNOWN || task->last_run.baseline > 0 || task->has_known_source ||
        task->found_output)
        return false;
    const Version *source = source_of(tasks, task);
    bool is_newly_linked =
        g_hash_table_contains(tasks->added_names, path_name(task_lead(tasks, task)->output ?: ""));
    return source != nullptr && (source->modified_us > end_us || is_newly_linked ||
                                 (tasks->full_outputs > 0 && new_rules_of(tasks, task, end_us)));
}

/* A package that was there all along is brought in by a manifest. */
static Explanation explain_new_source(const Tasks *tasks, const Task *task)
{
    const Version *source = source_of(tasks, task);
    const Version *rules = new_rules_of(tasks, task, tasks->baseline_end_us);
    if (rules != nullptr && task_lead(tasks, task)->hints->package != nullptr &&
        source->modified_us <= tasks->baseline_end_us)
        return root_at(tasks, REASON_CHANGED, rules);
    return root_at(tasks, REASON_NEW, source);
}

/* A header or a module that was moved keeps its time. The baseline had the others, but not it. */
static const Version *find_moved_input(const Tasks *tasks, const Task *task)
{
    const Version *moved = nullptr;
    bool knows_any = false;
    bool has_run = task->builds && task->found_output && task->last_run.baseline > 0;
    FOR_EACH_VERSION (version, tasks, has_run ? task->reads : NONE) {
        Contents contents = tasks->contents[version->path];
        if (contents == CONTENTS_CHANGED || (contents == CONTENTS_SAME && knows_any) ||
            version->is_system || is_rule_file(tasks, version) || !is_code(version))
            continue;
        if (contents == CONTENTS_SAME)
            knows_any = true;
        else if (version->modified_us > 0 && version->modified_us < task->last_run.start_us)
            moved = version;
    }
    return knows_any ? moved : nullptr;
}

/* Somebody who edits a file between builds makes a task repeat too, so its inputs must be known. */
static bool repeats(const Task *task)
{
    int32_t needed = task->is_scripted ? SCRIPTED_REPEATS : SCHEDULED_REPEATS;
    bool may_hide_inputs = task->builds ? !task->has_reads : task->output && !task->is_scripted;
    return task->last_run.builds_in_row >= needed && !may_hide_inputs;
}

/* An input is newer than the output, though nobody has changed it since the baseline. */
static Explanation explain_old_output(const Tasks *tasks, const Task *task, const Version *newer)
{
    if (newer->modified_us > task->last_run.start_us)
        return (Explanation){.reason = REASON_CHANGED, .file = newer->file};
    return root_at(tasks, task->builds ? REASON_BACKDATED : REASON_STALE, task->output);
}

/* Of the build tool that started it, or null. */
static const Version *lost_log_of(const Tasks *tasks, const Task *task)
{
    int32_t parent = tasks->invocations->items[task->invocation].parent;
    return parent != NONE ? tasks->items[tasks->of_invocation[parent]].lost_log : nullptr;
}

/* The surer reasons come first. */
Explanation reason_without_trigger(const Tasks *tasks, const Task *task, const Changes *changes)
{
    const LastRun *last_run = &task->last_run;
    if (is_new_source(tasks, task))
        return explain_new_source(tasks, task);
    if (last_run->failed && task->forced == nullptr)
        return root_at(tasks, REASON_FAILED, task->output);
    if (task->forced != nullptr)
        return root_at(tasks, REASON_FORCED, task->forced);
    if (task->variable != nullptr)
        return (Explanation){.reason = REASON_VARIABLE};
    if (changes->own != nullptr)
        return root_at(tasks, REASON_REWRITES_INPUT, changes->own);
    if (changes->unmade != nullptr && task->found_output) {
        bool is_same = tasks->contents[changes->unmade->path] == CONTENTS_SAME;
        return root_at(tasks, is_same ? REASON_REWRITTEN : REASON_UNKNOWN, changes->unmade);
    }
    const Version *moved = find_moved_input(tasks, task);
    if (moved != nullptr)
        return root_at(tasks, REASON_NEW, moved);
    int64_t built_us = history_built_us(task);
    const Version *rules = task->output != nullptr ? new_rules_of(tasks, task, built_us) : nullptr;
    if (task->missing != nullptr && !(task->found_output && rules != nullptr))
        return root_at(tasks, REASON_MISSING, task->missing);
    if (task->found_output && lost_log_of(tasks, task) != nullptr)
        return root_at(tasks, REASON_LOST_LOG, lost_log_of(tasks, task));
    if (changes->newer != nullptr)
        return explain_old_output(tasks, task, changes->newer);
    if (changes->system != nullptr)
        return root_at(tasks, REASON_CHANGED, changes->system);
    if (rules != nullptr)
        return root_at(tasks, REASON_CHANGED, rules);
    if (task->tree != nullptr && task->tree->modified_us > built_us)
        return root_at(tasks, REASON_CHANGED, task->tree);
    int64_t start_us = recording_start_unix_us(tasks->invocations->recording);
    if (last_run->changed_input != nullptr && last_run->changed_input->modified_unix_us < start_us)
        return (Explanation){REASON_CHANGED, last_run->changed_input, .contents = CONTENTS_CHANGED};
    if (repeats(task))
        return root_at(tasks, REASON_REPEATED, task->output);
    /* Its prerequisites and its command are as they were, which leaves only the output. */
    if (task->replaced != nullptr && last_run->baseline > 0 && last_run->end_us != UNKNOWN &&
        last_run->builds_in_row < SCHEDULED_REPEATS)
        return root_at(tasks, REASON_MISSING, task->replaced);
    return root_at(tasks, REASON_UNKNOWN, task->builds ? nullptr : task->output);
}
