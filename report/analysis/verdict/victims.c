/* Which of the build's processes the OOM killer took. The kernel gives only a count. */
#include "report/analysis/verdict/oom.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"

/* A victim needs a turn on a core, which a quota can put off for a period or two, and then frees
 * several GB a second. */
constexpr int64_t USUAL_DEATH_NS = 250 * NS_PER_MS;
constexpr int DEATH_NS_PER_BYTE = 1;
/* The kernel waits two seconds for a victim to give back its memory, and then takes it by force. */
constexpr int64_t LONGEST_DEATH_NS = 3 * NS_PER_S;
/* Counters are read within this time of their sample, and sampling notices an exit within it. */
constexpr int64_t SAMPLE_LAG_NS = 100 * NS_PER_MS;
/* Bounds the work on a recording whose samples are absurdly close. */
constexpr size_t MOST_SLICES_BACK = 64;
/* The kernel picks the largest process, which in a full cgroup is seldom smaller than this. */
constexpr int LARGE_ONE_PART_IN = 10;

/* What speaks for a process being a victim, from the strongest to the weakest. */
typedef enum { KILLED_AT_ONCE, ENDED_AT_ONCE, KILLED_LATER, ENDED_LATER, SIGN_COUNT } Sign;

/* What the memory samples show of a process. The kernel may empty a victim well before it exits. */
typedef struct {
    int64_t most_bytes;
    int64_t emptied_ns; /* or 0 */
} Sampled;

typedef struct {
    const Host *host;
    const Sampled *sampled; /* by process */
    const Timeline *timeline;
    int64_t *explained; /* for each slice, how many of its kills have a victim */
} Kills;

static bool died_of_sigkill(const Process *process)
{
    int status = (int)process->wait_status;
    return process->wait_status != UNKNOWN && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

/* Whether a kill that was counted in `slice` can be what ended the suspect. Where others share the
 * count, it is the build's only if the build was much of the cause. */
static bool fits(const Kills *kills, const Slice *slice, const Contributor *suspect, Sign sign)
{
    const Process *process = suspect->process;
    const Slice *before = slice > kills->timeline->slices ? slice - 1 : slice;
    bool is_own_count = is_counted_for_build(kills->host->paging_scope);
    int64_t emptied_ns = died_of_sigkill(process) ? 0 : kills->sampled[process->id].emptied_ns;
    int64_t death_ns = MIN(emptied_ns ?: INT64_MAX, process->end_ns);
    int64_t limit_bytes = kills->host->memory_bytes, delay_ns = death_ns - slice->end_ns;
    bool is_usual_delay = delay_ns - USUAL_DEATH_NS <= suspect->amount * DEATH_NS_PER_BYTE;
    if (process->start_ns > slice->end_ns + SAMPLE_LAG_NS ||
        death_ns < slice->start_ns - SAMPLE_LAG_NS)
        return false;
    /* Sampling sees no exit status. */
    if (!died_of_sigkill(process))
        return ((sign == ENDED_AT_ONCE && delay_ns <= SAMPLE_LAG_NS) ||
                (sign == ENDED_LATER && is_usual_delay)) &&
               (is_own_count || MAX(before->memory_bytes, slice->memory_bytes) > limit_bytes / 2);
    if (sign != KILLED_LATER)
        return is_usual_delay;
    return delay_ns <= LONGEST_DEATH_NS &&
           (is_own_count || suspect->amount > limit_bytes / LARGE_ONE_PART_IN);
}

/* Uses up the latest kill that fits, if one was counted by `time_ns`. */
static bool take_kill(Kills *kills, int64_t time_ns, const Contributor *suspect, Sign sign)
{
    size_t last = slice_at(kills->timeline, time_ns);
    for (size_t i = last + 1; i-- > last - MIN(last, MOST_SLICES_BACK);) {
        const Slice *slice = &kills->timeline->slices[i];
        if (kills->explained[i] < slice->oom_kills && fits(kills, slice, suspect, sign)) {
            kills->explained[i]++;
            return true;
        }
    }
    return false;
}

static Sampled *read_memory_samples(const Recording *recording)
{
    Sampled *sampled = g_new0(Sampled, recording->process_count);
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *row = &recording->memory_samples[i];
        Sampled *own = &sampled[row->process];
        own->most_bytes = MAX(own->most_bytes, row->bytes);
        own->emptied_ns = row->bytes == 0 && own->most_bytes > 0 ? row->time_ns : 0;
    }
    return sampled;
}

/* In the order in which the kernel would pick them. */
static GArray *find_suspects(const Invocations *invocations, const Sampled *sampled)
{
    const Recording *recording = invocations->recording;
    GArray *suspects = contributors_new();
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        if (died_of_sigkill(process) ||
            (process->wait_status == UNKNOWN && process->usage.peak_rss_bytes > 0))
            contributors_add(suspects, MAX(process->usage.peak_rss_bytes, sampled[i].most_bytes),
                             &invocations->items[invocations->of_process[i]])
                ->process = process;
    }
    return contributors_sort(suspects);
}

static int by_process(const void *a, const void *b)
{
    return COMPARE(((const Contributor *)a)->process, ((const Contributor *)b)->process);
}

/* Each kill explains one death. With memory.oom.group too, the kernel counts every process. */
GArray *victims_find(const Invocations *invocations, const Timeline *timeline)
{
    GArray *victims = contributors_new();
    if (final_sample(invocations->recording).oom_kills <= 0)
        return victims;
    g_autofree Sampled *sampled = read_memory_samples(invocations->recording);
    g_autoptr(GArray) suspects = find_suspects(invocations, sampled);
    g_autofree int64_t *explained = g_new0(int64_t, timeline->count);
    Kills kills = {&invocations->recording->host, sampled, timeline, explained};
    for (Sign sign = 0; sign < SIGN_COUNT; sign++) {
        for (size_t i = 0; i < suspects->len; i++) {
            Contributor *suspect = contributor_at(suspects, i);
            if (suspect->process != nullptr &&
                (take_kill(&kills, suspect->process->end_ns, suspect, sign) ||
                 take_kill(&kills, suspect->process->end_ns + SAMPLE_LAG_NS, suspect, sign))) {
                g_array_append_val(victims, *suspect);
                suspect->process = nullptr;
            }
        }
    }
    g_array_sort(victims, by_process);
    return victims;
}
