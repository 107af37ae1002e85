#include "report/analysis/rebuild/task_rules.h"

#include "base/clock.h"
#include "base/paths.h"
#include "report/analysis/graph/access.h"
#include "report/analysis/graph/accesses.h"
#include "toolchains/build_names.h"

/* A command that makes nothing counts as work from here on. Probes and messages take far less. */
constexpr int64_t LEAST_WORK_NS = 200 * NS_PER_MS;

static const Version *newer(const Version *a, const Version *b)
{
    return a == nullptr || (b != nullptr && b->modified_us > a->modified_us) ? b : a;
}

static bool is_from_build(const Tasks *tasks, const Version *version)
{
    return version->modified_us >= recording_start_unix_us(tasks->invocations->recording);
}

static void add_manifest(Tasks *tasks, Task *task, const Version *version)
{
    if (is_lock_file(version->file->name))
        tasks->lock_file = is_from_build(tasks, version) ? tasks->lock_file : version;
    else
        task->manifest = newer(task->manifest, version);
}

static void add_output(Tasks *tasks, Task *task, const Members *members, RuleRole role,
                       size_t index)
{
    const Version *version = &tasks->versions[index];
    if (members->follows_line && version->modified_us == UNKNOWN)
        task_add_read(tasks, task, index);
    if (members->may_write)
        task_add_write(tasks, task, index);
    task->output = task->output ?: version;
    task->found_output |= role == RULE_OUTPUT_FOUND;
    task->output_us = MAX(task->output_us, version->modified_us);
    if (role == RULE_OUTPUT_MISSING || (role == RULE_OUTPUT_NEW && !members->replaces_files))
        task->missing = task->missing ?: version;
    else if (role == RULE_OUTPUT_NEW)
        task->replaced = version;
}

/* A compile names the dependency file that it writes. A source in D has the same extension. */
static bool is_own_listing(const Tasks *tasks, const Task *task, const Version *version)
{
    const char *name = version->file->name;
    return task->builds && is_dependency_file(name) &&
           strcmp(name, path_name(invocation_file(task_lead(tasks, task)) ?: "")) != 0;
}

static void add_rule_file(Tasks *tasks, Task *task, Members *members, RuleRole role, size_t index)
{
    const Version *version = &tasks->versions[index];
    if (role == RULE_MANIFEST)
        add_manifest(tasks, task, version);
    else if (role == RULE_PREREQUISITE && !is_own_listing(tasks, task, version))
        task_add_read(tasks, task, index);
    else if (role == RULE_TREE)
        task->tree = newer(task->tree, version);
    else if (role == RULE_FORCED || role == RULE_EXPANSION)
        task->forced = version;
    else if (role == RULE_VARIABLE)
        task->variable = task->variable ?: version;
    else if (role == RULE_LOST_LOG)
        task->lost_log = task->lost_log ?: version;
    else if (is_output_role(role))
        add_output(tasks, task, members, role, index);
    task->is_expansion |= role == RULE_EXPANSION;
    members->has_prerequisites |= role == RULE_PREREQUISITE;
    if (role == RULE_PREREQUISITE && is_from_build(tasks, version) &&
        is_self_check(version->file->name))
        task->check = version;
}

/* The invocation whose row it is. NONE for a probe beneath a configure script. */
static int32_t owner_of(const Tasks *tasks, const RuleFile *row)
{
    const Invocation *items = tasks->invocations->items;
    int32_t owner = rule_file_owner(tasks->invocations, row);
    for (int32_t at = owner; at != NONE && task_of(tasks, at)->invocation != at;) {
        at = items[at].parent;
        if (at != NONE && items[at].configures)
            return NONE;
    }
    return owner;
}

/* The first look at an output counts. If that found it, it was only gone for a moment at another.
 * If not, a later one found what the job made, such as a link to an old file. */
static void add_rule_files(Tasks *tasks, Members *members)
{
    const Recording *recording = tasks->invocations->recording;
    g_autofree bool *was_found = g_new0(bool, tasks->path_count + 1);
    g_autofree const RuleFile **missed = g_new0(const RuleFile *, tasks->path_count + 1);
    const Version *versions = &tasks->versions[recording->file_count];
    for (size_t i = 0; i < recording->rule_file_count; i++) {
        const RuleFile *row = &recording->rule_files[i], **miss = &missed[versions[i].path];
        *miss = row->role == RULE_OUTPUT_MISSING ? row : *miss;
        was_found[versions[i].path] |=
            row->role == RULE_OUTPUT_FOUND && (!*miss || (*miss)->process != row->process);
    }
    for (size_t i = 0; i < recording->rule_file_count; i++) {
        const RuleFile *row = &recording->rule_files[i];
        int32_t owner = owner_of(tasks, row);
        bool is_found = is_output_role(row->role) && was_found[versions[i].path];
        if (owner != NONE && (is_found || row->role != RULE_OUTPUT_FOUND))
            add_rule_file(tasks, task_of(tasks, owner), &members[tasks->of_invocation[owner]],
                          is_found ? RULE_OUTPUT_FOUND : row->role, recording->file_count + i);
    }
}

/* An output that is not there at the end is intermediate if a rule found it as a prerequisite. If
 * no look found it, it was never made. */
static void add_gone_outputs(Tasks *tasks)
{
    const Recording *recording = tasks->invocations->recording;
    const Version *versions = &tasks->versions[recording->file_count];
    g_autofree bool *was_needed = g_new0(bool, tasks->path_count + 1);
    g_autofree bool *was_made = g_new0(bool, tasks->path_count + 1);
    for (size_t i = 0; i < recording->rule_file_count; i++) {
        int64_t role = recording->rule_files[i].role;
        was_needed[versions[i].path] |=
            role == RULE_PREREQUISITE && versions[i].modified_us != UNKNOWN;
        was_made[versions[i].path] |= role == RULE_OUTPUT_NEW;
    }
    for (size_t i = 0; i < recording->rule_file_count; i++) {
        const RuleFile *row = &recording->rule_files[i];
        int32_t owner = owner_of(tasks, row);
        if (row->role != RULE_OUTPUT_GONE || owner == NONE)
            continue;
        Task *task = task_of(tasks, owner);
        if (was_needed[versions[i].path]) {
            task->is_preparatory = true;
            task->missing = nullptr;
        } else if (!was_made[versions[i].path]) {
            task->forced = &versions[i];
        }
    }
}

static bool reads_path(const Tasks *tasks, const Task *task, int32_t path)
{
    FOR_EACH_VERSION (version, tasks, task->reads) {
        if (version->path == path)
            return true;
    }
    return false;
}

/* Automake gets a missing config.h back by removing its stamp, and has a sub-make make that. */
static void follow_outer(const Tasks *tasks, Task *task, const Task *outer)
{
    task->manifest = newer(task->manifest, outer->manifest);
    if (task->missing != nullptr && outer->missing != nullptr && outer->forced == nullptr &&
        reads_path(tasks, outer, task->missing->path))
        task->missing = outer->missing;
}

/* The build system's upkeep of its own files. */
static bool is_bookkeeping(const Task *task, const Members *members)
{
    const char *output = task->output != nullptr ? task->output->file->name : "";
    return task->is_expansion ||
           (task->forced != nullptr && is_self_check(task->forced->file->name)) ||
           is_module_order(output) || (!members->runs_program && is_dependency_file(output));
}

/* The time of the first manifest that the build wrote, or INT64_MAX. */
static int64_t find_regeneration_us(const Tasks *tasks)
{
    int64_t first_us = INT64_MAX;
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (task->manifest != nullptr && is_from_build(tasks, task->manifest))
            first_us = MIN(first_us, task->manifest->modified_us);
    }
    return first_us;
}

static void finish_task(Tasks *tasks, Task *task, const Members *members, int64_t regeneration_us)
{
    const Invocation *top = &tasks->invocations->items[task->invocation];
    if (top->parent != NONE)
        follow_outer(tasks, task, task_of(tasks, top->parent));
    if (task_lead(tasks, task)->hints->package != nullptr)
        tasks->package_manifest = newer(tasks->package_manifest, task->manifest);
    if (!members->has_prerequisites || task->builds || task->found_output)
        task->replaced = nullptr;
    /* A rule that fails leaves no output either. */
    if (top->wait_status > 0)
        task->forced = nullptr;
    bool has_target = task->output != nullptr || (task->forced != nullptr && members->runs_program);
    /* A check of the build system has no target, unless it finds that it must configure again. */
    if (!has_target && members->has_prerequisites && members->runs_program && !task->builds &&
        task_ran_at(tasks, task, regeneration_us, 0))
        has_target = task->found_output = true;
    bool makes_target = members->runs_program || (members->may_write && !members->runs_build_tool);
    task->is_work = task->builds || (!is_bookkeeping(task, members) &&
                                     ((task->cpu_ns >= LEAST_WORK_NS && !members->is_front_end) ||
                                      (has_target && makes_target)));
}

void task_rules_add(Tasks *tasks, Members *members)
{
    add_rule_files(tasks, members);
    add_gone_outputs(tasks);
    int64_t regeneration_us = find_regeneration_us(tasks);
    for (size_t i = 0; i < tasks->count; i++)
        finish_task(tasks, &tasks->items[i], &members[i], regeneration_us);
}
