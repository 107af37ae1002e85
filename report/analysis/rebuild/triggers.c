#include "report/analysis/rebuild/triggers.h"

#include "base/clock.h"
#include "base/paths.h"
#include "report/analysis/graph/access.h"
#include "report/analysis/rebuild/history.h"

/* A file server's clock may be a little ahead. */
constexpr int64_t CLOCK_SKEW_US = 2'000'000;
/* Bounds the search for a changed file beneath a directory. */
constexpr guint MOST_SEARCHED_FILES = 1000;
/* Bounds the search for a file's unseen writer. A build is configured anew before all else. */
constexpr size_t MOST_SEARCHED_WRITERS = 64;

typedef struct {
    int32_t writer, earlier_writer; /* so far: tasks, or NONE */
    int32_t first_writer;           /* in the whole build, or INT32_MAX */
    int64_t newest_us;              /* of the versions that were read */
    int64_t set_off_ns;             /* the CPU time of the tasks for which it has changed */
    const Version *before;          /* the newest that was read from before the build, or null */
    int32_t counted_task;
    int32_t unseen_writer; /* see find_unseen_writers; or NONE */
    int64_t copied_us;     /* the old time that its first writer gave it, or INT64_MIN */
    bool is_listed;        /* in changed_files */
} Path;

struct Triggers {
    const Tasks *tasks;
    int64_t start_us, future_us;
    int64_t start_error_us; /* older recordings have their start in whole seconds */
    Path *paths;
    bool *has_changed; /* by task */
    GPtrArray *changed_files;
    GArray *made;
    int32_t task;
};

/* People also date a file a little ahead, to make sure that it counts as changed. */
static inline bool is_from_this_build(const Triggers *triggers, const Task *reader,
                                      const Version *version)
{
    const Path *path = &triggers->paths[version->path];
    int64_t since_start_us = version->modified_us - triggers->start_us;
    if (version->modified_us == path->copied_us)
        return true;
    if (since_start_us < -CLOCK_LAG_US)
        return false;
    if (path->first_writer < INT32_MAX)
        return version->modified_us < triggers->future_us;
    return since_start_us >= 0 && path->set_off_ns == 0 &&
           since_start_us <=
               task_lead(triggers->tasks, reader)->end_ns / NS_PER_US + triggers->start_error_us;
}

/* The old version of what a toolchain is yet to make is no input. A compiler may link one from its
 * own cache into place and read it, and a command such as `cc -MM -MT a.o` may only name it. */
static inline bool is_yet_to_be_built(const Triggers *triggers, const Task *task,
                                      const Version *version)
{
    int32_t writer = triggers->paths[version->path].first_writer;
    return writer < INT32_MAX && writer >= task - triggers->tasks->items &&
           triggers->tasks->items[writer].builds;
}

static inline bool has_changed(const Triggers *triggers, const Task *task, const Version *version,
                               int64_t built_us)
{
    return version->modified_us > MIN(built_us, triggers->future_us) &&
           !is_from_this_build(triggers, task, version) &&
           !is_yet_to_be_built(triggers, task, version);
}

/* A link of an object that was just made also finds those newer that an interrupted or unrecorded
 * build left. They are no news. */
static bool only_follows(const Triggers *triggers, const Task *task)
{
    Kind kind = task_lead(triggers->tasks, task)->kind;
    FOR_EACH_VERSION (version, triggers->tasks,
                      kind == KIND_LINK || kind == KIND_ARCHIVE ? task->reads : NONE) {
        if (triggers->paths[version->path].first_writer < task - triggers->tasks->items)
            return true;
    }
    return false;
}

/* A generator may leave its output older than its inputs, some of which only its command names.
 * Those that the latest baseline already had are no cause where one has changed since. */
static int64_t built_us_of(const Triggers *triggers, const Task *task)
{
    const Tasks *tasks = triggers->tasks;
    int64_t built_us = only_follows(triggers, task) ? INT64_MAX : history_built_us(task);
    bool may_be_stale = !task->builds && built_us < tasks->baseline_end_us;
    FOR_EACH_VERSION (version, tasks, may_be_stale ? task->reads : NONE) {
        if (version->modified_us > tasks->baseline_end_us && !version->is_system)
            return tasks->baseline_end_us;
    }
    return built_us;
}

static void weigh_inputs(Triggers *triggers, int32_t index)
{
    const Task *task = &triggers->tasks->items[index];
    int64_t built_us = built_us_of(triggers, task);
    FOR_EACH_VERSION (version, triggers->tasks, task->reads) {
        Path *path = &triggers->paths[version->path];
        path->newest_us = MAX(path->newest_us, version->modified_us);
        if (version->modified_us == path->newest_us && version->modified_us < triggers->start_us)
            path->before = version;
        if (version->is_system || !has_changed(triggers, task, version, built_us) ||
            path->counted_task == index)
            continue;
        if (task->is_work && !path->is_listed) {
            path->is_listed = true;
            g_ptr_array_add(triggers->changed_files, (Version *)version);
        }
        path->set_off_ns += task->cpu_ns + 1;
        path->counted_task = index;
        triggers->has_changed[index] = true;
    }
}

/* The likeliest of those tasks to have been running then. NONE where two are as likely. */
static int32_t running_at(const Triggers *triggers, const int32_t *candidates, size_t count,
                          int64_t unix_us)
{
    const Tasks *tasks = triggers->tasks;
    int32_t found = NONE;
    for (size_t i = 0, best = 0; i < count; i++) {
        const Task *task = &tasks->items[candidates[i]];
        if (!task_ran_at(tasks, task, unix_us, CLOCK_LAG_US))
            continue;
        size_t rank =
            1 + triggers->has_changed[candidates[i]] + 2 * task_ran_at(tasks, task, unix_us, 0);
        if (rank >= best)
            found = rank > best ? candidates[i] : NONE;
        best = MAX(best, rank);
    }
    return found;
}

/* Without eBPF nothing shows what a generator writes besides its targets, as when CMake configures
 * a header again. Such a file is put down to the generator that was running then. */
static void find_unseen_writers(Triggers *triggers)
{
    const Tasks *tasks = triggers->tasks;
    int32_t generators[MOST_SEARCHED_WRITERS];
    size_t count = 0;
    for (size_t i = 0; i < tasks->count && count < MOST_SEARCHED_WRITERS; i++) {
        const Task *task = &tasks->items[i];
        if ((triggers->has_changed[i] || task->is_work || task->is_expansion) && !task->builds &&
            task_lead(tasks, task)->role != ROLE_BUILD_TOOL)
            generators[count++] = (int32_t)i;
    }
    for (size_t i = 0; i < tasks->version_count; i++) {
        const Version *version = &tasks->versions[i];
        Path *path = &triggers->paths[version->path];
        if (version->modified_us >= triggers->start_us && path->first_writer == INT32_MAX &&
            path->set_off_ns == 0 && path->unseen_writer == NONE)
            path->unseen_writer = running_at(triggers, generators, count, version->modified_us);
    }
}

/* The first task whose output is its own manifest, or null. */
static const Task *find_regeneration(const Tasks *tasks)
{
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (task->output && task->manifest && task->output->path == task->manifest->path)
            return task;
    }
    return nullptr;
}

/* Configuring may copy a file into the build's folder unseen, as Meson's configure_file does. */
static void find_configured_copies(Triggers *triggers)
{
    const Tasks *tasks = triggers->tasks;
    const Task *task = find_regeneration(tasks);
    if (task == nullptr)
        return;
    const char *folder = task->output->file->directory;
    g_autoptr(GHashTable) original_times = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH_VERSION (original, tasks, task->reads) {
        if (is_rule_file(tasks, original) && original->modified_us > task->output_us &&
            path_beneath(original->file->directory, folder) == nullptr)
            g_hash_table_add(original_times, (void *)&original->modified_us);
    }
    for (size_t i = 0; i < tasks->invocations->recording->file_count; i++) {
        const Version *copy = &tasks->versions[i];
        Path *path = &triggers->paths[copy->path];
        if (path->first_writer == INT32_MAX &&
            g_hash_table_contains(original_times, &copy->modified_us) &&
            path_beneath(copy->file->directory, folder) != nullptr) {
            path->unseen_writer = (int32_t)(task - tasks->items);
            path->copied_us = copy->modified_us;
        }
    }
}

/* A copy may keep the time of its original, as with `cp -p`. */
static void find_copies(Triggers *triggers)
{
    const Tasks *tasks = triggers->tasks;
    g_autoptr(GHashTable) originals = g_hash_table_new(nullptr, nullptr);
    for (int32_t i = 0; i < (int32_t)tasks->count; i++) {
        FOR_EACH_VERSION (version, tasks, !tasks->items[i].builds ? tasks->items[i].reads : NONE) {
            if (triggers->paths[version->path].first_writer != i)
                g_hash_table_add(originals,
                                 GSIZE_TO_POINTER(hash_pair(i, (uint32_t)version->modified_us)));
        }
    }
    for (const Version *version = tasks->versions; version < tasks->versions + tasks->version_count;
         version++) {
        Path *path = &triggers->paths[version->path];
        void *key = GSIZE_TO_POINTER(hash_pair(path->first_writer, (uint32_t)version->modified_us));
        if (path->first_writer < INT32_MAX && version->modified_us > 0 &&
            g_hash_table_contains(originals, key) &&
            version->modified_us != tasks->items[path->first_writer].output_us)
            path->copied_us = MAX(path->copied_us, version->modified_us);
    }
}

Triggers *triggers_new(const Tasks *tasks)
{
    const Recording *recording = tasks->invocations->recording;
    int64_t start_us = recording_start_unix_us(recording);
    Triggers *triggers = g_new(Triggers, 1);
    *triggers = (Triggers){tasks,
                           start_us,
                           start_us + recording_elapsed_ns(recording) / NS_PER_US + CLOCK_SKEW_US,
                           recording->run.started_unix_us == UNKNOWN ? G_USEC_PER_SEC : 0,
                           g_new(Path, tasks->path_count),
                           g_new0(bool, tasks->count),
                           g_ptr_array_new(),
                           g_array_new(false, false, sizeof(Made)),
                           NONE};
    for (size_t i = 0; i < tasks->path_count; i++)
        triggers->paths[i] = (Path){NONE,
                                    NONE,
                                    INT32_MAX,
                                    .newest_us = UNKNOWN,
                                    .copied_us = INT64_MIN,
                                    .counted_task = NONE,
                                    .unseen_writer = NONE};
    for (size_t i = tasks->count; i-- > 0;) {
        FOR_EACH_VERSION (version, tasks, tasks->items[i].writes)
            triggers->paths[version->path].first_writer = (int32_t)i;
    }
    find_copies(triggers);
    find_configured_copies(triggers);
    for (int32_t i = 0; i < (int32_t)tasks->count; i++)
        weigh_inputs(triggers, i);
    if (!saw_all_files(recording))
        find_unseen_writers(triggers);
    return triggers;
}

void triggers_free(Triggers *triggers)
{
    g_free(triggers->paths);
    g_free(triggers->has_changed);
    g_ptr_array_unref(triggers->changed_files);
    g_array_unref(triggers->made);
    g_free(triggers);
}

bool triggers_has_changed(const Triggers *triggers, const Task *task)
{
    return triggers->has_changed[task - triggers->tasks->items];
}

const GPtrArray *triggers_changed_files(const Triggers *triggers)
{
    return triggers->changed_files;
}

Explanation triggers_root(const Triggers *triggers, const Version *changed)
{
    bool is_future = changed->modified_us >= triggers->future_us;
    return root_at(triggers->tasks, is_future ? REASON_FUTURE : REASON_CHANGED, changed);
}

int32_t triggers_maker_of(const Triggers *triggers, const Version *version)
{
    const Path *path = &triggers->paths[version->path];
    if (path->unseen_writer != NONE)
        return path->unseen_writer < triggers->task ? path->unseen_writer : NONE;
    return path->writer != triggers->task ? path->writer : path->earlier_writer;
}

/* A generator may leave its output as it was, which another row of that file would show. */
static bool was_made(const Triggers *triggers, const Version *version, int32_t maker)
{
    int64_t modified_us = version->modified_us;
    if (modified_us == UNKNOWN && !triggers->tasks->items[maker].builds)
        modified_us = triggers->paths[version->path].newest_us;
    return modified_us == UNKNOWN || modified_us >= triggers->start_us - CLOCK_LAG_US ||
           modified_us == triggers->paths[version->path].copied_us;
}

/* Or else the newer. */
static const Version *costlier(const Triggers *triggers, const Version *a, const Version *b)
{
    if (a == nullptr)
        return b;
    int64_t more_ns = triggers->paths[b->path].set_off_ns - triggers->paths[a->path].set_off_ns;
    return more_ns > 0 || (more_ns == 0 && b->modified_us > a->modified_us) ? b : a;
}

static const Version *changed_beneath(const Triggers *triggers, const RecordedFile *tree)
{
    g_autofree char *directory = g_build_filename(tree->directory, tree->name, nullptr);
    const Version *found = nullptr;
    for (guint i = 0; i < MIN(triggers->changed_files->len, MOST_SEARCHED_FILES); i++) {
        const Version *version = triggers->changed_files->pdata[i];
        if (path_beneath(version->file->directory, directory) != nullptr)
            found = costlier(triggers, found, version);
    }
    return found;
}

static void sort_input(Triggers *triggers, const Task *task, const Version *version,
                       int64_t built_us, Changes *changes)
{
    int32_t maker = triggers_maker_of(triggers, version);
    /* A folder gets a new time from each file that is put in it, but was newer already. */
    const Version *before = triggers->paths[version->path].before;
    if (maker == NONE && before != nullptr && task->output_us != UNKNOWN &&
        before->modified_us > task->output_us && is_from_this_build(triggers, task, version))
        version = before;
    if (maker != NONE && was_made(triggers, version, maker))
        g_array_append_vals(triggers->made, &(Made){version, maker}, 1);
    else if (has_changed(triggers, task, version, built_us) && !version->is_system)
        changes->changed = costlier(triggers, changes->changed, version);
    else if (has_changed(triggers, task, version, built_us))
        changes->system = version;
    else if (triggers->paths[version->path].writer == triggers->task ||
             is_yet_to_be_built(triggers, task, version))
        return;
    else if (is_from_this_build(triggers, task, version))
        changes->unmade = version;
    else if (task->output_us != UNKNOWN && version->modified_us > task->output_us &&
             (changes->newer == nullptr || version->modified_us > changes->newer->modified_us))
        changes->newer = version;
}

/* A file that a build script follows, and that was written while it ran. */
static const Version *find_own_input(const Triggers *triggers, const Task *task)
{
    const Tasks *tasks = triggers->tasks;
    bool is_script = task->found_output && task_script_package(tasks, task) != nullptr;
    FOR_EACH_VERSION (version, tasks, is_script && task->tree == nullptr ? task->reads : NONE) {
        const Path *path = &triggers->paths[version->path];
        if (is_rule_file(tasks, version) &&
            (path->first_writer == triggers->task || path->unseen_writer == triggers->task))
            return version;
    }
    return nullptr;
}

Changes triggers_advance(Triggers *triggers, const Task *task)
{
    const Tasks *tasks = triggers->tasks;
    triggers->task = (int32_t)(task - tasks->items);
    FOR_EACH_VERSION (version, tasks, task->writes) {
        Path *path = &triggers->paths[version->path];
        path->earlier_writer = triggers_maker_of(triggers, version);
        path->writer = triggers->task;
    }
    Changes changes = {.own = find_own_input(triggers, task)};
    g_array_set_size(triggers->made, 0);
    int64_t built_us = built_us_of(triggers, task);
    int64_t old_us = MIN(task->output_us != UNKNOWN ? task->output_us : built_us,
                         triggers->start_us - CLOCK_LAG_US - 1);
    FOR_EACH_VERSION (version, tasks, task->reads) {
        if (version->modified_us > old_us || version->modified_us == UNKNOWN)
            sort_input(triggers, task, version, built_us, &changes);
    }
    if (changes.changed == nullptr && triggers->made->len == 0 && task->tree != nullptr)
        changes.changed = changed_beneath(triggers, task->tree->file);
    return changes;
}

const GArray *triggers_made_inputs(const Triggers *triggers)
{
    return triggers->made;
}
