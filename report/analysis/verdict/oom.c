#include "report/analysis/verdict/oom.h"

#include <signal.h>
#include <sys/wait.h>

#include "recording/clock.h"
#include "report/analysis/verdict/causes.h"
#include "report/analysis/verdict/load.h"

/* The kernel counts the kill, and the victim then takes a while to give back its memory. */
#define LONGEST_DEATH_NS (2 * NS_PER_S)
enum { MOST_SLICES_BACK = 64 };

static bool follows_a_kill(const Timeline *timeline, int64_t end_ns)
{
    const Slice *slice = timeline_at(timeline, end_ns);
    /* Counters are read a moment after the time of their sample. */
    size_t index = MIN((size_t)(slice - timeline->slices) + 1, timeline->count - 1);
    for (size_t back = 0; back <= MIN(index, MOST_SLICES_BACK); back++) {
        slice = &timeline->slices[index - back];
        if (slice->oom_kills > 0 && slice->end_ns >= end_ns - LONGEST_DEATH_NS)
            return true;
    }
    return false;
}

GArray *oom_victims(const Recording *recording, const Timeline *timeline)
{
    GArray *victims = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int status = (int)process->wait_status;
        if (process->wait_status != UNKNOWN && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL &&
            follows_a_kill(timeline, process->end_ns))
            g_array_append_val(victims, process->id);
    }
    return victims;
}

bool was_oom_killed(const Recording *recording, const Timeline *timeline)
{
    return timeline->oom_victim_count > 0 || (is_counted_for_build(recording->host.paging_scope) &&
                                              final_sample(recording).oom_kills > 0);
}

bool died_of_oom(const Profile *profile)
{
    const Recording *recording = profile->recording;
    return recording->run.wait_status != 0 && !recording->running &&
           profile->timeline.oom_victim_count > 0;
}
