#include "report/analysis/compare/work_diff.h"

#include "base/order.h"

/* A quicker invocation mostly measures how the kernel starts a process. */
constexpr double SHORTEST_TIMED_S = 0.01;
/* It takes three invocations to tell "one file is slower" from "all are". */
constexpr int FEWEST_TIMED = 3;
/* The median absolute deviation of a normal distribution, in standard deviations. */
constexpr double NORMAL_MAD = 0.6745;
/* No machine scatters more than this. Beyond it, much of the work has changed. */
constexpr double WIDEST_SCATTER = 0.15;

/* On a shared machine a rerun moves one compile by up to a third, and a short one by a few
 * scheduler ticks more. Its peak RSS moves by 2%, so a change of that confirms a smaller one. */
constexpr double RERUN_RATIO = 1.35;
constexpr double RERUN_SLACK_S = 0.04;
constexpr double RERUN_RSS_RATIO = 1.06;
constexpr double CONFIRMED_RATIO = 1.1;

/* Less unchanged work than this share of the smaller build says nothing of the cores' speed. */
constexpr double SMALLEST_UNCHANGED_SHARE = 0.05;

typedef struct {
    float value;
    float weight;
} WeightedValue;

static int by_value(const void *a, const void *b)
{
    return COMPARE(((const WeightedValue *)a)->value, ((const WeightedValue *)b)->value);
}

/* Midway between two values where they share the weight equally. 0 for none. */
static double weighted_median(GArray *values)
{
    g_array_sort(values, by_value);
    const WeightedValue *sorted = (const WeightedValue *)values->data;
    double half = 0, below = 0;
    for (guint i = 0; i < values->len; i++)
        half += sorted[i].weight / 2.0;
    for (guint i = 0; i < values->len; i++) {
        below += sorted[i].weight;
        if (below == half && i + 1 < values->len)
            return (sorted[i].value + sorted[i + 1].value) / 2.0;
        if (below >= half)
            return sorted[i].value;
    }
    return 0;
}

static void add_value(GArray *values, double value, double weight)
{
    if (isfinite(value))
        g_array_append_vals(values, &(WeightedValue){(float)value, (float)weight}, 1);
}

/* Whether both builds ran it equally often, with options that cost the same. */
static bool same_task(const Pair *pair)
{
    const WorkItem *a = pair->a, *b = pair->b;
    return pair->match < MATCH_COUNT &&
           a->values[ITEM_INVOCATIONS] == b->values[ITEM_INVOCATIONS] &&
           a->cost_options == b->cost_options;
}

/* The most invocations that either item stands for. */
static double pair_count(const Pair *pair)
{
    return fmax(item_value(pair->a, ITEM_INVOCATIONS), item_value(pair->b, ITEM_INVOCATIONS));
}

static double rss_ratio(const Pair *pair)
{
    return item_value(pair->b, METRIC_MEMORY) / item_value(pair->a, METRIC_MEMORY);
}

static void find_medians(WorkDiff *diff)
{
    g_autoptr(GArray) cpu_logs = g_array_new(false, false, sizeof(WeightedValue));
    g_autoptr(GArray) rss_logs = g_array_new(false, false, sizeof(WeightedValue));
    double timed = 0;
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        double a_s = item_cpu_s(pair->a), b_s = item_cpu_s(pair->b), count = pair_count(pair);
        double each_s = fmin(a_s, b_s) / count;
        if (!same_task(pair) || each_s < SHORTEST_TIMED_S)
            continue;
        /* Long invocations measure better, but one giant must not outweigh all the others. */
        double weight = count * log2(1 + each_s / SHORTEST_TIMED_S);
        timed += count;
        add_value(cpu_logs, log(b_s / a_s), weight);
        add_value(rss_logs, log(rss_ratio(pair)), weight);
    }
    if (timed < FEWEST_TIMED && diff->same_cpu_model)
        return;
    double median = weighted_median(cpu_logs);
    diff->median_cpu_ratio = exp(median);
    diff->median_rss_ratio = exp(weighted_median(rss_logs));

    for (guint i = 0; i < cpu_logs->len; i++) {
        WeightedValue *deviation = &g_array_index(cpu_logs, WeightedValue, i);
        deviation->value = fabsf(deviation->value - (float)median);
    }
    diff->scatter = fmin(weighted_median(cpu_logs) / NORMAL_MAD, WIDEST_SCATTER);
}

/* Whether the pair's peak RSS moved the same way as its time. */
static bool rss_confirms(const WorkDiff *diff, const Pair *pair, bool growing)
{
    double ratio = rss_ratio(pair) / diff->median_rss_ratio;
    return (growing ? ratio : 1 / ratio) > RERUN_RSS_RATIO;
}

/* The longest that `count` invocations might take by chance, where `usual_s` is usual. */
static double with_margin_s(const WorkDiff *diff, double usual_s, double count, bool confirmed)
{
    double ratio = fmax(confirmed ? CONFIRMED_RATIO : RERUN_RATIO, scatter_ratio(diff));
    double sampling_error_s = fmax(diff->a->sampling_error_s, diff->b->sampling_error_s);
    return usual_s * ratio + RERUN_SLACK_S + count * sampling_error_s;
}

double longest_rerun_s(const WorkDiff *diff, const Pair *pair, double expected_s)
{
    return with_margin_s(diff, expected_s, 1, rss_confirms(diff, pair, true));
}

bool work_changed(const WorkDiff *diff, const Pair *pair)
{
    double a_s = item_cpu_s(pair->a) * diff->median_cpu_ratio, b_s = item_cpu_s(pair->b);
    bool confirmed = !same_task(pair) || rss_confirms(diff, pair, b_s > a_s);
    return fmax(a_s, b_s) > with_margin_s(diff, fmin(a_s, b_s), pair_count(pair), confirmed);
}

/* The most wall time that its CPU time can have cost. */
static double wall_cost_s(const WorkItem *item)
{
    return fmin(item_cpu_s(item), item_weighted_s(item));
}

static void sum_changes(WorkDiff *diff)
{
    double all_a_s = 0, all_b_s = 0, same_a_s = 0, same_b_s = 0;
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        bool changed = work_changed(diff, pair);
        diff->changed_count += changed;
        all_a_s += item_cpu_s(pair->a);
        all_b_s += item_cpu_s(pair->b);
        if (same_task(pair) && !changed) {
            same_a_s += item_cpu_s(pair->a);
            same_b_s += item_cpu_s(pair->b);
        } else {
            diff->changed_wall_s += wall_cost_s(pair->b) - wall_cost_s(pair->a);
        }
    }
    bool enough = fmin(same_a_s, same_b_s) >
                  fmax(SMALLEST_UNCHANGED_SHARE * fmin(all_a_s, all_b_s), LEAST_WORK_S);
    diff->cpu_time_ratio = enough && diff->related ? same_b_s / same_a_s : NAN;
}

WorkDiff work_diff_between(const RunSet *a, const RunSet *b)
{
    WorkDiff diff = {
        .a = a,
        .b = b,
        .pairs = pairs_find(a->work.invocations, b->work.invocations),
        .same_cpu_model = g_strcmp0(a->host.cpu_model, b->host.cpu_model) == 0,
        .median_cpu_ratio = 1,
        .median_rss_ratio = 1,
    };
    diff.related = pairs_are_related(diff.pairs);
    if (diff.related)
        find_medians(&diff);
    sum_changes(&diff);
    return diff;
}

void work_diff_clear(WorkDiff *diff)
{
    g_clear_pointer(&diff->pairs, g_array_unref);
}

double cpu_time_ratio(const Profile *a, const RunSet *b)
{
    g_autoptr(RunSet) set = run_set_new("A");
    run_set_add(set, a);
    g_auto(WorkDiff) diff = work_diff_between(set, b);
    return isnan(diff.cpu_time_ratio) ? 0 : diff.cpu_time_ratio;
}
