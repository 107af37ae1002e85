#include "report/analysis/verdict/victims.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "report/analysis/verdict/causes.h"
#include "report/analysis/verdict/load.h"

/* A victim needs a turn on a core, which a quota can put off for a period or two, and then frees
 * several GB a second. */
constexpr int64_t USUAL_DEATH_NS = 250 * NS_PER_MS;
constexpr int DEATH_NS_PER_BYTE = 1;
/* The kernel waits two seconds for a victim to give back its memory, and then takes it by force. */
constexpr int64_t LONGEST_DEATH_NS = 3 * NS_PER_S;
/* Counters are read within this time of their sample, and sampling notices an exit within it. */
constexpr int64_t LAG_NS = 100 * NS_PER_MS;
enum { MOST_SLICES_BACK = 64 };
/* The kernel picks the largest process, which in a full cgroup is seldom smaller than this. */
enum { LARGE_ONE_PART_IN = 10 };

/* What speaks for a process being a victim, from the strongest to the weakest. */
typedef enum { KILLED_AT_ONCE, ENDED_AT_ONCE, KILLED_LATER, EVIDENCE_COUNT } Evidence;

static bool died_of_sigkill(const Process *process)
{
    int status = (int)process->wait_status;
    return process->wait_status != UNKNOWN && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

/* Where others share the count, a kill is the build's only if the build was most of the cause. */
static bool is_kill_of_build(const Host *host, const Timeline *timeline, const Slice *slice)
{
    const Slice *before = slice > timeline->slices ? slice - 1 : slice;
    return is_counted_for_build(host->paging_scope) ||
           MAX(before->memory_bytes, slice->memory_bytes) > host->memory_bytes / 2;
}

/* Whether a kill that was counted in `slice` can be what ended the suspect. */
static bool fits(const Host *host, const Timeline *timeline, const Slice *slice,
                 const Victim *suspect, Evidence evidence)
{
    const Process *process = suspect->process;
    int64_t delay_ns = process->end_ns - slice->end_ns;
    if (process->start_ns > slice->end_ns + LAG_NS || process->end_ns < slice->start_ns - LAG_NS)
        return false;
    /* Sampling sees no exit status. */
    if (!died_of_sigkill(process))
        return evidence == ENDED_AT_ONCE && delay_ns <= LAG_NS &&
               is_kill_of_build(host, timeline, slice);
    if (evidence != KILLED_LATER)
        return delay_ns - USUAL_DEATH_NS <= suspect->bytes * DEATH_NS_PER_BYTE;
    return delay_ns <= LONGEST_DEATH_NS &&
           (is_counted_for_build(host->paging_scope) ||
            suspect->bytes > host->memory_bytes / LARGE_ONE_PART_IN);
}

/* Uses up the nearest kill that fits, if there is one. `taken` counts them for each slice. */
static bool take_kill(const Host *host, const Timeline *timeline, int64_t *taken,
                      const Victim *suspect, Evidence evidence)
{
    int64_t end_ns = suspect->process->end_ns;
    const Slice *at_end = timeline_at(timeline, end_ns);
    const Slice *starts[] = {at_end, timeline_at(timeline, end_ns + LAG_NS)};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        size_t first = (size_t)(starts[i] - timeline->slices);
        for (size_t back = 0; back <= MIN(first, MOST_SLICES_BACK); back++) {
            const Slice *slice = starts[i] - back;
            if (taken[first - back] < slice->oom_kills &&
                fits(host, timeline, slice, suspect, evidence)) {
                taken[first - back]++;
                return true;
            }
        }
    }
    return false;
}

static int largest_first(const void *a, const void *b)
{
    int64_t x = ((const Victim *)a)->bytes, y = ((const Victim *)b)->bytes;
    return (x < y) - (x > y);
}

static int by_id(const void *a, const void *b)
{
    int64_t x = ((const Victim *)a)->process->id, y = ((const Victim *)b)->process->id;
    return (x > y) - (x < y);
}

/* In the order in which the kernel would pick them. */
static GArray *find_suspects(const Recording *recording)
{
    /* The kernel may have emptied a victim before its exit was seen. */
    g_autofree int64_t *sampled_bytes = g_new0(int64_t, recording->process_count);
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        sampled_bytes[sample->process] = MAX(sampled_bytes[sample->process], sample->bytes);
    }
    GArray *suspects = g_array_new(false, false, sizeof(Victim));
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        Victim suspect = {process, MAX(process->usage.peak_rss_bytes, sampled_bytes[i])};
        if (died_of_sigkill(process) ||
            (process->wait_status == UNKNOWN && process->usage.peak_rss_bytes > 0))
            g_array_append_val(suspects, suspect);
    }
    g_array_sort(suspects, largest_first);
    return suspects;
}

/* Each kill explains one death. With memory.oom.group too, the kernel counts every process. */
GArray *oom_victims(const Recording *recording, const Timeline *timeline)
{
    GArray *victims = g_array_new(false, false, sizeof(Victim));
    if (final_sample(recording).oom_kills <= 0)
        return victims;
    g_autoptr(GArray) suspects = find_suspects(recording);
    g_autofree int64_t *taken = g_new0(int64_t, timeline->count);
    for (Evidence evidence = 0; evidence < EVIDENCE_COUNT; evidence++) {
        for (guint i = 0; i < suspects->len; i++) {
            Victim *suspect = &g_array_index(suspects, Victim, i);
            if (suspect->process != nullptr &&
                take_kill(&recording->host, timeline, taken, suspect, evidence)) {
                g_array_append_val(victims, *suspect);
                suspect->process = nullptr;
            }
        }
    }
    g_array_sort(victims, by_id);
    return victims;
}
