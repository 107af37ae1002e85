#include "report/analysis/verdict/oom.h"

#include <signal.h>
#include <sys/wait.h>

#include "recording/clock.h"
#include "report/analysis/hash.h"
#include "report/analysis/verdict/causes.h"
#include "report/analysis/verdict/load.h"

/* The kernel counts the kill, and waits two seconds for the victim to give back its memory before
 * it takes that by force. */
#define LONGEST_DEATH_NS (3 * NS_PER_S)
enum { MOST_SLICES_BACK = 64 };
/* Sampling notices an exit within this time. */
#define UNSEEN_EXIT_NS (100 * NS_PER_MS)
/* A script may pause for this long before it tries again. */
#define LONGEST_RETRY_PAUSE_NS (60 * NS_PER_S)
/* Deeper than any real chain of drivers and shells. */
enum { MOST_ANCESTORS = 64 };
/* One tick: the last moments of a recording that was cut short are missing. */
#define UNRECORDED_NS (250 * NS_PER_MS)
/* The host is not what ran out if this much of its memory was always available. */
#define AMPLE_SHARE 0.5

static size_t index_at(const Timeline *timeline, int64_t time_ns)
{
    return (size_t)(timeline_at(timeline, time_ns) - timeline->slices);
}

/* The slice that counted a kill just before `end_ns`, or NONE. */
static int64_t kill_before(const Timeline *timeline, int64_t end_ns)
{
    /* Counters are read a moment after the time of their sample. */
    size_t index = MIN(index_at(timeline, end_ns) + 1, timeline->count - 1);
    for (size_t back = 0; back <= MIN(index, MOST_SLICES_BACK); back++) {
        const Slice *slice = &timeline->slices[index - back];
        if (slice->oom_kills > 0 && slice->end_ns >= end_ns - LONGEST_DEATH_NS)
            return (int64_t)(index - back);
    }
    return NONE;
}

/* Where others share the count, a kill is the build's only if the build was most of the cause. */
static bool is_kill_of_build(const Host *host, const Timeline *timeline, size_t index)
{
    const Slice *slice = &timeline->slices[index], *before = index > 0 ? slice - 1 : slice;
    return is_counted_for_build(host->paging_scope) ||
           MAX(before->memory_bytes, slice->memory_bytes) > host->memory_bytes / 2;
}

static int largest_first(const void *a, const void *b)
{
    int64_t x = (*(const Process **)a)->usage.peak_rss_bytes;
    int64_t y = (*(const Process **)b)->usage.peak_rss_bytes;
    return (x < y) - (x > y);
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Sampling sees no exit status. Like the kernel, this picks the largest of those that ended. */
static void infer_victims(const Recording *recording, const Timeline *timeline, int64_t *explained,
                          GArray *victims)
{
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        if (process->wait_status == UNKNOWN && process->usage.peak_rss_bytes > 0 &&
            kill_before(timeline, process->end_ns) != NONE)
            g_ptr_array_add(ended, (void *)process);
    }
    g_ptr_array_sort(ended, largest_first);
    for (guint i = 0; i < ended->len; i++) {
        const Process *process = ended->pdata[i];
        size_t index = index_at(timeline, MAX(process->end_ns - UNSEEN_EXIT_NS, process->start_ns));
        size_t last =
            MIN(index_at(timeline, process->end_ns + UNSEEN_EXIT_NS), index + MOST_SLICES_BACK);
        while (index <= last && explained[index] >= timeline->slices[index].oom_kills)
            index++;
        if (index <= last && is_kill_of_build(&recording->host, timeline, index)) {
            explained[index]++;
            g_array_append_val(victims, process->id);
        }
    }
    g_array_sort(victims, compare_ids);
}

GArray *oom_victims(const Recording *recording, const Timeline *timeline)
{
    GArray *victims = g_array_new(false, false, sizeof(int64_t));
    if (final_sample(recording).oom_kills <= 0)
        return victims;
    g_autofree int64_t *explained = g_new0(int64_t, timeline->count);
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int status = (int)process->wait_status;
        bool killed =
            process->wait_status != UNKNOWN && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
        int64_t slice = killed ? kill_before(timeline, process->end_ns) : NONE;
        if (slice != NONE) {
            explained[slice]++;
            g_array_append_val(victims, process->id);
        }
    }
    infer_victims(recording, timeline, explained, victims);
    return victims;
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
        const Invocation *parent = &profile->invocations[victim->parent];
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
                    profile->invocations[rerun->parent].start_ns >= time_ns;
         i++)
        rerun = &profile->invocations[rerun->parent];
    return rerun;
}

typedef struct {
    uint64_t work;
    const Invocation *victim;
    const Invocation *charged; /* the attempt that was last found to have a retry */
} LostWork;

static uint64_t hash_work(const Profile *profile, const Invocation *invocation)
{
    uint64_t hash = hash_text(HASH_START, invocation->tool);
    hash = hash_text(hash, invocation_directory(profile, invocation));
    return hash_text(hash, invocation_file(invocation) ?: "");
}

/* Where a victim's work is done again, as in `make -j4 || make -j1`, both runs are as they are for
 * want of memory: the first failed, and the second leaves cores idle in order to fit. */
static void charge_retries(const Profile *profile, const bool *killed, int64_t *changes)
{
    g_autoptr(GHashTable) by_work =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (size_t i = 0; i < profile->invocation_count; i++) {
        const Invocation *invocation = &profile->invocations[i];
        uint64_t work = hash_work(profile, invocation);
        LostWork *lost = g_hash_table_lookup(by_work, &work);
        const Invocation *attempt = lost != NULL && lost->victim->end_ns <= invocation->start_ns
                                        ? attempt_of(profile, lost->victim, invocation->start_ns)
                                        : NULL;
        if (attempt != NULL && attempt != lost->charged) {
            const Invocation *retry = retry_of(profile, invocation, attempt->end_ns);
            bool at_once = retry->start_ns - attempt->end_ns < LONGEST_RETRY_PAUSE_NS;
            charge(&profile->timeline, changes, attempt->start_ns, attempt->end_ns);
            charge(&profile->timeline, changes, at_once ? attempt->start_ns : retry->start_ns,
                   retry->end_ns);
            lost->charged = attempt;
        }
        if (killed[i]) {
            lost = g_memdup2(&(LostWork){work, invocation, NULL}, sizeof *lost);
            g_hash_table_replace(by_work, &lost->work, lost);
        }
    }
}

/* The work of a victim is wasted, however smoothly it ran. */
static void charge_victims(Profile *profile, const GArray *victims)
{
    Timeline *timeline = &profile->timeline;
    g_autofree int64_t *changes = g_new0(int64_t, timeline->count + 1);
    g_autofree bool *killed = g_new0(bool, profile->invocation_count);
    for (guint i = 0; i < victims->len; i++) {
        const Process *victim = &profile->recording->processes[g_array_index(victims, int64_t, i)];
        charge(timeline, changes, victim->start_ns, victim->end_ns);
        killed[profile->invocation_of_process[victim->id]] = true;
    }
    charge_retries(profile, killed, changes);
    int64_t spans = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        spans += changes[i];
        if (spans > 0)
            timeline->slices[i].verdict = OUT_OF_MEMORY;
    }
}

/* At its limit, or climbing fast enough to reach it before the next sample. A cgroup that is
 * merely full of cache has all its headroom. */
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
    return left_bytes <= host->memory_bytes / AT_LIMIT_ONE_PART_IN ||
           bytes_per_ns * UNRECORDED_NS >= (double)left_bytes;
}

static OomOutcome find_outcome(const Recording *recording, const Timeline *timeline)
{
    bool over = !recording->running;
    if (over && !recording_is_complete(recording) && ends_at_limit(recording))
        return OOM_AT_LIMIT;
    /* The count of the build's own cgroup is proof even where no victim was seen. */
    if (timeline->oom_victim_count == 0 && !(is_counted_for_build(recording->host.paging_scope) &&
                                             final_sample(recording).oom_kills > 0))
        return OOM_NONE;
    return over && recording->run.wait_status != 0 ? OOM_FATAL : OOM_SURVIVED;
}

void oom_charge(Profile *profile)
{
    Timeline *timeline = &profile->timeline;
    g_autoptr(GArray) victims = oom_victims(profile->recording, timeline);
    timeline->oom_victim_count = victims->len;
    timeline->oom = find_outcome(profile->recording, timeline);
    if (victims->len > 0)
        charge_victims(profile, victims);
    if (timeline->oom == OOM_AT_LIMIT)
        timeline->slices[timeline->count - 1].verdict = OUT_OF_MEMORY;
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
