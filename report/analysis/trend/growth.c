#include "report/analysis/trend/growth.h"

#include "report/analysis/trend/steps.h"

/* A rise over fewer runs cannot be told from a step. */
constexpr size_t FEWEST_RUNS = 8;
/* Growth is tried from the first run, and from each later part of this many. */
constexpr size_t STARTS_TRIED = 8;
/* A later start must explain this much more, as a t statistic squared. */
constexpr double LATER_START_PRICE = 4;

/* By least squares: the slope from `start` on, where each level has a height of its own. */
static Estimate from_values(const Signal *signal, size_t start)
{
    double squares = 0, products = 0;
    for (size_t first = 0, end; first < signal->count; first = end) {
        double mean = 0, trust = 0;
        for (end = first;
             end == first || (end < signal->count && !signal->points[end].starts_level); end++) {
            mean += signal_trust(signal, end) * fdim((double)end, (double)start);
            trust += signal_trust(signal, end);
        }
        mean /= trust;
        for (size_t i = first; i < end; i++) {
            double offset = fdim((double)i, (double)start) - mean;
            squares += signal_trust(signal, i) * offset * offset;
            products += signal_trust(signal, i) * offset * signal->points[i].clipped;
        }
    }
    if (squares == 0)
        return NO_ESTIMATE;
    double runs = (double)(signal->count - 1 - start);
    return (Estimate){runs * products / squares,
                      runs / sqrt(squares * signal_weight(signal, signal->count))};
}

/* The sum of the links. The values bridge each stretch that has none. */
static Estimate from_links(const Signal *signal, size_t start)
{
    double sum = 0, variance = 0;
    bool is_bridging = false, has_links = false;
    for (size_t i = start + 1; i < signal->count; i++) {
        const Point *point = &signal->points[i];
        bool is_linked = isfinite(point->link.error);
        if (!point->starts_level && is_linked) {
            sum += point->link.size;
            variance += pow(point->link.error, 2);
            has_links = true;
        } else if (!point->starts_level) {
            sum += point->clipped - point[-1].clipped;
            variance += is_bridging ? 0 : 2 * pow(signal->noise, 2);
        }
        is_bridging = !point->starts_level && !is_linked;
    }
    return has_links ? (Estimate){sum, sqrt(variance)} : NO_ESTIMATE;
}

static Estimate combine(Estimate a, Estimate b)
{
    double weight = estimate_weight(a) + estimate_weight(b);
    if (weight == 0)
        return NO_ESTIMATE;
    return (Estimate){(a.size * estimate_weight(a) + b.size * estimate_weight(b)) / weight,
                      1 / sqrt(weight)};
}

Estimate growth_estimate(const Signal *signal, size_t start)
{
    Estimate values = from_values(signal, start), links = from_links(signal, start);
    Estimate disagreement = {values.size - links.size, hypot(values.error, links.error)};
    return estimate_gain(disagreement) > GAIN_AGAINST_LINKS ? values : combine(values, links);
}

bool growth_find(const Signal *signal, size_t *start)
{
    double best_score = -INFINITY;
    size_t stride = MAX(signal->count / STARTS_TRIED, 1);
    for (size_t at = 0; at + FEWEST_RUNS <= signal->count; at += stride) {
        Estimate growth = growth_estimate(signal, at);
        double score = estimate_gain(from_values(signal, at)) - (at > 0 ? LATER_START_PRICE : 0);
        if (estimate_gain(growth) > GAIN_WITHOUT_EVIDENCE &&
            fabs(growth.size) >= signal->smallest_change && score > best_score) {
            best_score = score;
            *start = at;
        }
    }
    return isfinite(best_score);
}
