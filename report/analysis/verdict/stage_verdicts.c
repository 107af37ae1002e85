/* A stage's verdict is that of the time which it weighs. Running sums over the slices give each
 * invocation's in two look-ups, however long it ran. */
#include <math.h>

#include "report/analysis/verdict/passes.h"

/* Keeps a driver's shares defined where other work never paused. */
constexpr double LEAST_DRIVER_WEIGHT = 1e-6;

typedef struct {
    double weight;  /* of one invocation, at each instant of the slice */
    Verdict before; /* the weighted shares of all earlier slices */
} Sum;

static size_t index_at(const Timeline *timeline, int64_t time_ns)
{
    return timeline_at(timeline, time_ns) - timeline->slices;
}

static double duration_ns(const Slice *slice)
{
    return (double)(slice->end_ns - slice->start_ns);
}

/* The mean number of invocations at work in each slice. */
static double *count_workers(const Profile *profile)
{
    const Timeline *timeline = &profile->verdicts->timeline;
    double *workers = g_new0(double, timeline->count);
    g_autofree int64_t *arrivals = g_new0(int64_t, timeline->count);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (invocation->kind == KIND_DRIVER)
            continue;
        size_t first = index_at(timeline, invocation->start_ns);
        size_t last = index_at(timeline, invocation->end_ns);
        arrivals[first]++;
        arrivals[last]--;
        workers[first] -= (double)(invocation->start_ns - timeline->slices[first].start_ns);
        workers[last] += (double)(invocation->end_ns - timeline->slices[last].start_ns);
    }
    int64_t present = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        present += arrivals[i];
        workers[i] = (double)present + workers[i] / fmax(duration_ns(&timeline->slices[i]), 1);
    }
    return workers;
}

/* Workers split a slice among them, and drivers get what they leave. */
static Sum *sum_slices(const Timeline *timeline, const double *workers, bool for_drivers)
{
    Sum *sums = g_new(Sum, timeline->count);
    Verdict total = {};
    for (size_t i = 0; i < timeline->count; i++) {
        double weight =
            for_drivers ? fmax(1 - workers[i], LEAST_DRIVER_WEIGHT) : 1 / fmax(workers[i], 1);
        sums[i] = (Sum){weight, total};
        verdict_add(&total, &timeline->slices[i].verdict,
                    weight * duration_ns(&timeline->slices[i]));
    }
    return sums;
}

static Verdict judge_invocation(const Timeline *timeline, const Sum *sums,
                                const Invocation *invocation)
{
    size_t first = index_at(timeline, invocation->start_ns);
    size_t last = index_at(timeline, invocation->end_ns);
    const Slice *head = &timeline->slices[first], *tail = &timeline->slices[last];
    if (first == last)
        return head->verdict;
    Verdict verdict = sums[last].before;
    verdict_add(&verdict, &sums[first + 1].before, -1);
    verdict_add(&verdict, &head->verdict,
                sums[first].weight * (double)(head->end_ns - invocation->start_ns));
    verdict_add(&verdict, &tail->verdict,
                sums[last].weight * (double)(invocation->end_ns - tail->start_ns));
    verdict_settle(&verdict);
    return verdict;
}

void verdict_judge_stages(Profile *profile)
{
    Timeline *timeline = &profile->verdicts->timeline;
    g_autofree double *workers = count_workers(profile);
    g_autofree Sum *worker_sums = sum_slices(timeline, workers, false);
    g_autofree Sum *driver_sums = sum_slices(timeline, workers, true);
    timeline->serial_ns = g_new(int64_t, profile->invocations->count);
    timeline->waiting_ns = g_new(int64_t, profile->invocations->count);

    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        const Sum *sums = invocation->kind == KIND_DRIVER ? driver_sums : worker_sums;
        Verdict verdict = judge_invocation(timeline, sums, invocation);
        double weighted_ns = (double)invocation->weighted_ns;
        timeline->serial_ns[i] = llround(verdict.shares[BOUND_SERIAL] * weighted_ns);
        timeline->waiting_ns[i] = llround(verdict.shares[BOUND_WAITING] * weighted_ns);
        /* A stage that weighs nothing still has the verdict of the moments when it ran. */
        verdict_add(&profile->stages->items[profile->stages->of_invocation[i]].verdict, &verdict,
                    fmax(weighted_ns, 1));
    }
    for (size_t i = 0; i < profile->stages->count; i++) {
        Stage *stage = &profile->stages->items[i];
        if (stage->invocation_count == 0)
            stage->verdict = profile->verdicts->whole;
        verdict_settle(&stage->verdict);
    }
}
