#include "report/analysis/verdict/oom.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/paths.h"
#include "recording/model/words.h"
#include "report/analysis/verdict/causes.h"
#include "report/analysis/verdict/load.h"
#include "report/analysis/verdict/victims.h"

/* A script may pause for this long before it tries again. */
constexpr int64_t LONGEST_RETRY_PAUSE_NS = 60 * NS_PER_S;
/* Deeper than any real chain of drivers and shells. */
enum { MOST_ANCESTORS = 64 };
/* One tick: the last moments of a recording that was cut short are missing. */
constexpr int64_t UNRECORDED_NS = 250 * NS_PER_MS;
/* Headroom leaves out the kernel's own memory, so this little of it is none. */
enum { FULL_ONE_PART_IN = 50 };
/* Memory that grows by less than this part of the limit is level. */
enum { STEP_ONE_PART_IN = 200 };
/* A climb has stopped when memory stays level for twice as long as it did on the way up, and
 * within these bounds. The first is over two ticks. */
enum { PLATEAU_PER_PAUSE = 2 };
constexpr int64_t SHORTEST_PLATEAU_NS = 600 * NS_PER_MS;
constexpr int64_t LONGEST_PLATEAU_NS = 10 * NS_PER_S;
/* The host is not what ran out if this much of its memory was always available. */
constexpr double AMPLE_SHARE = 0.5;

static size_t index_at(const Timeline *timeline, int64_t time_ns)
{
    return (size_t)(timeline_at(timeline, time_ns) - timeline->slices);
}

/* `changes` holds, for each slice, how many more charged spans cover it than the one before. */
static void charge(const Timeline *timeline, int64_t *changes, int64_t start_ns, int64_t end_ns)
{
    changes[index_at(timeline, start_ns)]++;
    changes[index_at(timeline, end_ns) + 1]--;
}

/* What failed with `victim`, and was over by `time_ns`: at most a whole run of make. */
static const Invocation *attempt_of(const Profile *profile, const Invocation *victim,
                                    int64_t time_ns)
{
    for (int i = 0; i < MOST_ANCESTORS && victim->parent != NONE; i++) {
        const Invocation *parent = &profile->invocations->items[victim->parent];
        if (parent->wait_status == 0 || parent->end_ns > time_ns)
            break;
        victim = parent;
    }
    return victim;
}

/* What was started after `time_ns` and led to `rerun`. */
static const Invocation *retry_of(const Profile *profile, const Invocation *rerun, int64_t time_ns)
{
    for (int i = 0; i < MOST_ANCESTORS && rerun->parent != NONE &&
                    profile->invocations->items[rerun->parent].start_ns >= time_ns;
         i++)
        rerun = &profile->invocations->items[rerun->parent];
    return rerun;
}

typedef struct {
    uint64_t work;
    const Invocation *victim;
    const Invocation *charged; /* the attempt that was last found to have a retry */
} LostWork;

static bool is_number(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0';
}

/* -j, -j4, --jobs or --jobs=4. */
static bool is_jobs_option(const char *word)
{
    return g_str_has_prefix(word, "--jobs") ||
           (g_str_has_prefix(word, "-j") && is_number(word + 2));
}

/* A compile or link is known by its files, since its options may hold temporary names. Anything
 * else is known by its command, apart from the number of jobs. */
static uint64_t hash_work(const Profile *profile, const Invocation *invocation, Words *words)
{
    uint64_t hash = hash_text(HASH_START, invocation->tool);
    hash = hash_text(hash, invocation_directory(profile->invocations, invocation));
    if (builds_a_file(invocation->kind) && invocation_file(invocation) != nullptr)
        return hash_text(hash_text(hash, invocation_file(invocation)),
                         path_name(invocation->output ?: ""));
    words_read(words, profile->recording, invocation_command(profile->invocations, invocation));
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->argv[i];
        if (!is_jobs_option(word) && !(is_jobs_option(words->argv[i - 1]) && is_number(word)))
            hash = hash_text(hash, word);
    }
    return hash;
}

/* A victim's command may hold a temporary name, so what failed with it counts as killed too. */
static void mark_killed(const Profile *profile, int32_t index, bool *killed)
{
    do {
        killed[index] = true;
        index = profile->invocations->items[index].parent;
    } while (index != NONE && !killed[index] &&
             profile->invocations->items[index].wait_status != 0);
}

/* Where a victim's work is done again, as in `make -j4 || make -j1`, both runs are as they are for
 * want of memory: the first failed, and the second leaves cores idle in order to fit. */
static void charge_retries(const Profile *profile, const bool *killed, int64_t *changes)
{
    g_autoptr(GHashTable) by_work =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, g_free);
    g_auto(Words) words = {};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        uint64_t work = hash_work(profile, invocation, &words);
        LostWork *lost = g_hash_table_lookup(by_work, &work);
        const Invocation *attempt = lost != nullptr && lost->victim->end_ns <= invocation->start_ns
                                        ? attempt_of(profile, lost->victim, invocation->start_ns)
                                        : nullptr;
        if (attempt != nullptr && attempt != lost->charged) {
            const Invocation *retry = retry_of(profile, invocation, attempt->end_ns);
            bool at_once = retry->start_ns - attempt->end_ns < LONGEST_RETRY_PAUSE_NS;
            charge(&profile->verdicts->timeline, changes, attempt->start_ns, attempt->end_ns);
            charge(&profile->verdicts->timeline, changes,
                   at_once ? attempt->start_ns : retry->start_ns, retry->end_ns);
            lost->charged = attempt;
        }
        if (killed[i]) {
            lost = g_memdup2(&(LostWork){work, invocation, nullptr}, sizeof *lost);
            g_hash_table_replace(by_work, &lost->work, lost);
        }
    }
}

/* The work of a victim is wasted, however smoothly it ran. */
static void charge_victims(Profile *profile, const GArray *victims)
{
    Timeline *timeline = &profile->verdicts->timeline;
    g_autofree int64_t *changes = g_new0(int64_t, timeline->count + 1);
    g_autofree bool *killed = g_new0(bool, profile->invocations->count);
    for (guint i = 0; i < victims->len; i++) {
        const Process *victim = g_array_index(victims, Victim, i).process;
        charge(timeline, changes, victim->start_ns, victim->end_ns);
        mark_killed(profile, profile->invocations->of_process[victim->id], killed);
    }
    charge_retries(profile, killed, changes);
    int64_t spans = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        spans += changes[i];
        if (spans > 0)
            timeline->slices[i].verdict = OUT_OF_MEMORY;
    }
}

/* Whether memory had stopped growing by the last sample, and was not just between two steps. */
static bool ends_level(const Recording *recording)
{
    const Host *host = &recording->host;
    const Sample *level = &recording->samples[recording->sample_count - 1];
    int64_t plateau_ns = UNKNOWN, pause_ns = 0, end_ns = level->time_ns;
    for (size_t i = recording->sample_count; i-- > 0;) {
        const Sample *sample = &recording->samples[i];
        int64_t left_bytes = sample_headroom_bytes(host, sample);
        if (left_bytes - sample_headroom_bytes(host, level) < host->memory_bytes / STEP_ONE_PART_IN)
            continue;
        if (plateau_ns == UNKNOWN)
            plateau_ns = end_ns - sample->time_ns;
        else
            pause_ns = MAX(pause_ns, level->time_ns - sample->time_ns);
        level = sample;
        if (left_bytes > host->memory_bytes / 2)
            break;
    }
    return (plateau_ns != UNKNOWN ? plateau_ns : end_ns) >
           CLAMP(pause_ns * PLATEAU_PER_PAUSE, SHORTEST_PLATEAU_NS, LONGEST_PLATEAU_NS);
}

/* At its limit, near it and still growing, or climbing fast enough to reach it before the next
 * sample. A cgroup that is merely full of cache has all its headroom. */
static bool ends_at_limit(const Recording *recording)
{
    const Host *host = &recording->host;
    if (recording->sample_count == 0)
        return false;
    const Sample *last = &recording->samples[recording->sample_count - 1];
    const Sample *before = recording->sample_count > 1 ? last - 1 : last;
    int64_t left_bytes = sample_headroom_bytes(host, last);
    if (left_bytes == UNKNOWN || left_bytes > host->memory_bytes / 2)
        return false;
    double bytes_per_ns = (double)(sample_headroom_bytes(host, before) - left_bytes) /
                          (double)MAX(last->time_ns - before->time_ns, NS_PER_MS);
    return left_bytes <= host->memory_bytes / FULL_ONE_PART_IN ||
           (left_bytes <= host->memory_bytes / AT_LIMIT_ONE_PART_IN && !ends_level(recording)) ||
           bytes_per_ns * UNRECORDED_NS >= (double)left_bytes;
}

static OomOutcome find_outcome(const Recording *recording, bool has_victims)
{
    bool over = !recording->running;
    if (over && !recording_is_complete(recording) && ends_at_limit(recording))
        return OOM_AT_LIMIT;
    /* The count of the build's own cgroup is proof even where no victim was seen. */
    if (!has_victims && !(is_counted_for_build(recording->host.paging_scope) &&
                          final_sample(recording).oom_kills > 0))
        return OOM_NONE;
    return over && recording->run.wait_status != 0 ? OOM_FATAL : OOM_SURVIVED;
}

void oom_charge(Profile *profile)
{
    Timeline *timeline = &profile->verdicts->timeline;
    g_autoptr(GArray) victims = oom_victims(profile->recording, timeline);
    timeline->oom_victim_count = victims->len;
    if (victims->len > 0)
        charge_victims(profile, victims);
    /* The whole is as short of memory as its worst step. */
    timeline->memory_limit_bytes = binding_memory_bytes(profile->recording);
    for (size_t i = 0; i < recording_step_count(profile->recording); i++) {
        Step step = recording_step(profile->recording, i);
        bool has_victims = false;
        for (guint v = 0; v < victims->len; v++)
            has_victims |= step_has_process(&step, g_array_index(victims, Victim, v).process->id);
        OomOutcome outcome = find_outcome(step.recording, has_victims);
        int64_t end_ns = step.start_ns + step.recording->run.wall_ns;
        if (outcome == OOM_AT_LIMIT)
            timeline->slices[index_at(timeline, end_ns - 1)].verdict = OUT_OF_MEMORY;
        if (outcome > timeline->oom) {
            timeline->oom = outcome;
            timeline->memory_limit_bytes = binding_memory_bytes(step.recording);
        }
    }
}

/* Where no victim was seen: the largest job that ran in the slice, or else the innermost driver. */
static const Invocation *likely_victim(const Profile *profile, const Slice *slice)
{
    const Invocation *best = nullptr;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *next = &profile->invocations->items[i];
        if (next->start_ns > slice->end_ns || next->end_ns < slice->start_ns)
            continue;
        if (best == nullptr || best->kind == KIND_DRIVER ||
            (next->kind != KIND_DRIVER && next->usage.peak_rss_bytes >= best->usage.peak_rss_bytes))
            best = next;
    }
    return best;
}

void oom_blame_stages(Profile *profile)
{
    const Timeline *timeline = &profile->verdicts->timeline;
    g_autoptr(GArray) victims = oom_victims(profile->recording, timeline);
    for (guint i = 0; i < victims->len; i++) {
        int64_t process = g_array_index(victims, Victim, i).process->id;
        const Invocation *victim =
            &profile->invocations->items[profile->invocations->of_process[process]];
        profile->stages->items[stage_index_of(profile->stages, victim)].verdict = OUT_OF_MEMORY;
    }
    if (timeline->oom == OOM_FATAL && victims->len > 0)
        return;
    const Slice *slice = &timeline->slices[timeline->count - 1];
    while (timeline->oom == OOM_FATAL && slice > timeline->slices && slice->oom_kills <= 0)
        slice--;
    const Invocation *victim = likely_victim(profile, slice);
    if (victim != nullptr)
        profile->stages->items[stage_index_of(profile->stages, victim)].verdict = OUT_OF_MEMORY;
}

int64_t binding_memory_bytes(const Recording *recording)
{
    const Host *host = &recording->host;
    if (host->memory_bytes < host->total_memory_bytes || recording->sample_count == 0)
        return host->memory_bytes;
    double ample_bytes = (double)host->total_memory_bytes * AMPLE_SHARE;
    for (size_t i = 0; i < recording->sample_count; i++) {
        if ((double)recording->samples[i].available_memory_bytes < ample_bytes)
            return host->memory_bytes;
    }
    /* Unless the files that it reads are more than the host can cache. */
    Sample last = final_sample(recording);
    bool cache_was_small = last.cache_bytes > 0 && (double)last.cache_bytes < ample_bytes / 2;
    return cache_was_small || !has_turned_cache_over(&last) ? UNKNOWN : host->memory_bytes;
}
