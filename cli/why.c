/* buildstat why: what set off the work of a build. */
#include "base/side_task.h"
#include "cli/analysis.h"
#include "cli/baselines.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/recordings.h"
#include "recording/read/load.h"
#include "report/analysis/rebuild/history.h"
#include "report/analysis/rebuild/miss_groups.h"
#include "report/analysis/rebuild/task_forming.h"
#include "report/format/causes.h"
#include "report/format/miss_causes.h"

static const Option OPTIONS[] = {
    {"baseline", 0, OPTION_FILE, "FILE", "An earlier recording, or a folder of them", nullptr},
    {},
};

/* A recording and its invocations, or else the error. */
typedef struct {
    const char *path;
    Recording *recording;
    Invocations *invocations;
    GError *error;
} Loaded;

static void load(void *data)
{
    Loaded *loaded = data;
    loaded->recording = recording_open(loaded->path, &loaded->error);
    if (loaded->recording != nullptr)
        loaded->invocations = invocations_build(loaded->recording);
}

static void loaded_clear(Loaded *loaded)
{
    g_clear_pointer(&loaded->invocations, invocations_free);
    g_clear_pointer(&loaded->recording, recording_free);
    g_clear_error(&loaded->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

static bool is_loaded(Loaded *loaded, GError **error)
{
    if (loaded->error != nullptr)
        g_propagate_error(error, g_steal_pointer(&loaded->error));
    return loaded->recording != nullptr;
}

/* Holds one baseline in memory at a time, in `earlier`, which has the first. Adds the path of each
 * to `used`. One that cannot be read is skipped, unless it was given. */
static bool add_baselines(Tasks *tasks, Misses *misses, const GPtrArray *paths, bool are_given,
                          Loaded *earlier, GPtrArray *used, GError **error)
{
    bool for_tasks = true, for_misses = true;
    for (guint i = 0; (for_tasks || for_misses) && i < paths->len; i++, loaded_clear(earlier)) {
        earlier->path = paths->pdata[i];
        g_autoptr(Recording) header = recording_open_header(earlier->path, nullptr);
        if (header != nullptr && history_is_superseded(tasks, header))
            continue;
        if (i > 0)
            load(earlier);
        if (are_given && !is_loaded(earlier, error))
            return false;
        if (earlier->recording == nullptr) {
            complain("%s; going on without it", earlier->error->message);
            continue;
        }
        for_tasks = for_tasks && history_add(tasks, earlier->invocations);
        for_misses = for_misses && misses_add_baseline(misses, earlier->invocations);
        g_ptr_array_add(used, g_strdup(earlier->path));
    }
    return true;
}

static GPtrArray *list_baselines(const char *path, const char *given, GError **error)
{
    g_autoptr(Recording) own = path != nullptr ? recording_open_header(path, error) : nullptr;
    if (own == nullptr)
        return nullptr;
    return given != nullptr ? baselines_list_given(own, given, error) : baselines_list(own);
}

static bool why(const Options *options, GError **error)
{
    const char *given = option_text(options, "baseline");
    g_autofree char *path = g_strdup(options->files[0]) ?: recordings_latest(error);
    g_autoptr(GPtrArray) paths = list_baselines(path, given, error);
    if (paths == nullptr)
        return false;
    g_auto(Loaded) own = {.path = path};
    g_autoptr(Tasks) tasks = nullptr;
    g_autoptr(Misses) misses = nullptr;
    g_autoptr(GPtrArray) baselines = g_ptr_array_new_with_free_func(g_free);
    {
        g_auto(Progress) progress = {};
        progress_show(&progress, "reading the recordings");
        g_auto(Loaded) earlier = {.path = paths->len > 0 ? paths->pdata[0] : nullptr};
        g_autoptr(SideTask) loading = paths->len > 0 ? side_task_start(load, &earlier) : nullptr;
        load(&own);
        if (!is_loaded(&own, error))
            return false;
        tasks = tasks_new(own.invocations);
        misses = misses_new(tasks);
        g_clear_pointer(&loading, side_task_finish);
        if (!add_baselines(tasks, misses, paths, given != nullptr, &earlier, baselines, error))
            return false;
    }
    g_auto(Causes) causes = causes_find(tasks);
    g_autoptr(Document) document = causes_as_document(&causes);
    g_autoptr(GArray) miss_groups = miss_groups_find(tasks, misses);
    miss_causes_add_to_document(document, &causes, miss_groups);
    g_autoptr(json_object) json =
        g_str_equal(options->format, "json") ? causes_as_json(&causes, baselines) : nullptr;
    if (json != nullptr)
        json_set(json, "cache_misses", miss_causes_as_json(&causes, miss_groups));
    return output_answer(options, document, json, error);
}

const Subcommand WHY_COMMAND = {
    .name = "why",
    .purpose = "Why a build did the work that it did",
    .operands = "[FILE]",
    .summary = "Traces each compile, link and other step to what set it off: a changed file or\n"
               "flag, a missing output, or a rule that runs every time. The baseline defaults\n"
               "to the earlier recordings made in the same directory.",
    .examples = "  buildstat why\n"
                "  buildstat why after.buildstat --baseline before.buildstat\n"
                "  buildstat why --format json | jq -r '.causes[0].path'",
    .options = OPTIONS,
    .formats = page_formats,
    .max_files = 1,
    .run = why,
};
