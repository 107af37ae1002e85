#include "cli/history.h"

#include <malloc.h>

#include "base/hash.h"
#include "cli/recordings.h"
#include "cli/runs.h"
#include "recording/model/words.h"
#include "recording/read/load.h"
#include "report/analysis/plan/past_jobs.h"

/* The build waits meanwhile, for about a second if there are so many. */
constexpr size_t ENOUGH_PROCESSES = 100'000;
/* An earlier run of the same command that did not do this much more has little to add. */
constexpr double MORE_WORK_FACTOR = 1.25;

/* A successful build that has been read. */
typedef struct {
    uint64_t command;
    int64_t cpu_ns;
} Known;

static Known describe(const Recording *recording)
{
    g_auto(Words) words = {};
    words_read(&words, recording, recording->run.command);
    Known known = {HASH_START, recording->run.reaped_cpu_ns};
    for (size_t i = 0; i < words.count; i++)
        known.command = hash_text(known.command, words.argv[i]);
    return known;
}

static bool is_covered(const GArray *read, Known build)
{
    for (guint i = 0; i < read->len; i++) {
        const Known *later = &g_array_index(read, Known, i);
        if (later->command == build.command &&
            (double)build.cpu_ns <= MORE_WORK_FACTOR * (double)later->cpu_ns)
            return true;
    }
    return false;
}

/* `paths` are the newest first. Those that cannot be read are passed over, unless they `must` be.
 */
static bool add_recordings(Plan *plan, const GPtrArray *paths, bool must, GError **error)
{
    g_autoptr(GArray) read = g_array_new(false, false, sizeof(Known));
    size_t processes = 0;
    for (guint i = 0; i < paths->len && processes < ENOUGH_PROCESSES; i++) {
        g_autoptr(Recording) header = recording_open_header(paths->pdata[i], nullptr);
        if (header != nullptr && is_covered(read, describe(header)))
            continue;
        g_autoptr(Recording) recording = recording_open(paths->pdata[i], must ? error : nullptr);
        if (recording == nullptr && must)
            return false;
        if (recording == nullptr)
            continue;
        plan_add_recording(plan, recording);
        processes += recording->process_count;
        if (recording->run.wait_status == 0 && !recording_is_sampled(recording))
            g_array_append_vals(read, (Known[]){describe(recording)}, 1);
    }
    return true;
}

Plan *history_read(const char *given, GError **error)
{
    g_autoptr(GPtrArray) paths = given != nullptr ? runs_list(given, error) : recordings_list(".");
    for (guint i = 0; given != nullptr && paths != nullptr && i < paths->len; i++)
        g_ptr_array_insert(paths, 0, g_ptr_array_steal_index(paths, i));
    g_autoptr(Plan) plan = plan_new();
    if (paths == nullptr || !add_recordings(plan, paths, given != nullptr, error)) {
        g_prefix_error(error, "--history: ");
        return nullptr;
    }
    /* This process stays for the whole build, within its memory. */
    malloc_trim(0);
    return g_steal_pointer(&plan);
}
