#include "report/analysis/verdict/oom.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/paths.h"
#include "recording/model/words.h"
#include "toolchains/option_words.h"

/* A script may pause for this long before it tries again. */
constexpr int64_t LONGEST_RETRY_PAUSE_NS = 60 * NS_PER_S;
/* Deeper than any real chain of drivers and shells. */
constexpr int MOST_RETRY_ANCESTORS = 64;
/* One tick: the last moments of a recording that was cut short are missing. */
constexpr int64_t UNRECORDED_NS = 250 * NS_PER_MS;
/* Headroom leaves out the kernel's own memory, so this little of it is none. */
constexpr int FULL_ONE_PART_IN = 50;
/* Memory that grows by less than this part of the limit is level. */
constexpr int STEP_ONE_PART_IN = 200;
/* A climb has stopped when memory stays level for twice as long as it did on the way up, and
 * within these bounds. The first is over two ticks. */
constexpr int PLATEAU_PER_PAUSE = 2;
constexpr int64_t SHORTEST_PLATEAU_NS = 600 * NS_PER_MS;
constexpr int64_t LONGEST_PLATEAU_NS = 10 * NS_PER_S;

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

OomOutcome oom_outcome(const Step *step, const GArray *victims)
{
    const Recording *recording = step->recording;
    bool over = !recording->running;
    if (over && !recording_is_complete(recording) && ends_at_limit(recording))
        return OOM_AT_LIMIT;
    /* The count of the build's own cgroup is proof even where no victim was seen. */
    bool killed =
        is_counted_for_build(recording->host.paging_scope) && final_sample(recording).oom_kills > 0;
    for (size_t i = 0; i < victims->len; i++)
        killed |= step_has_process(step, contributor_at(victims, i)->process->id);
    if (!killed)
        return OOM_NONE;
    return over && recording->run.wait_status != 0 ? OOM_FATAL : OOM_SURVIVED;
}

/* What failed with `victim`, and was over by `time_ns`: at most a whole run of the build tool. */
static const Invocation *attempt_of(const Invocation *all, const Invocation *victim,
                                    int64_t time_ns)
{
    for (int i = 0; i < MOST_RETRY_ANCESTORS && victim->parent != NONE; i++) {
        if (all[victim->parent].wait_status == 0 || all[victim->parent].end_ns > time_ns)
            break;
        victim = &all[victim->parent];
    }
    return victim;
}

/* What was started after `time_ns` and led to `rerun`. */
static const Invocation *retry_of(const Invocation *all, const Invocation *rerun, int64_t time_ns)
{
    for (int i = 0; i < MOST_RETRY_ANCESTORS && rerun->parent != NONE; i++) {
        if (all[rerun->parent].start_ns < time_ns)
            break;
        rerun = &all[rerun->parent];
    }
    return rerun;
}

/* A compile or link is known by its files, since its options may hold temporary names. Anything
 * else is known by its command, apart from the -j. */
static uint64_t hash_work(const Invocations *invocations, const Invocation *invocation,
                          Words *words)
{
    uint64_t hash = hash_text(HASH_START, invocation->tool);
    hash = hash_text(hash, invocation_directory(invocations, invocation));
    if (builds_a_file(invocation->kind) && invocation_file(invocation) != nullptr)
        return hash_text(hash_text(hash, invocation_file(invocation)),
                         path_name(invocation->output ?: ""));
    words_read(words, invocations->recording, invocation_command(invocations, invocation));
    for (size_t i = 1; i < words->count; i++) {
        if (!sets_slots(words->argv[i - 1], words->argv[i]))
            hash = hash_text(hash, words->argv[i]);
    }
    return hash;
}

static void charge(Spread *wasted, int64_t start_ns, int64_t end_ns)
{
    spread_add(wasted, start_ns, end_ns, end_ns - start_ns);
}

typedef struct {
    uint64_t work;
    const Invocation *victim;
    const Invocation *charged; /* the attempt that was last found to have a retry */
} LostWork;

/* Where a victim's work is done again, as in `make -j4 || make -j1`, memory is to blame for both
 * runs: the first failed, and the second leaves cores idle in order to fit. */
static void charge_retries(Spread *wasted, const Invocations *invocations, const bool *killed)
{
    const Invocation *all = invocations->items;
    g_autoptr(GHashTable) by_work =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, g_free);
    g_auto(Words) words = {};
    for (size_t i = 0; i < invocations->count; i++) {
        uint64_t work = hash_work(invocations, &all[i], &words);
        LostWork *lost = g_hash_table_lookup(by_work, &work);
        const Invocation *attempt = lost != nullptr && lost->victim->end_ns <= all[i].start_ns
                                        ? attempt_of(all, lost->victim, all[i].start_ns)
                                        : nullptr;
        if (attempt != nullptr && attempt != lost->charged) {
            const Invocation *retry = retry_of(all, &all[i], attempt->end_ns);
            bool at_once = retry->start_ns - attempt->end_ns < LONGEST_RETRY_PAUSE_NS;
            charge(wasted, attempt->start_ns, attempt->end_ns);
            charge(wasted, at_once ? attempt->end_ns : retry->start_ns, retry->end_ns);
            lost->charged = attempt;
        }
        if (killed[i]) {
            lost = g_memdup2(&(LostWork){work, &all[i], nullptr}, sizeof *lost);
            g_hash_table_replace(by_work, &lost->work, lost);
        }
    }
}

/* A victim's command may hold a temporary name, so what failed with it counts as killed too. */
static void mark_killed(const Invocation *all, int64_t index, bool *killed)
{
    do {
        killed[index] = true;
        index = all[index].parent;
    } while (index != NONE && !killed[index] && all[index].wait_status != 0);
}

void oom_charge(Timeline *timeline, const Invocations *invocations, const GArray *victims)
{
    if (victims->len == 0)
        return;
    Spread wasted = spread_start(timeline);
    g_autofree bool *killed = g_new0(bool, invocations->count);
    for (size_t i = 0; i < victims->len; i++) {
        const Contributor *victim = contributor_at(victims, i);
        charge(&wasted, victim_start_ns(victim), victim->process->end_ns);
        mark_killed(invocations->items, victim->invocation - invocations->items, killed);
    }
    charge_retries(&wasted, invocations, killed);
    g_autofree double *wasted_ns = spread_finish(&wasted);
    for (size_t i = 0; i < timeline->count; i++) {
        if (wasted_ns[i] > 0)
            timeline->slices[i].verdict = OUT_OF_MEMORY;
    }
}

const Invocation *oom_likely_victim(const Invocations *invocations, const Slice *slice)
{
    const Invocation *best = nullptr;
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *next = &invocations->items[i];
        if (next->start_ns > slice->end_ns || next->end_ns < slice->start_ns)
            continue;
        if (best == nullptr || best->kind == KIND_DRIVER ||
            (next->kind != KIND_DRIVER && next->usage.peak_rss_bytes >= best->usage.peak_rss_bytes))
            best = next;
    }
    return best;
}
