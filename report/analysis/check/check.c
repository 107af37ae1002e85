#include "report/analysis/check/check.h"

#include <math.h>

#include "base/order.h"
#include "report/analysis/check/counterparts.h"
#include "report/analysis/labels.h"

constexpr int OFFENDERS_KEPT = 10;

/* Growth below these is within what a rerun shows, however small the baseline. */
constexpr int64_t SMALLEST_GROWTH[] = {
    [UNIT_NS] = 50 * NS_PER_MS, [UNIT_BYTES] = INT64_C(4) << 20, [UNIT_COUNT] = 0};

/* These four bound a speed that is only inferred. A slower machine slows all files alike, but so
 * does a heavier common header, so no more than this is put down to the machine. */
constexpr double LARGEST_INFERRED_DRIFT = 1.5;
/* Drift comes in bursts, so the more the files' times scatter, the more of it there may be. */
constexpr int DRIFT_DEVIATIONS = 4;
/* A slower machine makes no compiler need more memory; heavier sources do. */
constexpr double HEAVIER_RSS_RATIO = 1.04;
/* With any less, a file that took as long as before could be called a regression. */
constexpr double SMALLEST_INFERRED_DRIFT = 0.75;

/* How much of a slowdown is believed to be the cores'. */
static double believed_slowdown(const SpeedRatio *speed, double slowdown)
{
    if (speed->source != SPEED_INFERRED)
        return slowdown;
    double most = LARGEST_INFERRED_DRIFT;
    if (speed->same_cpu_model && speed->median_rss > HEAVIER_RSS_RATIO)
        most = 1;
    else if (speed->same_cpu_model)
        most = CLAMP(exp(DRIFT_DEVIATIONS * speed->scatter), 1 + STEADY_DRIFT_SHARE, most);
    return CLAMP(slowdown, SMALLEST_INFERRED_DRIFT, most);
}

static double uncontended_share(const RunSet *set)
{
    return 1 - set->median->lost_s[CAUSE_CONTENTION] / set->median->wall_s;
}

/* The factor on the baseline's value, where the cores lengthened the work by `slowdown`. A is the
 * baseline. */
static double drift_factor(const WorkDiff *diff, MetricId metric, double slowdown)
{
    double cpu = believed_slowdown(&diff->speed, slowdown);
    if (metric != METRIC_WALL)
        return metric == METRIC_OF(cpu_ns) ? cpu : 1;
    /* The baseline's wall time is that of its median run, which had a speed of its own. */
    const RunTimes *median = diff->a->median;
    double cores = cpu * diff->a->mean_cpu_s / median->cpu_s;
    /* Faster cores shorten only the time in which the build ran. */
    if (cores < 1)
        cores = 1 - (1 - cores) * median->running_s / median->wall_s;
    double busier = uncontended_share(diff->a) / uncontended_share(diff->b);
    return cores * (isfinite(busier) && busier > 1 ? busier : 1);
}

static Drift drift_of(const WorkDiff *diff)
{
    double slowdown = isnan(diff->cpu_time_ratio) ? 1 : diff->cpu_time_ratio;
    return (Drift){drift_factor(diff, METRIC_OF(cpu_ns), slowdown),
                   drift_factor(diff, METRIC_WALL, slowdown), diff->speed.source};
}

static int64_t as_figure(double value)
{
    return llround(fmin(value, LARGEST_FIGURE));
}

/* Sets what is expected and allowed, from the baseline and the slowdown. */
static void allow_growth(Measurement *measurement, const Limit *limit, const WorkDiff *diff)
{
    Unit unit = METRICS[limit->metric].unit;
    double expected =
        (double)measurement->baseline * drift_factor(diff, limit->metric, measurement->slowdown);
    /* A limit that is tighter than the measurement would be broken by chance. */
    double margin = unit == UNIT_NS ? diff->work_error * margin_factor(&diff->speed, 1) : 0;
    double growth = fmax(limit->growth, margin);
    measurement->expected = as_figure(expected);
    measurement->allowed =
        as_figure(expected + fmax(expected * growth, (double)SMALLEST_GROWTH[unit]));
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

/* `diff` is null for a fixed limit. */
static void judge_subjects(const Check *check, LimitResult *result, const WorkDiff *diff)
{
    const Limit *limit = result->limit;
    g_autoptr(GArray) subjects =
        subjects_of(check->profile, limit, diff != nullptr ? diff->stage_work_s : nullptr);
    if (subjects->len == 0)
        worsen(result, OUTCOME_NO_SUCH_STAGE);
    for (guint i = 0; i < subjects->len; i++) {
        Measurement measurement = g_array_index(subjects, Measurement, i);
        measurement.allowed = limit->most;
        measurement.baseline = measurement.expected = UNKNOWN;
        if (diff != nullptr &&
            !baseline_value(diff->a, measurement.name, limit->metric, &measurement.baseline)) {
            worsen(result, OUTCOME_NEW_STAGE);
            continue;
        }
        if (measurement.baseline != UNKNOWN)
            allow_growth(&measurement, limit, diff);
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
                                        .baseline = UNKNOWN,
                                        .expected = UNKNOWN});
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
        Measurement measurement = {.name = b->name,
                                   .stage = b->context,
                                   .actual =
                                       counterpart_value(b, counterpart->repeat, limit->metric),
                                   .baseline = counterpart_value(a, nullptr, limit->metric),
                                   .slowdown = pair_slowdown(&diff->speed, &counterpart->pair)};
        if (measurement.baseline == UNKNOWN || !limit_applies(limit, a->is_driver || b->is_driver))
            continue;
        allow_growth(&measurement, limit, diff);
        /* Among thousands of invocations, some are always slow by chance. */
        if (METRICS[limit->metric].unit == UNIT_NS) {
            double rerun_s = longest_rerun_s(&diff->speed, &counterpart->pair,
                                             seconds_from_ns(measurement.expected));
            measurement.allowed = MAX(measurement.allowed, as_figure(rerun_s * NS_PER_S));
        }
        judge(result, measurement);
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
        judge_subjects(check, result, diff);
}

Check *check_build(const Profile *profile, const GArray *limits, const RunSet *baseline)
{
    const Recording *recording = profile->recording;
    Check *check = g_new(Check, 1);
    *check = (Check){.profile = profile,
                     .build = run_set_new(recording->path ?: ""),
                     .baseline = baseline,
                     .results = g_array_new(false, false, sizeof(LimitResult)),
                     .drift = {1, 1, SPEED_UNKNOWN}};
    run_set_add(check->build, profile);
    g_auto(WorkDiff) diff = {};
    if (baseline != nullptr) {
        diff = work_diff_between(baseline, check->build);
        check->drift = drift_of(&diff);
        check->files = changed_files_find(&diff);
        check->options = changed_options_find(&diff);
    }
    for (guint i = 0; i < limits->len; i++) {
        LimitResult result = {.limit = &g_array_index(limits, Limit, i),
                              .worst = g_array_new(false, false, sizeof(Measurement))};
        if (limit_is_on_growth(result.limit))
            judge_growth(check, &result, &diff);
        else if (result.limit->scope == SCOPE_INVOCATION)
            judge_invocations(&result, profile);
        else
            judge_subjects(check, &result, nullptr);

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
    g_clear_pointer(&check->files, g_array_unref);
    run_set_free(check->build);
    g_free(check);
}
