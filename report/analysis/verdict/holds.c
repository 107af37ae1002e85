/* Cores that idle while the governor holds a job are not short of work. */
#include "report/analysis/verdict/holds.h"

#include <math.h>

/* A job that does not fit beside the others takes, or leaves, at least half of the room. A build
 * that never came near half of that was held back by caution alone. */
constexpr int LEAST_FILLED_ONE_PART_IN = 4;

/* A new array with the time in each slice for which any process was held. */
static double *spread_holds(const Timeline *timeline, const Recording *recording)
{
    g_autofree Hold *holds = recording_holds_by_start(recording);
    Spread spread = spread_start(timeline);
    int64_t until_ns = 0;
    for (size_t i = 0; i < recording->hold_count; i++) {
        int64_t from_ns = MAX(holds[i].start_ns, until_ns);
        until_ns = MAX(holds[i].time_ns, from_ns);
        spread_add(&spread, from_ns, until_ns, (double)(until_ns - from_ns));
    }
    return spread_finish(&spread);
}

static bool could_lack_memory(const Recording *recording, int64_t peak_bytes)
{
    int64_t room_bytes = recording->host.memory_bytes;
    for (size_t i = 0; i < recording->sample_count; i++) {
        const Sample *sample = &recording->samples[i];
        int64_t headroom_bytes = sample_headroom_bytes(&recording->host, sample);
        if (headroom_bytes != UNKNOWN)
            room_bytes = MIN(room_bytes, peak_bytes + headroom_bytes);
        if (sample->available_memory_bytes > 0)
            room_bytes = MIN(room_bytes, peak_bytes + sample->available_memory_bytes);
    }
    return peak_bytes >= room_bytes / LEAST_FILLED_ONE_PART_IN;
}

/* Moves that share of the slice's idle time to `bound`, and returns how much it moved. */
static int64_t move_idle_time(Slice *slice, double share, Bound bound)
{
    static const Bound IDLE[] = {BOUND_SERIAL, BOUND_WAITING};
    Verdict *verdict = &slice->verdict;
    slice->held_asleep_ns = llround(share * verdict->shares[BOUND_WAITING] * slice_ns(slice));
    double moved = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(IDLE); i++) {
        moved += share * verdict->shares[IDLE[i]];
        verdict->gains[bound] += bound == BOUND_MEMORY ? share * verdict->gains[IDLE[i]] : 0;
        verdict->shares[IDLE[i]] *= 1 - share;
        verdict->gains[IDLE[i]] *= 1 - share;
    }
    verdict->shares[bound] += moved;
    verdict_normalise(verdict);
    return llround(moved * slice_ns(slice));
}

void holds_charge(Timeline *timeline, const Stages *stages)
{
    const Recording *recording = stages->invocations->recording;
    if (recording->hold_count == 0)
        return;
    bool for_memory = could_lack_memory(recording, stages->peak_memory_bytes);
    g_autofree double *held_ns = spread_holds(timeline, recording);
    for (size_t i = 0; i < timeline->count; i++) {
        Slice *slice = &timeline->slices[i];
        double share = CLAMP(held_ns[i] / fmax(slice_ns(slice), 1), 0, 1);
        int64_t idle_ns =
            move_idle_time(slice, share, for_memory ? BOUND_MEMORY : BOUND_CONTENTION);
        timeline->holding_ns += llround(share * slice_ns(slice));
        *(for_memory ? &slice->lost.held_ns : &slice->lost.recorder_ns) += idle_ns;
        *(for_memory ? &timeline->lost.held_ns : &timeline->lost.recorder_ns) += idle_ns;
    }
}
