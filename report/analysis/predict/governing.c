#include "report/analysis/predict/governing.h"

#include <math.h>

#include "base/clock.h"
#include "report/analysis/predict/safe_slots.h"

/* The governor chooses among the jobs that have slots, so it wants many more than can run. */
constexpr int LEAST_GOVERNED_SLOTS = 64;
constexpr int GOVERNED_SLOTS_PER_CORE = 4;
/* A job that comes last in a long list needs this many times more to be seen early. */
constexpr int MORE_GOVERNED_SLOTS = 4;
/* A smaller gain than this is within what the replay misjudges of the governor. */
constexpr double LEAST_GOVERNING_GAIN = 0.15;
/* With more jobs than this, its replays would hold up the summary. */
constexpr size_t MOST_WEIGHED_JOBS = 200'000;
/* A -j that is slower by less than this is as good, and the lower one is the safer. */
constexpr double SAME_TIME_SHARE = 0.02;

/* A release with no job's end for this long before it was not for want of room or a core. */
constexpr int64_t SHORTEST_STALL_NS = NS_PER_S;
/* The governor can hear of an end this long before the recording does. */
constexpr int64_t END_LAG_NS = 5 * NS_PER_MS;
/* A build that uses less of a core than this is asleep, or only polls. */
constexpr double STALLED_CORES = 0.25;

bool could_be_governed(const Profile *profile)
{
    const Recording *recording = profile->recording;
    /* Where jobs cannot be traced they cannot be held, and a daemon's are not the build's own. */
    return !recording_is_governed(recording) && !recording_is_sampled(recording) &&
           recording->daemon_count == 0 && profile->graph->main_pool != NONE &&
           profile->graph->pools[profile->graph->main_pool].scheduler != nullptr;
}

Machine governed_machine(const Model *model)
{
    int32_t slots =
        MAX(LEAST_GOVERNED_SLOTS, GOVERNED_SLOTS_PER_CORE * (int32_t)ceil(model->recorded.cpus));
    return (Machine){.slots = MAX(slots, model->recorded.slots), .governor = GOVERNOR_ON};
}

static Prediction estimate_fixed(const Model *model, int32_t slots)
{
    return model_estimate(model, (Machine){.slots = slots, .governor = GOVERNOR_OFF});
}

static int32_t highest_safe_slots(const Model *model, int32_t most)
{
    Machine machine = {.slots = most, .governor = GOVERNOR_OFF};
    if (model_is_safe(model, machine))
        return most;
    return (int32_t)CLAMP(model_safe_slots(model, machine).slots, 1, most);
}

Prediction best_fixed_slots(const Model *model)
{
    if (model->profile->graph->main_pool == NONE)
        return (Prediction){};
    int32_t cores = (int32_t)ceil(model->recorded.cpus);
    int32_t most =
        MIN(model->recorded.slots, MAX(model->baseline.peak_jobs, cores) * MORE_GOVERNED_SLOTS);
    Prediction best =
        estimate_fixed(model, highest_safe_slots(model, MAX(most, LEAST_GOVERNED_SLOTS)));
    for (double least_s = best.wall_s; best.machine.slots > cores;) {
        Prediction lower = estimate_fixed(model, MAX(best.machine.slots / 2, cores));
        if (lower.wall_s > least_s * (1 + SAME_TIME_SHARE))
            break;
        best = lower;
        least_s = fmin(least_s, lower.wall_s);
    }
    return best;
}

static bool beats(double governed_s, double wall_s)
{
    return governed_s < wall_s * (1 - LEAST_GOVERNING_GAIN);
}

static Prediction estimate_governed(const Model *model)
{
    Machine machine = governed_machine(model);
    Prediction fewer = model_estimate(model, machine);
    if (machine.slots >= SLOTS_UNLIMITED / MORE_GOVERNED_SLOTS ||
        model->profile->graph->job_count <= (size_t)machine.slots)
        return fewer;
    machine.slots *= MORE_GOVERNED_SLOTS;
    Prediction more = model_estimate(model, machine);
    return more.wall_s < fewer.wall_s * (1 - SAME_TIME_SHARE) ? more : fewer;
}

/* Jobs may need each other in ways that were not seen. */
static bool gains_in_tight_order(const Model *model, const Machine *machine)
{
    double likely_s = model->baseline.wall_s - model_replay(model, machine, ORDER_LIKELY).wall_s;
    double tight_s = model->baseline.wall_s - model_replay(model, machine, ORDER_TIGHT).wall_s;
    return model->paging_s > 0 || tight_s >= SURE_GAIN_SHARE * likely_s;
}

Prediction gainful_governing(const Model *model)
{
    const Profile *profile = model->profile;
    double recorded_s = seconds_from_ns(profile->recording->run.wall_ns);
    /* Most builds are spared the replays: nothing is quicker than keeping every core busy. */
    if (!beats(model->baseline.cpu_s / model->recorded.cpus, recorded_s) ||
        profile->graph->job_count > MOST_WEIGHED_JOBS)
        return (Prediction){};
    Prediction governed = estimate_governed(model);
    if (!governed.fits || !beats(governed.wall_s, recorded_s) ||
        !is_notable(profile, llround((recorded_s - governed.wall_s) * NS_PER_S)))
        return (Prediction){};
    Prediction fixed = estimate_fixed(model, highest_safe_slots(model, governed.machine.slots));
    bool gains =
        beats(governed.wall_s, fixed.wall_s) && gains_in_tight_order(model, &governed.machine);
    return gains ? governed : (Prediction){};
}

static bool was_asleep(const Timeline *timeline, int64_t from_ns, int64_t until_ns)
{
    double cpu_ns = 0;
    for (size_t i = slice_at(timeline, from_ns) + 1; i < slice_at(timeline, until_ns); i++)
        cpu_ns += (double)timeline->slices[i].cpu_ns;
    return cpu_ns < STALLED_CORES * (double)(until_ns - from_ns);
}

int64_t governed_stall_ns(const Profile *profile)
{
    const Graph *graph = profile->graph;
    const Invocations *invocations = profile->invocations;
    int64_t stall_ns = 0, since_ns = 0;
    size_t ended = 0;
    for (size_t i = 0; i < invocations_active_span_count(invocations); i++) {
        ActiveSpan span = invocations_active_span(invocations, i);
        const Invocation *each = &invocations->items[span.invocation];
        if (each->holds == nullptr || each->role == ROLE_BUILD_TOOL ||
            span.start_ns == invocation_launch_ns(each))
            continue;
        since_ns = MAX(since_ns, invocation_launch_ns(each));
        for (; ended < graph->job_count &&
               graph->jobs[graph->by_end[ended]].end_ns <= span.start_ns + END_LAG_NS;
             ended++)
            since_ns = MAX(since_ns, graph->jobs[graph->by_end[ended]].end_ns);
        if (span.start_ns - since_ns >= SHORTEST_STALL_NS &&
            was_asleep(&profile->verdicts->timeline, since_ns, span.start_ns))
            stall_ns += span.start_ns - since_ns;
        since_ns = MAX(since_ns, span.start_ns);
    }
    return stall_ns;
}
