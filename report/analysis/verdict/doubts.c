/* How far the verdict can be trusted. */
#include <string.h>

#include "base/clock.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "recording/model/words.h"
#include "report/analysis/verdict/causes.h"
#include "report/analysis/verdict/load.h"
#include "report/analysis/verdict/oom.h"
#include "report/analysis/verdict/passes.h"
#include "report/units.h"

const char *const CONFIDENCE_NAMES[CONFIDENCE_COUNT] = {"low", "medium", "high"};

/* Programs that hand their work to a server, which may have been running before the build. */
static const char CLIENTS[] = "bazel bazelisk buck2 buildctl distcc docker docker-buildx gradle "
                              "gradlew icecc mvnd nerdctl nix nix-build pants podman rewrapper "
                              "sbtn sccache ssh";

/* A share that is large enough to change the verdict if it was misjudged. */
constexpr double WEIGHTY_SHARE = 0.2;
constexpr double CLOSE_CALL_SHARE = 0.1;
/* A server that works for the build uses at least this much while the build sleeps. */
constexpr double SERVER_CORES = 0.3;
constexpr int64_t SHORTEST_SERVED_NS = 300 * NS_PER_MS;
/* Ten of the host's ticks. */
constexpr int64_t SHORTEST_SURE_NS = 100 * NS_PER_MS;

/* A wrapper such as sccache is folded into its compiler's invocation, so this looks at every exec.
 * The second word is the script, where the first is its interpreter. */
static char *find_client(const Profile *profile)
{
    const Recording *recording = profile->recording;
    g_auto(Words) words = {};
    for (size_t index = 0; index < recording->exec_count; index++) {
        const Exec *exec = &recording->execs[index];
        if (profile->verdicts->timeline
                .waiting_ns[profile->invocations->of_process[exec->process]] < NS_PER_MS)
            continue;
        words_read_first(&words, recording, exec->command, 2);
        for (size_t i = 0; i < words.count; i++) {
            const char *word = words.argv[i], *name = path_name(word);
            if ((i == 0 || name != word) && is_listed(name, CLIENTS))
                return g_strdup(name);
        }
    }
    return nullptr;
}

static double others_cores_while_waiting(const Timeline *timeline)
{
    double others_ns = 0, waiting_ns = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        const Slice *slice = &timeline->slices[i];
        double waiting = slice->verdict.shares[BOUND_WAITING];
        others_ns += waiting * (double)MAX(slice->others_cpu_ns, 0);
        waiting_ns += waiting * (double)(slice->end_ns - slice->start_ns);
    }
    return waiting_ns > 0 ? others_ns / waiting_ns : 0;
}

/* The blind spot, where the build seems to have slept while something else did its work. */
static char *describe_server(const Profile *profile)
{
    g_autoptr(GArray) sleepers = sleepers_of(profile);
    const Sleeper *sleeper = nullptr;
    int64_t waiting_ns = 0;
    for (guint i = 0; i < sleepers->len; i++) {
        const Sleeper *next = &g_array_index(sleepers, Sleeper, i);
        if (strcmp(next->longest->tool, "sleep") != 0) {
            sleeper = sleeper ?: next;
            waiting_ns += next->waiting_ns;
        }
    }
    if (waiting_ns < SHORTEST_SERVED_NS ||
        share_of(waiting_ns, profile->recording->run.wall_ns) < WEIGHTY_SHARE)
        return nullptr;

    g_autofree char *client = find_client(profile);
    if (client != nullptr)
        return g_strdup_printf(
            "%s hands its work to a daemon or server outside the build, which is "
            "not measured; the build waited for %s",
            client, show_duration(waiting_ns).text);
    double cores = others_cores_while_waiting(&profile->verdicts->timeline);
    if (cores < MIN(SERVER_CORES, host_cpus(&profile->recording->host) / 2))
        return nullptr;
    g_autoptr(GArray) neighbours = neighbours_of(profile->recording, false);
    return g_strdup_printf("while %s slept for %s, %s outside the build kept %s busy: if that is a "
                           "daemon working for the build, its work is not measured",
                           sleeper->longest->tool, show_duration(waiting_ns).text,
                           neighbours->len > 0 ? g_array_index(neighbours, Neighbour, 0).name
                                               : "something",
                           show_cores(cores).text);
}

bool is_too_short_to_judge(const Recording *recording)
{
    return recording->run.wall_ns < SHORTEST_SURE_NS;
}

static const char *grave_doubt(const Profile *profile)
{
    const Recording *recording = profile->recording;
    if (is_too_short_to_judge(recording) && !died_of_oom(profile))
        return "the build was too short to judge";
    if (recording->sample_count == 0)
        return "the recording has no samples, so stalls cannot be told from sleep";
    return nullptr;
}

static const char *slight_doubt(const Profile *profile)
{
    const Host *host = &profile->recording->host;
    const Verdict *verdict = &profile->verdicts->whole;
    const double *shares = verdict->shares;
    if (profile->verdicts->timeline.oom == OOM_AT_LIMIT)
        return "the recording ends too soon to show the kill itself";
    if (profile->verdicts->timeline.oom == OOM_FATAL)
        return nullptr;
    if (!recording_is_complete(profile->recording) && !profile->recording->running)
        return "the recording was cut short, and does not show why";
    if (shares[BOUND_MEMORY] > WEIGHTY_SHARE && profile->verdicts->timeline.oom == OOM_NONE &&
        !is_counted_for_build(host->paging_scope) && host->memory_bytes == host->total_memory_bytes)
        return "paging was counted for other programs too";
    /* What a kill cost is no stall. */
    double stalled =
        shares[BOUND_DISK] + (profile->verdicts->timeline.oom ? 0 : shares[BOUND_MEMORY]);
    if (stalled + shares[BOUND_WAITING] > WEIGHTY_SHARE) {
        if (host->pressure_scope == nullptr)
            return "this kernel has no pressure files, so stalls are inferred from process states";
        if (!is_counted_for_build(host->pressure_scope))
            return "the build had no pressure files of its own, so stalls are inferred from "
                   "process states";
    }
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (bound != verdict->bound && shares[verdict->bound] - shares[bound] < CLOSE_CALL_SHARE)
            return "another bound is nearly as large";
    }
    return nullptr;
}

void verdict_doubt(Profile *profile)
{
    Timeline *timeline = &profile->verdicts->timeline;
    g_autofree char *server = describe_server(profile);
    if (server != nullptr)
        g_ptr_array_add(profile->blind_spots, g_string_chunk_insert(profile->storage, server));
    timeline->unseen_work = server != nullptr;
    const char *grave = server ? "work may have gone on outside the build" : grave_doubt(profile);
    timeline->doubt = grave ?: slight_doubt(profile);
    timeline->confidence = grave             ? CONFIDENCE_LOW
                           : timeline->doubt ? CONFIDENCE_MEDIUM
                                             : CONFIDENCE_HIGH;
}
