/* An invocation's verdict is that of the time which it weighs, and a stage's is their sum. Running
 * sums over the slices give each in two look-ups, however long it ran. */
#include "report/analysis/verdict/evidence.h"

#include <math.h>

/* Keeps a driver's shares defined where other work never paused. */
constexpr double LEAST_DRIVER_WEIGHT = 1e-6;

typedef struct {
    double weight;  /* of one invocation, at each instant of the slice */
    Verdict before; /* the weighted sum of all earlier slices */
} RunningSum;

/* The wall times of the workers, summed within each slice. */
static double *spread_work_ns(const Invocations *invocations, const Timeline *timeline)
{
    Spread spread = spread_start(timeline);
    for (size_t i = 0; i < invocations_active_span_count(invocations); i++) {
        ActiveSpan span = invocations_active_span(invocations, i);
        if (is_worker(&invocations->items[span.invocation]))
            spread_add(&spread, span.start_ns, span.end_ns, span.end_ns - span.start_ns);
    }
    return spread_finish(&spread);
}

/* Workers split a slice among them, and drivers get what they leave. */
static RunningSum *sum_slices(const Timeline *timeline, const double *work_ns, bool for_drivers)
{
    RunningSum *sums = g_new(RunningSum, timeline->count);
    Verdict total = {};
    for (size_t i = 0; i < timeline->count; i++) {
        const Slice *slice = &timeline->slices[i];
        double workers = work_ns[i] / fmax(slice_ns(slice), 1);
        double weight = for_drivers ? fmax(1 - workers, LEAST_DRIVER_WEIGHT) : 1 / fmax(workers, 1);
        sums[i] = (RunningSum){weight, total};
        verdict_add(&total, &slice->verdict, weight * slice_ns(slice));
    }
    return sums;
}

static Verdict judge_span(const Timeline *timeline, const RunningSum *sums, ActiveSpan span)
{
    size_t first = slice_at(timeline, span.start_ns);
    size_t last = slice_at(timeline, span.end_ns);
    const Slice *head = &timeline->slices[first], *tail = &timeline->slices[last];
    if (first == last)
        return head->verdict;
    Verdict verdict = sums[last].before;
    verdict_add(&verdict, &sums[first + 1].before, -1);
    verdict_add(&verdict, &head->verdict,
                sums[first].weight * (double)(head->end_ns - span.start_ns));
    verdict_add(&verdict, &tail->verdict,
                sums[last].weight * (double)(span.end_ns - tail->start_ns));
    verdict_normalise(&verdict);
    return verdict;
}

static Verdict judge_invocation(const Timeline *timeline, const RunningSum *sums,
                                const Invocations *invocations, int32_t index)
{
    uint32_t count = invocation_span_count(&invocations->items[index]);
    if (count == 1)
        return judge_span(timeline, sums, invocation_span(invocations, index, 0));
    Verdict verdict = {};
    for (uint32_t i = 0; i < count; i++) {
        ActiveSpan span = invocation_span(invocations, index, i);
        Verdict part = judge_span(timeline, sums, span);
        verdict_add(&verdict, &part, (double)(span.end_ns - span.start_ns + 1));
    }
    verdict_normalise(&verdict);
    return verdict;
}

Verdict *judge_stages(const Stages *stages, const Timeline *timeline, IdleTime *idle)
{
    const Invocations *invocations = stages->invocations;
    g_autofree double *work_ns = spread_work_ns(invocations, timeline);
    g_autofree RunningSum *worker_sums = sum_slices(timeline, work_ns, false);
    g_autofree RunningSum *driver_sums = sum_slices(timeline, work_ns, true);
    Verdict *of_stage = g_new0(Verdict, stages->count);
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        const RunningSum *sums = is_worker(invocation) ? worker_sums : driver_sums;
        Verdict verdict = judge_invocation(timeline, sums, invocations, (int32_t)i);
        double weighted_ns = (double)invocation->weighted_ns;
        idle[i] = (IdleTime){llround(verdict.shares[BOUND_SERIAL] * weighted_ns),
                             llround(verdict.shares[BOUND_WAITING] * weighted_ns)};
        /* A stage that weighs nothing still has the verdict of the moments when it ran. */
        verdict_add(&of_stage[stages->of_invocation[i]], &verdict, fmax(weighted_ns, 1));
    }
    for (size_t i = 0; i < stages->count; i++)
        verdict_normalise(&of_stage[i]);
    return of_stage;
}
