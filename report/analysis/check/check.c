#include "report/analysis/check/check.h"

#include <math.h>

#include "base/order.h"
#include "report/analysis/check/counterparts.h"
#include "report/analysis/compare/work_diff.h"
#include "report/analysis/labels.h"

constexpr int OFFENDERS_KEPT = 10;

/* Growth below these is within what a rerun shows, however small the baseline. */
constexpr int64_t SMALLEST_GROWTH[] = {
    [UNIT_NS] = 50 * NS_PER_MS, [UNIT_BYTES] = INT64_C(4) << 20, [UNIT_COUNT] = 0};

/* A slower machine slows all files alike, but so does a heavier common header. So no more than
 * this is put down to the machine, even where it is another model. */
constexpr double LARGEST_ALLOWED_DRIFT = 1.5;
/* A slower machine makes no compiler need more memory; heavier sources do. */
constexpr double HEAVIER_RSS_RATIO = 1.04;
/* With any more, a file that took as long as before could be called a regression. */
constexpr double DEEPEST_DISCOUNT = 0.75;
constexpr Drift NO_DRIFT = {1, 1, 1};

static double uncontended_share(const RunSet *set)
{
    return 1 - set->median->lost_s[CAUSE_CONTENTION] / set->median->wall_s;
}

/* A is the baseline. */
static Drift drift_of(const WorkDiff *diff)
{
    Drift drift = NO_DRIFT;
    bool slower = diff->cpu_time_ratio > 1;
    if (slower && !diff->same_cpu_model)
        drift.cpu = fmin(diff->cpu_time_ratio, LARGEST_ALLOWED_DRIFT);
    else if (slower && diff->median_rss_ratio <= HEAVIER_RSS_RATIO)
        drift.cpu = fmin(diff->cpu_time_ratio,
                         CLAMP(scatter_ratio(diff), 1 + STEADY_DRIFT_SHARE, LARGEST_ALLOWED_DRIFT));
    else if (!slower && diff->median_rss_ratio >= 1 / HEAVIER_RSS_RATIO)
        drift.cpu_discount = CLAMP(diff->median_cpu_ratio, DEEPEST_DISCOUNT, 1);

    double busier = uncontended_share(diff->a) / uncontended_share(diff->b);
    drift.wall = drift.cpu * (isfinite(busier) && busier > 1 ? busier : 1);
    return drift;
}

static double drift_factor(const Check *check, MetricId metric)
{
    if (metric == METRIC_OF(cpu_ns))
        return check->drift.cpu;
    return metric == METRIC_WALL ? check->drift.wall : 1;
}

static int64_t allowed_after(const Check *check, const Limit *limit, int64_t baseline)
{
    double expected = (double)baseline * drift_factor(check, limit->metric);
    double slack = (double)SMALLEST_GROWTH[METRICS[limit->metric].unit];
    return llround(fmin(expected + fmax(expected * limit->growth, slack), LARGEST_FIGURE));
}

static void worsen(LimitResult *result, Outcome outcome)
{
    result->outcome = MAX(result->outcome, outcome);
}

static double share_used(const Measurement *measurement)
{
    return ((double)measurement->actual + 1) / ((double)measurement->allowed + 1);
}

/* Offenders go by how far they are over, and the others by how near they came. */
static int worst_first(const void *left, const void *right)
{
    const Measurement *a = left, *b = right;
    if (a->actual > a->allowed || b->actual > b->allowed)
        return COMPARE(b->actual - b->allowed, a->actual - a->allowed);
    return COMPARE(share_used(b), share_used(a));
}

/* Returns where the measurement was kept, so that only those few need a name, or null. */
static Measurement *judge(LimitResult *result, Measurement measurement)
{
    if (measurement.actual == UNKNOWN)
        return nullptr;
    bool broken = measurement.actual > measurement.allowed;
    worsen(result, broken ? OUTCOME_BROKEN : OUTCOME_KEPT);
    result->offender_count += broken;
    return top_offer(result->worst, CLAMP(result->offender_count, 1, OFFENDERS_KEPT), &measurement,
                     worst_first);
}

static void judge_subjects(const Check *check, LimitResult *result)
{
    const Limit *limit = result->limit;
    g_autoptr(GArray) subjects = subjects_of(check->profile, limit);
    if (subjects->len == 0)
        worsen(result, OUTCOME_NO_SUCH_STAGE);
    for (guint i = 0; i < subjects->len; i++) {
        Measurement measurement = g_array_index(subjects, Measurement, i);
        measurement.allowed = limit->most;
        measurement.baseline = UNKNOWN;
        if (limit_is_on_growth(limit)) {
            const int64_t *before =
                baseline_value(check->baseline, measurement.name, limit->metric);
            if (before == nullptr) {
                worsen(result, OUTCOME_NEW_STAGE);
                continue;
            }
            measurement.baseline = *before;
            measurement.allowed =
                *before != UNKNOWN ? allowed_after(check, limit, *before) : UNKNOWN;
        }
        if (measurement.actual == UNKNOWN || measurement.allowed == UNKNOWN)
            worsen(result, OUTCOME_NOT_MEASURED);
        else
            judge(result, measurement);
    }
}

/* A driver lasts as long as all that it starts, so its wall time is not an invocation's. */
static bool limit_applies(const Limit *limit, bool is_driver)
{
    return !is_driver || limit->metric != METRIC_WALL;
}

static void judge_invocations(LimitResult *result, const Profile *profile)
{
    const Limit *limit = result->limit;
    g_auto(Words) words = {};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (!limit_applies(limit, invocation->kind == KIND_DRIVER))
            continue;
        Stage figures = invocation_as_stage(invocation);
        Measurement *kept =
            judge(result, (Measurement){.actual = stage_metric(&figures, limit->metric),
                                        .allowed = limit->most,
                                        .baseline = UNKNOWN});
        if (kept != nullptr) {
            g_autofree char *title = invocation_title(profile, invocation, &words);
            g_autofree char *stage = stage_label(stage_of(profile->stages, invocation));
            kept->name = g_intern_string(title);
            kept->stage = g_intern_string(stage);
        }
    }
}

static void note_new_item(Check *check, const WorkItem *item)
{
    int64_t wall_ns = counterpart_value(item, nullptr, METRIC_WALL);
    if (!item->is_driver && wall_ns > MAX(check->new_wall_ns, SMALLEST_GROWTH[UNIT_NS])) {
        check->new_name = item->name;
        check->new_wall_ns = wall_ns;
    }
}

static void judge_invocation_growth(Check *check, LimitResult *result, const WorkDiff *diff)
{
    const Limit *limit = result->limit;
    g_autoptr(GArray) counterparts = counterparts_find(diff->pairs, limit->metric);
    for (guint i = 0; i < counterparts->len; i++) {
        const Counterpart *counterpart = &g_array_index(counterparts, Counterpart, i);
        const WorkItem *a = counterpart->pair.a, *b = counterpart->pair.b;
        if (a == nullptr) {
            note_new_item(check, b);
            continue;
        }
        int64_t before = counterpart_value(a, nullptr, limit->metric);
        if (before == UNKNOWN || !limit_applies(limit, a->is_driver || b->is_driver))
            continue;
        if (limit->metric == METRIC_OF(cpu_ns))
            before = llround((double)before * check->drift.cpu_discount);
        int64_t allowed = allowed_after(check, limit, before);
        /* Among thousands of invocations, some are always slow by chance. */
        if (METRICS[limit->metric].unit == UNIT_NS) {
            double expected_s = seconds_from_ns(before) * drift_factor(check, limit->metric);
            double rerun_s = longest_rerun_s(diff, &counterpart->pair, expected_s);
            allowed = MAX(allowed, llround(fmin(rerun_s * NS_PER_S, LARGEST_FIGURE)));
        }
        int64_t actual = counterpart_value(b, counterpart->repeat, limit->metric);
        judge(result, (Measurement){b->name, b->context, actual, allowed, before});
    }
}

static void judge_growth(Check *check, LimitResult *result, const WorkDiff *diff)
{
    const RunSet *baseline = check->baseline;
    if (baseline == nullptr)
        result->outcome = OUTCOME_NO_BASELINE;
    else if (run_set_incomplete_runs(baseline) > 0)
        result->outcome = OUTCOME_BASELINE_INCOMPLETE;
    else if (baseline->flawed_runs[FLAW_FAILED] > 0)
        result->outcome = OUTCOME_BASELINE_FAILED;
    else if (!diff->related)
        result->outcome = OUTCOME_BASELINE_UNRELATED;
    else if (result->limit->scope == SCOPE_INVOCATION)
        judge_invocation_growth(check, result, diff);
    else
        judge_subjects(check, result);
}

Check *check_build(const Profile *profile, const GArray *limits, const RunSet *baseline)
{
    const Recording *recording = profile->recording;
    Check *check = g_new(Check, 1);
    *check = (Check){.profile = profile,
                     .build = run_set_new(recording->path ?: ""),
                     .baseline = baseline,
                     .results = g_array_new(false, false, sizeof(LimitResult)),
                     .drift = NO_DRIFT};
    run_set_add(check->build, profile);
    g_auto(WorkDiff) diff = {};
    if (baseline != nullptr) {
        diff = work_diff_between(baseline, check->build);
        check->drift = drift_of(&diff);
    }
    for (guint i = 0; i < limits->len; i++) {
        LimitResult result = {.limit = &g_array_index(limits, Limit, i),
                              .worst = g_array_new(false, false, sizeof(Measurement))};
        if (limit_is_on_growth(result.limit))
            judge_growth(check, &result, &diff);
        else if (result.limit->scope == SCOPE_INVOCATION)
            judge_invocations(&result, profile);
        else
            judge_subjects(check, &result);

        if (result.outcome == OUTCOME_NONE)
            result.outcome = OUTCOME_NOT_MEASURED;
        /* What was recorded can break a limit, but cannot show that the rest kept it. */
        if (result.outcome == OUTCOME_KEPT && !recording_is_complete(recording))
            result.outcome = recording->running ? OUTCOME_STILL_RUNNING : OUTCOME_INCOMPLETE;
        else if (result.outcome == OUTCOME_KEPT && result.limit->metric != METRIC_WALL &&
                 has_unseen_work(profile->verdicts))
            result.outcome = OUTCOME_UNSEEN_WORK;
        g_array_append_val(check->results, result);
        check->outcome = MAX(check->outcome, result.outcome);
    }
    return check;
}

void check_free(Check *check)
{
    for (guint i = 0; i < check->results->len; i++)
        g_array_unref(g_array_index(check->results, LimitResult, i).worst);
    g_array_unref(check->results);
    run_set_free(check->build);
    g_free(check);
}
