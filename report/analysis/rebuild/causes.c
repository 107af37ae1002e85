#include "report/analysis/rebuild/causes.h"

#include "report/analysis/graph/access.h"
#include "toolchains/build_names.h"

/* More missing outputs than this are one cause. */
constexpr size_t MOST_SINGLE_MISSING = 5;

typedef struct {
    const Tasks *tasks;
    Triggers *triggers;
    Causes causes;
    GHashTable *by_key; /* the index of each cause, plus one */
    int32_t *of_task;
    GHashTable *builder_diffs; /* of the compiles and links that do not run every time */
    bool merges_missing;
} CauseSearch;

static RootCause *at(const CauseSearch *search, int32_t index)
{
    return &g_array_index(search->causes.items, RootCause, index);
}

static void *key_of(const CauseSearch *search, Explanation root, const Task *task)
{
    uint64_t key = hash_pair(root.reason, 0);
    if (root.reason == REASON_COMMAND)
        key ^= (uintptr_t)task->last_run.diff;
    else if (task->is_expansion)
        key = hash_pair(root.reason, (uint32_t)task->invocation);
    else if (root.reason == REASON_VARIABLE)
        key = hash_text(key, task->variable->file->name);
    else if (root.reason == REASON_FORCING ||
             (root.reason == REASON_MISSING && search->merges_missing) ||
             (root.reason == REASON_REPEATED && task->builds))
        return GSIZE_TO_POINTER(key);
    else if (root.file != nullptr)
        key = file_hash(key, root.origin ?: root.file);
    else if (!task->builds)
        key = hash_text(key, task_lead(search->tasks, task)->tool);
    return GSIZE_TO_POINTER(key);
}

static int32_t cause_for(CauseSearch *search, Explanation root, const Task *task)
{
    void *key = key_of(search, root, task);
    int32_t index = GPOINTER_TO_INT(g_hash_table_lookup(search->by_key, key)) - 1;
    if (index == NONE) {
        index = (int32_t)search->causes.items->len;
        g_array_append_vals(search->causes.items,
                            &(RootCause){.root = root, .task = task, .number = index}, 1);
        g_hash_table_insert(search->by_key, key, GINT_TO_POINTER(index + 1));
    }
    RootCause *cause = at(search, index);
    if (task->is_work && cause->root_count++ == 0) {
        cause->task = task;
        cause->root = root;
    }
    cause->root.file = cause->root.file ?: root.file;
    cause->has_other_files |= task->is_work && root.file != nullptr &&
                              file_hash(0, root.file) != file_hash(0, cause->root.file);
    return index;
}

/* As against a file that was there, beside one that was missing or after it. */
static bool had_to_be_made(const Tasks *tasks, const Made *input)
{
    const Task *maker = &tasks->items[input->maker];
    return maker->missing != nullptr &&
           (!maker->found_output || maker->missing->path == input->version->path);
}

/* Of the tasks that made its inputs, one with a known cause; of those, the costliest cause. */
static const Made *choose_maker(const CauseSearch *search, const GArray *made)
{
    const Made *best = nullptr;
    int64_t best_rank = -1;
    for (guint i = 0; i < made->len; i++) {
        const Made *input = &g_array_index(made, Made, i);
        const RootCause *cause = at(search, search->of_task[input->maker]);
        bool is_same = search->tasks->contents[input->version->path] == CONTENTS_SAME &&
                       !had_to_be_made(search->tasks, input);
        int64_t rank = cause->cpu_ns + (cause->root.reason != REASON_UNKNOWN) * MAX_FIGURE +
                       !is_same * 2 * MAX_FIGURE;
        best = rank > best_rank ? input : best;
        best_rank = MAX(rank, best_rank);
    }
    return best;
}

static bool is_placeholder(const RecordedFile *file)
{
    return is_target_placeholder(file->directory, file->name);
}

static bool is_expanded(const RootCause *cause)
{
    return cause->task->is_expansion && cause->root.file == cause->task->forced->file;
}

/* A generated file that kept its contents is a root of its own, unless it had to be made. A file
 * that sets work off says more than the placeholder of the target that wrote it. */
static int32_t inherit(CauseSearch *search, const Task *task, const Made *input)
{
    int32_t index = search->of_task[input->maker];
    Explanation root = root_at(search->tasks, REASON_REWRITTEN, input->version);
    RootCause *cause = at(search, index);
    Reason reason = cause->root.reason;
    if (reason == REASON_FORCED && root.file != nullptr && task->is_work &&
        (is_placeholder(cause->root.file) || is_expanded(cause)) && !is_placeholder(root.file))
        cause->root.file = root.file;
    bool is_beside_missing = reason == REASON_MISSING && !search->merges_missing &&
                             search->tasks->items[input->maker].found_output &&
                             !had_to_be_made(search->tasks, input);
    if (root.contents != CONTENTS_SAME || root.file == nullptr || reason == REASON_REWRITTEN ||
        (reason >= REASON_FORCING && reason <= REASON_FAILED && !is_beside_missing))
        return index;
    if (reason == REASON_UNKNOWN && !search->tasks->items[input->maker].found_output &&
        search->tasks->items[input->maker].output != nullptr)
        return index;
    if (reason >= REASON_FORCED && reason != REASON_UNKNOWN) {
        cause->rewritten = root.file;
        return index;
    }
    root.origin = reason != REASON_UNKNOWN ? cause->root.file : nullptr;
    return cause_for(search, root, task);
}

/* The manifest that changed, or the file from which the build made that anew. */
static const RecordedFile *file_behind_command(const CauseSearch *search, const Task *task,
                                               const Changes *changes)
{
    int64_t end_us = task->last_run.end_us != UNKNOWN ? task->last_run.end_us : task->output_us;
    const Version *manifest =
        end_us != UNKNOWN ? new_rules_of(search->tasks, task, end_us) : nullptr;
    if (manifest == nullptr)
        return changes->changed != nullptr && task->builds ? changes->changed->file : nullptr;
    int32_t maker = triggers_maker_of(search->triggers, manifest);
    const RootCause *cause = maker != NONE ? at(search, search->of_task[maker]) : nullptr;
    return cause && cause->root.reason == REASON_CHANGED ? cause->root.file : manifest->file;
}

static bool has_option(GStrv words)
{
    while (*words != nullptr && **words != '-')
        words++;
    return *words != nullptr;
}

static bool is_link(const Tasks *tasks, const Task *task)
{
    Kind kind = task_lead(tasks, task)->kind;
    return kind == KIND_LINK || kind == KIND_ARCHIVE;
}

static bool is_check(const Explanation *root)
{
    return root->file != nullptr && is_self_check(root->file->name);
}

/* A link names a new object only because that was made, and has new flags along with its compiles.
 * A build script that ran for a reason of its own gives its package flags. */
static bool command_follows(const CauseSearch *search, const Task *task, const Made *made)
{
    const Task *maker = &search->tasks->items[made->maker];
    const Explanation *upstream = &at(search, search->of_task[made->maker])->root;
    const CommandDiff *diff = task->last_run.diff;
    if (upstream->reason == REASON_COMMAND && maker->builds && is_link(search->tasks, task))
        return true;
    if (task_script_package(search->tasks, maker) != nullptr && maker->found_output &&
        upstream->reason != REASON_UNKNOWN)
        return true;
    return !has_option(diff->added) && !has_option(diff->removed) && !is_check(upstream);
}

/* A rule that runs every time may also have another command each time, as for a date. Not so one
 * that keeps a stamp of the compilers' flags. */
static bool is_set_off_by_command(const CauseSearch *search, const Task *task, const Made *made,
                                  const RecordedFile *behind)
{
    return task->last_run.diff != nullptr && !(made && command_follows(search, task, made)) &&
           (task->forced == nullptr || behind != nullptr || task->last_run.build_diff != nullptr ||
            g_hash_table_contains(search->builder_diffs, task->last_run.diff));
}

/* Whether it would have run even if no input had been made. A tool may remove one of several
 * outputs just before it makes them again. */
static bool is_sufficient(const Task *task, Explanation own)
{
    return own.reason == REASON_NEW || own.reason == REASON_FAILED || own.reason == REASON_FORCED ||
           own.reason == REASON_VARIABLE || own.reason == REASON_LOST_LOG ||
           (own.reason == REASON_MISSING && !task->found_output);
}

/* A recipe may remove its output itself, so a changed file outranks a missing one. Not so a change
 * that an earlier build ignored, as where a makefile does not list the header. */
static bool was_ignored(const Tasks *tasks, const Task *task, const Version *changed)
{
    return task->missing != nullptr && !task->found_output && task->last_run.end_us != UNKNOWN &&
           !task->last_run.failed && changed->modified_us > task->last_run.end_us &&
           changed->modified_us < tasks->baseline_end_us;
}

static int32_t trace(CauseSearch *search, const Task *task)
{
    const Tasks *tasks = search->tasks;
    Changes changes = triggers_advance(search->triggers, task);
    const Made *made = choose_maker(search, triggers_made_inputs(search->triggers));
    const RecordedFile *behind =
        task->last_run.diff != nullptr ? file_behind_command(search, task, &changes) : nullptr;
    bool is_clean = search->causes.is_clean && !task->found_output;
    /* A makefile or a stamp of the flags is only the means by which a command's change acts. */
    if (is_set_off_by_command(search, task, made, behind) &&
        (is_clean || !is_code(changes.changed)))
        return cause_for(search, (Explanation){.reason = REASON_COMMAND, .file = behind}, task);
    if (changes.changed != nullptr && !is_clean && !was_ignored(tasks, task, changes.changed)) {
        Explanation root = triggers_root(search->triggers, changes.changed);
        /* What a failed run read is often unknown, and the contents are from before that. */
        root.contents = task->last_run.failed ? CONTENTS_UNKNOWN : root.contents;
        return cause_for(search, root, task);
    }
    if (task->forcing_option != nullptr && !is_clean)
        return cause_for(search, (Explanation){.reason = REASON_FORCING}, task);
    if (task->check != nullptr)
        return cause_for(search, (Explanation){.reason = REASON_CHANGED, .file = task->check->file},
                         task);
    Reason upstream = made ? at(search, search->of_task[made->maker])->root.reason : REASON_UNKNOWN;
    Explanation own = reason_without_trigger(tasks, task, &changes);
    if (is_clean && !is_new_source(tasks, task) && upstream > REASON_FORCING &&
        (task->missing != nullptr || task->builds || own.reason >= REASON_REPEATED))
        return cause_for(search, root_at(tasks, REASON_MISSING, task->missing), task);
    bool follows_work = upstream != REASON_UNKNOWN && tasks->items[made->maker].is_work &&
                        (own.reason != REASON_FORCED || upstream >= REASON_FORCED || is_clean);
    if (made != nullptr && (follows_work || !is_sufficient(task, own)))
        return inherit(search, task, made);
    return cause_for(search, own, task);
}

static void move_task(CauseSearch *search, size_t index, int32_t cause)
{
    const Task *task = &search->tasks->items[index];
    at(search, search->of_task[index])->cpu_ns -= task->is_work ? task->cpu_ns : 0;
    at(search, cause)->cpu_ns += task->is_work ? task->cpu_ns : 0;
    search->of_task[index] = cause;
}

/* A preparatory task with no reason of its own ran for the task that reads its output. So did a
 * package that a changed command brings in, as an optional one. */
static void adopt_preparations(CauseSearch *search, int32_t cause)
{
    const GArray *made = triggers_made_inputs(search->triggers);
    for (guint i = 0; i < made->len; i++) {
        int32_t index = g_array_index(made, Made, i).maker;
        const Task *maker = &search->tasks->items[index];
        Reason reason = at(search, search->of_task[index])->root.reason;
        bool is_brought_in = reason == REASON_MISSING && maker->last_run.baseline == 0 &&
                             at(search, cause)->root.reason == REASON_COMMAND &&
                             task_lead(search->tasks, maker)->hints->package != nullptr;
        if (is_brought_in || (maker->is_preparatory && reason == REASON_UNKNOWN))
            move_task(search, (size_t)index, cause);
    }
}

/* What a build system's check found is the source that is new, or that a command has lost. */
static void adopt_checks(CauseSearch *search)
{
    int32_t found = NONE;
    for (int32_t i = (int32_t)search->causes.items->len; i-- > 0;) {
        Reason reason = at(search, i)->root.reason;
        found = reason == REASON_NEW || (reason == REASON_COMMAND && found == NONE) ? i : found;
    }
    for (size_t i = 0; found != NONE && i < search->tasks->count; i++) {
        const Explanation *root = &at(search, search->of_task[i])->root;
        if (root->reason != REASON_COMMAND && is_check(root))
            move_task(search, i, found);
    }
}

/* Links aside, which mostly follow from the others. */
static size_t count_only_missing(const CauseSearch *search, bool *found_any)
{
    const Tasks *tasks = search->tasks;
    size_t count = 0;
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        *found_any |= task->builds && task->found_output;
        count += task->is_work && task->missing != nullptr && task->forced == nullptr &&
                 !is_link(tasks, task) && !task->last_run.failed &&
                 task->last_run.diff == nullptr && !triggers_has_changed(search->triggers, task) &&
                 !is_new_source(tasks, task);
    }
    return count;
}

/* A few missing outputs are no clean build if it compiled nothing, or under half of a full one. */
static bool is_partial(const Tasks *tasks, size_t missing)
{
    bool builds = false;
    for (size_t i = 0; i < tasks->count; i++)
        builds |= tasks->items[i].builds;
    return missing <= MOST_SINGLE_MISSING && tasks->baseline_count > 0 &&
           (!builds || tasks->full_outputs > 2 * tasks->invocations->recording->run.outputs);
}

static GHashTable *list_builder_diffs(const Tasks *tasks)
{
    GHashTable *diffs = g_hash_table_new(nullptr, nullptr);
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (task->builds && task->forced == nullptr && task->last_run.diff != nullptr)
            g_hash_table_add(diffs, (CommandDiff *)task->last_run.diff);
    }
    return diffs;
}

Causes causes_find(const Tasks *tasks)
{
    g_autoptr(Triggers) triggers = triggers_new(tasks);
    g_autoptr(GHashTable) by_key = g_hash_table_new(nullptr, nullptr);
    int32_t *of_task = g_new(int32_t, tasks->count);
    CauseSearch search = {
        tasks,
        triggers,
        {tasks, .items = g_array_new(false, false, sizeof(RootCause)), .of_task = of_task},
        by_key,
        .of_task = of_task};
    g_autoptr(GHashTable) builder_diffs = search.builder_diffs = list_builder_diffs(tasks);
    bool found_any = false;
    size_t missing = count_only_missing(&search, &found_any);
    search.causes.is_clean = missing > 0 && !found_any && !is_partial(tasks, missing);
    search.merges_missing = search.causes.is_clean || missing > MOST_SINGLE_MISSING;
    for (size_t i = 0; i < tasks->count; i++) {
        const Task *task = &tasks->items[i];
        of_task[i] = trace(&search, task);
        adopt_preparations(&search, of_task[i]);
        at(&search, of_task[i])->cpu_ns += task->is_work ? task->cpu_ns : 0;
        search.causes.total.cpu_ns += task->is_work ? task->cpu_ns : 0;
    }
    adopt_checks(&search);
    cause_list_finish(&search.causes, triggers);
    return search.causes;
}

void causes_clear(Causes *causes)
{
    g_clear_pointer(&causes->items, g_array_unref);
    g_clear_pointer(&causes->of_task, g_free);
}
