#include "report/analysis/rebuild/task_forming.h"

#include "base/paths.h"
#include "recording/model/words.h"
#include "report/analysis/graph/access.h"
#include "report/analysis/graph/accesses.h"
#include "report/analysis/graph/lines.h"
#include "report/analysis/graph/named_files.h"
#include "report/analysis/rebuild/task_rules.h"
#include "toolchains/build_names.h"
#include "toolchains/option_words.h"
#include "toolchains/shell_file_refs.h"

/* What they use is no task's input or output. */
static bool is_bystander(const Invocation *invocation)
{
    return invocation->role == ROLE_BUILD_TOOL || invocation->is_background;
}

static bool starts_task(const Tasks *tasks, const Invocation *invocation)
{
    if (invocation->parent == NONE)
        return true;
    const Invocation *parent = &tasks->invocations->items[invocation->parent];
    if (parent->configures)
        return false;
    return parent->role == ROLE_BUILD_TOOL ||
           (tasks->items[tasks->of_invocation[invocation->parent]].is_scripted &&
            invocation_is_step(tasks->invocations, invocation));
}

static void add_member(Task *task, Members *members, const Invocation *invocation, int32_t index,
                       bool saw_all)
{
    members->runs_build_tool |= invocation->role == ROLE_BUILD_TOOL;
    if (is_bystander(invocation))
        return;
    task->cpu_ns += MAX(invocation->usage.cpu_ns, 0);
    task->lead = invocation_builds(invocation) && !task->builds ? index : task->lead;
    task->builds |= invocation_builds(invocation);
    members->runs_program |= invocation->role != ROLE_SHELL && invocation->role != ROLE_UTILITY;
    /* An archiver keeps its file, or renames another to it, which shows where all files do. */
    bool keeps_file = invocation->kind == KIND_ARCHIVE && saw_all;
    members->replaces_files |=
        (invocation_builds(invocation) && !keeps_file) || replaces_files(invocation->tool);
}

/* As in automake's `test -f config.h || make stamp-h1`, where the test holds. Many rules start with
 * the same mkdir, so that may have been taken for another target's. */
static bool writes_nothing(const Invocations *invocations, const Invocation *invocation,
                           Words *words)
{
    if (writes_no_file(invocation->tool))
        return true;
    if (invocation->role != ROLE_SHELL || invocation->has_script)
        return false;
    words_read(words, invocations->recording, invocation_command(invocations, invocation));
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    shell_file_refs_list(words->argv, written, nullptr);
    return written->len == 0;
}

static int32_t add_task(Tasks *tasks, int32_t index)
{
    Task task = {index, index, NONE, NONE, .is_scripted = true, .output_us = UNKNOWN};
    int32_t parent = tasks->invocations->items[index].parent;
    if (parent != NONE) {
        const Task *outer = &tasks->items[tasks->of_invocation[parent]];
        task.forcing_option = outer->forcing_option;
        task.is_scripted =
            outer->is_scripted && tasks->invocations->items[parent].role != ROLE_BUILD_TOOL;
    }
    tasks->items[tasks->count] = task;
    return (int32_t)tasks->count++;
}

/* Make starts each line of a recipe by itself. The lines up to the first that builds are one task,
 * and any later one reads its output. */
static int32_t find_task(Tasks *tasks, int32_t index, const RecordedFile *target,
                         GHashTable *by_target, Members *members)
{
    const Invocation *invocation = &tasks->invocations->items[index];
    if (!starts_task(tasks, invocation))
        return tasks->of_invocation[invocation->parent];
    if (target == nullptr)
        return add_task(tasks, index);
    void *key = GSIZE_TO_POINTER(file_hash(hash_pair(invocation->parent, 0), target));
    int32_t task = GPOINTER_TO_INT(g_hash_table_lookup(by_target, key));
    if (task != 0 && !tasks->items[task].builds)
        return task;
    int32_t added = add_task(tasks, index);
    members[added].follows_line = task != 0;
    g_hash_table_insert(by_target, key, GINT_TO_POINTER(added));
    return added;
}

static void form_tasks(Tasks *tasks, Members *members)
{
    const Invocations *invocations = tasks->invocations;
    g_autofree const RecordedFile **targets = rule_targets(invocations);
    g_autoptr(GHashTable) by_target = g_hash_table_new(nullptr, nullptr);
    g_autofree int32_t *previous_line = lines_find_previous(invocations);
    g_auto(Words) words = {};
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        if (targets[i] == nullptr && previous_line[i] != NONE)
            targets[i] = targets[previous_line[i]];
        int32_t index = find_task(tasks, i, targets[i], by_target, members);
        tasks->of_invocation[i] = index;
        Task *task = &tasks->items[index];
        add_member(task, &members[index], invocation, i, saw_all_files(invocations->recording));
        members[index].may_write = members[index].may_write || targets[i] == nullptr ||
                                   !writes_nothing(invocations, invocation, &words);
        if (invocation->role == ROLE_BUILD_TOOL && invocation->parent != NONE) {
            int32_t outer = tasks->of_invocation[invocation->parent];
            members[outer].is_front_end = tasks->items[outer].is_scripted;
        }
        if (invocation->role == ROLE_BUILD_TOOL && task->forcing_option == nullptr) {
            words_read(&words, invocations->recording, invocation_command(invocations, invocation));
            task->forcing_option = forcing_option(invocation->tool, words.argv);
        }
    }
}

static Version version_of(const Recording *recording, const RecordedFile *file, GHashTable *numbers,
                          GString *buffer)
{
    const char *path = path_resolve(buffer, file->directory, file->name);
    bool is_own = path_beneath(path, recording->run.directory) != nullptr;
    bool counts = !is_cached_file(path) && !is_ambient_directory(file->directory);
    /* The earliest time makes it neither new nor changed. */
    return (Version){file, counts ? file->modified_unix_us : 0, number_path(numbers, path, true),
                     !is_own && is_system_file(path)};
}

/* Returns the files that commands name, which are the last of the versions. */
static GArray *list_versions(Tasks *tasks)
{
    const Recording *recording = tasks->invocations->recording;
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    GArray *versions = g_array_new(false, false, sizeof(Version));
    for (size_t i = 0; i < recording->file_count + recording->rule_file_count; i++) {
        const RecordedFile *file = i < recording->file_count
                                       ? &recording->files[i]
                                       : &recording->rule_files[i - recording->file_count].file;
        Version version = version_of(recording, file, numbers, buffer);
        g_array_append_val(versions, version);
    }
    GArray *named = named_files_find(tasks->invocations, numbers);
    for (guint i = 0; i < named->len; i++) {
        Version version = {.modified_us = UNKNOWN, .path = g_array_index(named, Access, i).path};
        g_array_append_val(versions, version);
    }
    tasks->path_count = g_hash_table_size(numbers);
    tasks->version_count = versions->len;
    tasks->versions = (Version *)g_array_free(versions, false);
    return named;
}

static void add_uses(Tasks *tasks, Members *members, const GArray *named)
{
    const Invocations *invocations = tasks->invocations;
    for (size_t i = 0; i < invocations->recording->file_use_count; i++) {
        const FileUse *use = &invocations->recording->file_uses[i];
        int32_t owner = file_use_owner(invocations, use);
        Task *task = task_of(tasks, owner);
        if (use->access > ACCESS_RENAMED || is_bystander(&invocations->items[owner]))
            continue;
        tasks_add_list(tasks, use->access == ACCESS_WROTE ? &task->writes : &task->reads,
                       use->files);
        task->has_reads |= use->access == ACCESS_READ;
        members[task - tasks->items].replaces_files |= use->access == ACCESS_RENAMED;
    }
    for (guint i = 0; i < named->len; i++) {
        const Access *access = &g_array_index(named, Access, i);
        Task *task = task_of(tasks, access->invocation);
        size_t version = tasks->version_count - named->len + i;
        if (access->kind == USE_WROTE)
            task_add_write(tasks, task, version);
        else
            task_add_read(tasks, task, version);
    }
}

Tasks *tasks_new(const Invocations *invocations)
{
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){invocations,
                     g_new(Task, invocations->count),
                     .of_invocation = g_new(int32_t, invocations->count),
                     .lists = g_array_new(false, false, sizeof(VersionList)),
                     .baseline_end_us = UNKNOWN,
                     .added_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                     .diffs = g_hash_table_new_full(nullptr, nullptr, nullptr, command_diff_free)};
    g_autofree Members *members = g_new0(Members, invocations->count);
    form_tasks(tasks, members);
    g_autoptr(GArray) named = list_versions(tasks);
    tasks->single_bounds = g_new(uint32_t, 2 * tasks->version_count);
    tasks->contents = g_new0(Contents, tasks->path_count);
    add_uses(tasks, members, named);
    task_rules_add(tasks, members);
    return tasks;
}
