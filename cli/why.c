/* buildstat why: what set off the work of a build. */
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

/* Holds one baseline in memory at a time, and adds the path of each to `used`. */
static bool add_baselines(Tasks *tasks, Misses *misses, const char *given, GPtrArray *used,
                          GError **error)
{
    const Recording *own = tasks->invocations->recording;
    g_autoptr(GPtrArray) paths =
        given != nullptr ? baselines_list_given(own, given, error) : baselines_list(own);
    bool for_tasks = true, for_misses = true;
    for (guint i = 0; paths != nullptr && (for_tasks || for_misses) && i < paths->len; i++) {
        g_autoptr(Recording) header = recording_open_header(paths->pdata[i], nullptr);
        if (header != nullptr && history_is_superseded(tasks, header))
            continue;
        g_autoptr(GError) cause = nullptr;
        g_autoptr(Recording) recording = recording_open(paths->pdata[i], given ? error : &cause);
        if (recording == nullptr && given != nullptr)
            return false;
        if (recording == nullptr) {
            complain("%s; going on without it", cause->message);
            continue;
        }
        g_autoptr(Invocations) earlier = invocations_build(recording);
        for_tasks = for_tasks && history_add(tasks, earlier);
        for_misses = for_misses && misses_add_baseline(misses, earlier);
        g_ptr_array_add(used, g_strdup(paths->pdata[i]));
    }
    return paths != nullptr;
}

static bool why(const Options *options, GError **error)
{
    g_autofree char *path = g_strdup(options->files[0]) ?: recordings_latest(error);
    g_autoptr(Recording) recording = nullptr;
    g_autoptr(Invocations) invocations = nullptr;
    g_autoptr(Tasks) tasks = nullptr;
    g_autoptr(Misses) misses = nullptr;
    g_autoptr(GPtrArray) baselines = g_ptr_array_new_with_free_func(g_free);
    {
        g_auto(Progress) progress = {};
        progress_show(&progress, "reading the recordings");
        if (path == nullptr || (recording = recording_open(path, error)) == nullptr)
            return false;
        tasks = tasks_new(invocations = invocations_build(recording));
        misses = misses_new(tasks);
        if (!add_baselines(tasks, misses, option_text(options, "baseline"), baselines, error))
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
