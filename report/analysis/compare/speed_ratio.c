#include "report/analysis/compare/speed_ratio.h"

#include "base/weighted_median.h"
#include "report/analysis/compare/page_faults.h"

/* A quicker invocation mostly measures how the kernel starts a process. */
constexpr double SHORTEST_TIMED_S = 0.01;
/* It takes three invocations to tell "one file is slower" from "all are". */
constexpr int FEWEST_TIMED = 3;
/* The median absolute deviation of a normal distribution, in standard deviations. */
constexpr double NORMAL_MAD = 0.6745;
/* Chance stays within so many standard deviations 19 times in 20. */
constexpr double CHANCE_DEVIATIONS = 2;
/* No machine scatters less, or more. Beyond that, much of the work has changed. */
constexpr double NARROWEST_SCATTER = 0.03;
constexpr double WIDEST_SCATTER = 0.15;

/* How far one invocation must move to count. On a shared machine a rerun moves it by up to a third,
 * and a short one by a few scheduler ticks more. A control did the same work by all that is
 * recorded, so it takes more than the worst of machines does. */
constexpr double STRAY_RATIOS[CHANGE_COUNT] = {
    [CHANGE_KNOWN] = 1.1, [CHANGE_UNKNOWN] = 1.35, [CHANGE_NONE] = 3};
constexpr double RERUN_SLACK_S = 0.04;

/* Less work than this share of the smaller build says nothing of the cores' speed. */
constexpr double SMALLEST_REFERENCE_SHARE = 0.05;
/* A control of this length or more counts as a whole one. */
constexpr double WHOLE_CONTROL_S = 0.1;
/* The probe of a whole build is worth so many controls, which each see only their own moment. */
constexpr double CONTROLS_PER_PROBE = 10;
constexpr double SMALLEST_ERROR = 0.03;
/* What slows a core does not slow the probe and a compiler quite alike. The probe was mostly off by
 * under the first share of the slowdown that it found, and at worst by the second. */
constexpr double MISSED_SLOWDOWN_SHARE = 0.2;
constexpr double MOST_MISSED_SLOWDOWN_SHARE = 0.55;
/* Controls that stray further from the probe have changed in some way that is not recorded. */
constexpr double WIDEST_CORRECTION = 1.35;
/* Processors differ in which code they run well. This is an assumption, and was not measured. */
constexpr double OTHER_MODEL_RATIO = 1.2;
/* Paging adds CPU time that the probe does not see, if it takes more than this of the wall time. */
constexpr double MOST_PAGING_SHARE = 0.05;

/* Hash seeds and the layout of memory change a compiler's count by less than this. */
constexpr double COUNTED_ERROR = 0.01;
/* The kernel's instructions are not counted, so a program that slows far beyond the rest did more.
 */
constexpr double WIDEST_COUNTED_RATIO = 2;

static double within_factor(double ratio, double factor)
{
    return CLAMP(ratio, 1 / factor, factor);
}

/* The command is given the counts of all that has none of its own. */
static bool is_counted(const Pair *pair)
{
    return !pair_item(pair)->is_driver && item_value(pair->a, METRIC_OF(instructions)) > 0 &&
           item_cpu_s(pair->a) > 0 && item_value(pair->b, METRIC_OF(instructions)) > 0 &&
           item_cpu_s(pair->b) > 0;
}

/* The time that B's instructions would take at the pace of A's. */
static double instructions_s(const Pair *pair)
{
    return item_cpu_s(pair->a) * item_value(pair->b, METRIC_OF(instructions)) /
           item_value(pair->a, METRIC_OF(instructions));
}

/* The CPU time that a build took for each instruction, or NAN. */
static double pace_of(const RunSet *set)
{
    double cpu_s = 0, instructions = 0;
    for (size_t i = 0; i < set->work.invocations.count; i++) {
        cpu_s += item_cpu_s(&set->work.invocations.items[i]);
        instructions += fmax(set->work.invocations.items[i].values[METRIC_OF(instructions)], 0);
    }
    return cpu_s > 0 && instructions > 0 ? cpu_s / instructions : NAN;
}

static double probe_ratio(const SpeedRatio *speed, const Pair *pair)
{
    if (isnan(speed->probe))
        return 1;
    if (speed->source == SPEED_COUNTED && is_counted(pair)) {
        double local = item_cpu_s(pair->b) / instructions_s(pair);
        return speed->probe * within_factor(local / speed->probe, WIDEST_COUNTED_RATIO);
    }
    bool has_local = speed->source != SPEED_COUNTED && pair->match < MATCH_COUNT;
    double local = has_local ? pair->a->speed / (pair->b->speed * speed->scale) : NAN;
    return local > 0 && isfinite(local) ? local : speed->probe;
}

static double each_s(const Pair *pair)
{
    return fmin(item_cpu_s(pair->a), item_cpu_s(pair->b)) / pair_count(pair);
}

/* The medians of the logarithms of the ratios, over some of the pairs. */
typedef struct {
    double count;
    double cpu;
    double rss;
} Medians;

/* `changes` has a bit for each Change that counts. Adds their distances from the median to
 * `deviations`, if that is not null. */
static Medians find_medians(const SpeedRatio *speed, const GArray *pairs, unsigned changes,
                            GArray *deviations)
{
    g_autoptr(GArray) cpu_logs = weighted_values_new(), rss_logs = weighted_values_new();
    Medians medians = {};
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if ((changes & 1U << pair->change) == 0 || !pair_is_same_task(pair) ||
            each_s(pair) < SHORTEST_TIMED_S)
            continue;
        double a_s = item_cpu_s(pair->a), b_s = item_cpu_s(pair->b), count = pair_count(pair);
        /* Long invocations measure better, but one giant must not outweigh all the others. */
        double weight = count * log2(1 + each_s(pair) / SHORTEST_TIMED_S);
        medians.count += count;
        weighted_values_add(cpu_logs, log(b_s / a_s / probe_ratio(speed, pair)), weight);
        weighted_values_add(rss_logs, log(pair_rss_ratio(pair)), weight);
    }
    medians.cpu = weighted_median(cpu_logs);
    medians.rss = weighted_median(rss_logs);
    for (guint i = 0; deviations != nullptr && i < cpu_logs->len; i++) {
        WeightedValue each = g_array_index(cpu_logs, WeightedValue, i);
        weighted_values_add(deviations, fabs(each.value - medians.cpu), each.weight);
    }
    return medians;
}

static void find_spread(SpeedRatio *speed, const GArray *pairs)
{
    g_autoptr(GArray) deviations = weighted_values_new();
    Medians changed = find_medians(speed, pairs, 1U << CHANGE_KNOWN, deviations);
    Medians others = find_medians(speed, pairs, ~(1U << CHANGE_KNOWN), deviations);
    speed->timed[CHANGE_KNOWN] = changed.count;
    speed->changed_median = exp(changed.cpu);
    speed->timed[CHANGE_UNKNOWN] = speed->timed[CHANGE_NONE] = others.count;
    if (deviations->len >= FEWEST_TIMED)
        speed->scatter =
            CLAMP(weighted_median(deviations) / NORMAL_MAD, NARROWEST_SCATTER, WIDEST_SCATTER);
    if (others.count < FEWEST_TIMED && (speed->same_cpu_model || !isnan(speed->probe)))
        return;
    speed->median =
        within_factor(exp(others.cpu), isnan(speed->probe) ? INFINITY : WIDEST_CORRECTION);
    speed->median_rss = exp(others.rss);
}

/* A new array of FaultedWork. Other options count as much as other inputs do. */
static GArray *list_changed(const SpeedRatio *speed, const GArray *pairs)
{
    GArray *items = g_array_new(false, false, sizeof(FaultedWork));
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (pair->change != CHANGE_KNOWN || !pair_ran_equally_often(pair) ||
            each_s(pair) < SHORTEST_TIMED_S)
            continue;
        FaultedWork item = {item_cpu_s(pair->a), item_cpu_s(pair->b) / pair_slowdown(speed, pair),
                            item_value(pair->a, METRIC_OF(minor_faults)),
                            item_value(pair->b, METRIC_OF(minor_faults))};
        if (item.before_faults > 0 && item.after_faults > 0)
            g_array_append_val(items, item);
    }
    return items;
}

/* The CPU time of some pairs, with the probe's ratio taken out of B's. */
typedef struct {
    double a_s;
    double b_s;
    double count; /* of whole controls' worth */
} Totals;

static void totals_add(Totals *totals, const SpeedRatio *speed, const Pair *pair)
{
    double a_s = item_cpu_s(pair->a), b_s = item_cpu_s(pair->b) / probe_ratio(speed, pair);
    totals->a_s += a_s;
    totals->b_s += b_s;
    totals->count += fmin(fmin(a_s, b_s) / WHOLE_CONTROL_S, pair_count(pair));
}

static bool is_enough(const Totals *part, const Totals *all)
{
    return fmin(part->a_s, part->b_s) >
           fmax(SMALLEST_REFERENCE_SHARE * fmin(all->a_s, all->b_s), LEAST_WORK_S);
}

/* The logarithm of how much slower the cores seem to have been than was found so far. */
static double find_missed_slowdown(const SpeedRatio *speed, const GArray *pairs)
{
    if (speed->fault_direction != 0) {
        g_autoptr(GArray) changed = list_changed(speed, pairs);
        if (changed->len < FEWEST_TIMED)
            return 0;
        double slowdown =
            slowdown_by_faults(changed, speed->fault_direction, speed->error / CHANCE_DEVIATIONS);
        return CLAMP(slowdown, -speed->error, speed->error);
    }
    /* Compiles that changed but touch as many pages as before most likely do the same work. So as
     * far as the probe can be off, what is left of their change is the cores'. */
    double most = fmax(MOST_MISSED_SLOWDOWN_SHARE * fabs(log(speed->probe)),
                       fabs(log(speed->on_other_scale)));
    double growth = log(speed->changed_median / speed->correction);
    return speed->timed[CHANGE_KNOWN] >= FEWEST_TIMED ? CLAMP(growth, -most, most) : 0;
}

static void correct_probe(SpeedRatio *speed, const GArray *pairs, const Totals *controls)
{
    /* Controls meet all of a slowdown, so they count for more where the probe may miss some. */
    double missed = MISSED_SLOWDOWN_SHARE * log(speed->probe);
    double probe_worth = CONTROLS_PER_PROBE / (1 + pow(missed / speed->error, 2));
    double weight = controls->count > 0 ? controls->count / (controls->count + probe_worth) : 0;
    double ratio = controls->count > 0 ? controls->b_s / controls->a_s : 1;
    double leeway = speed->same_cpu_model ? 1 : OTHER_MODEL_RATIO;
    double doubt = exp(fabs(log(speed->on_other_scale)));
    double believed = within_factor(ratio, WIDEST_CORRECTION * leeway * doubt);
    speed->source = SPEED_MEASURED;
    speed->correction = pow(believed, weight);
    speed->control_excess = ratio / believed;
    speed->error = fmax(hypot(speed->error, missed) * sqrt(1 - weight), SMALLEST_ERROR);
    if (speed->same_cpu_model) {
        speed->correction *= exp((1 - weight) * find_missed_slowdown(speed, pairs));
        return;
    }
    /* Within what the probe cannot know of another model, the median invocation decides. */
    Medians all = find_medians(speed, pairs, ~0U, nullptr);
    if (all.count >= FEWEST_TIMED)
        speed->correction *=
            within_factor(exp(all.cpu) / speed->correction, pow(leeway, sqrt(1 - weight)));
}

static void find_correction(SpeedRatio *speed, const GArray *pairs, bool related)
{
    Totals all = {}, controls = {}, unchanged = {}, matched = {};
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        totals_add(&all, speed, pair);
        if (!related || !pair_is_same_task(pair))
            continue;
        totals_add(&matched, speed, pair);
        if (pair->change == CHANGE_KNOWN || pair_strays(speed, pair))
            continue;
        totals_add(&unchanged, speed, pair);
        if (pair->change == CHANGE_NONE)
            totals_add(&controls, speed, pair);
    }
    if (speed->source == SPEED_COUNTED) {
        speed->error = COUNTED_ERROR;
        speed->control_excess = controls.count > 0 ? controls.b_s / controls.a_s : 1;
    } else if (!isnan(speed->probe)) {
        correct_probe(speed, pairs, &controls);
    } else if (is_enough(&controls, &all)) {
        speed->source = SPEED_MEASURED;
        speed->correction = controls.b_s / controls.a_s;
        speed->error = fmax(STEADY_DRIFT_SHARE / sqrt(fmax(controls.count, 1)), SMALLEST_ERROR);
    } else if (is_enough(&unchanged, &all)) {
        speed->source = SPEED_INFERRED;
        speed->correction = unchanged.b_s / unchanged.a_s;
    } else if (!speed->same_cpu_model && is_enough(&matched, &all)) {
        /* Another processor is the likelier reason that everything moved. */
        speed->source = SPEED_INFERRED;
        speed->correction = exp(find_medians(speed, pairs, ~0U, nullptr).cpu);
    }
}

static bool was_paging(const RunSet *set)
{
    return set->median->memory_bound_s > MOST_PAGING_SHARE * set->median->wall_s;
}

SpeedRatio speed_ratio_find(const RunSet *a, const RunSet *b, const GArray *pairs, bool related)
{
    double scale = run_set_speed_scale(a, b);
    SpeedRatio speed = {
        .same_cpu_model = g_strcmp0(a->host.cpu_model, b->host.cpu_model) == 0,
        .scale = scale,
        .probe = was_paging(a) || was_paging(b) ? NAN : a->close_speed / (b->close_speed * scale),
        .correction = 1,
        .error = STEADY_DRIFT_SHARE,
        .control_excess = 1,
        .median = 1,
        .median_rss = 1,
        .scatter = NARROWEST_SCATTER,
        .sampling_error_s = fmax(a->sampling_error_s, b->sampling_error_s),
    };
    speed.on_other_scale = a->core_speed / b->core_speed / speed.probe;
    if (!isnan(speed.probe))
        speed.error = CHANCE_DEVIATIONS * hypot(a->core_speed_error, b->core_speed_error);
    bool same_instructions = related && g_strcmp0(a->host.architecture, b->host.architecture) == 0;
    double counted = same_instructions ? pace_of(b) / pace_of(a) : NAN;
    if (!isnan(counted)) {
        speed.source = SPEED_COUNTED;
        speed.probe = counted;
    }
    if (related)
        find_spread(&speed, pairs);
    /* Another kind of host may have other pages. */
    if (related && speed.same_cpu_model) {
        g_autoptr(GArray) changed = list_changed(&speed, pairs);
        speed.fault_direction = fault_direction_find(changed);
    }
    find_correction(&speed, pairs, related);
    return speed;
}

double pair_slowdown(const SpeedRatio *speed, const Pair *pair)
{
    return probe_ratio(speed, pair) * speed->correction;
}

/* Of n normal values, the largest is about sqrt(2 ln n) standard deviations out. */
static double chance_ratio(const SpeedRatio *speed, Change change)
{
    constexpr double SPARE_DEVIATIONS = 1.5;
    double deviations = SPARE_DEVIATIONS + sqrt(2 * log(fmax(speed->timed[change], 2)));
    return exp(deviations * speed->scatter);
}

static double with_margin_s(const SpeedRatio *speed, const Pair *pair, double usual_s, double count,
                            bool growing)
{
    double rss_ratio = pair_rss_ratio(pair) / speed->median_rss;
    bool memory_agrees = pair->change == CHANGE_UNKNOWN &&
                         (growing ? rss_ratio : 1 / rss_ratio) > UNCHANGED_RSS_RATIO;
    bool confirmed = memory_agrees || (speed->source == SPEED_COUNTED && is_counted(pair));
    double least = STRAY_RATIOS[confirmed ? CHANGE_KNOWN : pair->change];
    return usual_s * fmax(least, chance_ratio(speed, pair->change)) + RERUN_SLACK_S +
           count * speed->sampling_error_s;
}

double longest_rerun_s(const SpeedRatio *speed, const Pair *pair, double expected_s)
{
    return with_margin_s(speed, pair, expected_s, 1, true);
}

bool pair_strays(const SpeedRatio *speed, const Pair *pair)
{
    double usual = pair->change == CHANGE_KNOWN ? speed->correction : speed->median;
    double a_s = item_cpu_s(pair->a) * probe_ratio(speed, pair) * usual, b_s = item_cpu_s(pair->b);
    return fmax(a_s, b_s) > with_margin_s(speed, pair, fmin(a_s, b_s), pair_count(pair), b_s > a_s);
}

double chance_share(const SpeedRatio *speed, double count)
{
    return fmax(speed->error, CHANCE_DEVIATIONS * speed->scatter / sqrt(fmax(count, 1)));
}

double margin_factor(const SpeedRatio *speed, double growth)
{
    return growth * speed->fault_direction > 0 ? 1 / CHANCE_DEVIATIONS : 1;
}
