/* Four models are fitted to the points around each place, by least squares over both the values and
 * the links: one level, a slope, a step, and a step on a slope. The step that most outdoes the
 * models without one is taken, and the search goes on either side of it. */
#include "report/analysis/trend/steps.h"

/* Further runs add little, because of drift, and may hold another step. */
constexpr size_t SIDE_RUNS = 15;
/* What a slope must gain to stay in the model beside a step. */
constexpr double SLOPE_PRICE = 9;
/* A step fits steady growth fairly well too, so it must gain this much more than a slope. */
constexpr double LEAD_OVER_SLOPE = 2;
/* Small commits move the work by about this much, and are no steps. */
constexpr double SMALL_COMMIT_SIZE = 0.01;
/* A hint of this size leaves doubt only of how large the step is. */
constexpr double CONCLUSIVE_HINT = 0.04;
constexpr double HINT_ERROR_SHARE = 0.25;

typedef struct {
    size_t first, end;
} Window;

typedef struct {
    Estimate step;
    double score; /* what it gains beyond its price */
    bool overrules_link;
} Fit;

/* Weighted sums of products of the step's term, the slope's term and the observations. */
typedef struct {
    double step_step, step_slope, slope_slope, step_value, slope_value;
} Sums;

static void sums_add(Sums *sums, double weight, double step, double slope, double value)
{
    sums->step_step += weight * step * step;
    sums->step_slope += weight * step * slope;
    sums->slope_slope += weight * slope * slope;
    sums->step_value += weight * step * value;
    sums->slope_value += weight * slope * value;
}

static Window window_around(const Signal *signal, size_t at)
{
    Window window = {at - 1, at + 1};
    while (window.first > 0 && at - window.first < SIDE_RUNS &&
           !signal->points[window.first].starts_level)
        window.first--;
    while (window.end < signal->count && window.end - at < SIDE_RUNS &&
           !signal->points[window.end].starts_level)
        window.end++;
    return window;
}

static bool is_lasting(Window window, size_t at)
{
    return MIN(at - window.first, window.end - at) >= LASTING_RUNS;
}

/* Both terms have a mean of 0, which takes the level itself out of the fit. */
static Sums sum_values(const Signal *signal, Window window, size_t at)
{
    Sums sums = {};
    double weight = signal_weight(signal, window.end - window.first);
    double total = 0, later = 0, places = 0;
    for (size_t i = window.first; i < window.end; i++) {
        double trust = signal_trust(signal, i);
        total += trust;
        later += trust * (i >= at);
        places += trust * (double)i;
    }
    for (size_t i = window.first; i < window.end; i++) {
        const Point *point = &signal->points[i];
        size_t side_runs = i < at ? at - window.first : window.end - at;
        sums_add(&sums, weight * signal_trust(signal, i), (i >= at) - later / total,
                 (double)i - places / total,
                 side_runs < LASTING_RUNS ? point->value : point->clipped);
    }
    return sums;
}

/* A spell that puts a value off can meet some jobs and not others, and so puts its links off too.
 */
static Sums with_links(Sums sums, const Signal *signal, Window window, size_t at)
{
    for (size_t i = window.first + 1; i < window.end; i++) {
        Estimate link = signal->points[i].link;
        link.error = hypot(link.error, SMALL_COMMIT_SIZE);
        double trust = fmin(signal_trust(signal, i - 1), signal_trust(signal, i));
        sums_add(&sums, trust * estimate_weight(link), i == at, 1, link.size);
    }
    return sums;
}

/* A step is real if it beats both the level and the slope, or else if it adds to the slope. */
static Fit fit_sums(Sums sums, double price)
{
    Estimate alone = {sums.step_value / sums.step_step, 1 / sqrt(sums.step_step)};
    double overlap = sums.step_slope / sums.slope_slope;
    double rest = sums.step_step - overlap * sums.step_slope;
    /* Between only two points, a slope and a step are the same thing. */
    if (rest < 1e-6 * sums.step_step)
        return (Fit){alone, .score = estimate_gain(alone) - price};
    Estimate on_slope = {(sums.step_value - overlap * sums.slope_value) / rest, 1 / sqrt(rest)};
    double slope_gain = pow(sums.slope_value, 2) / sums.slope_slope;
    if (slope_gain + estimate_gain(on_slope) > estimate_gain(alone) + SLOPE_PRICE)
        return (Fit){on_slope, .score = estimate_gain(on_slope) - price};
    return (Fit){alone, .score = estimate_gain(alone) - fmax(price, slope_gain + LEAD_OVER_SLOPE)};
}

/* A hint makes a step in its direction cheaper, and spares it the contest with a slope, which would
 * have made no jump. It also counts as one more link if the step is smaller. */
static Fit fit_with_hint(Sums sums, const Point *point)
{
    double price = point->has_evidence ? GAIN_WITH_EVIDENCE : GAIN_WITHOUT_EVIDENCE;
    Fit fit = fit_sums(sums, price);
    if (point->hint == 0)
        return fit;
    if (fit.step.size / point->hint < 1) {
        Estimate hint = {point->hint, hypot(HINT_ERROR_SHARE * point->hint, SMALL_COMMIT_SIZE)};
        sums_add(&sums, estimate_weight(hint), 1, 1, hint.size);
    }
    double doubt = fdim(1, fabs(point->hint) / CONCLUSIVE_HINT);
    Fit hinted = fit_sums(sums, 0);
    hinted.score = estimate_gain(hinted.step) - doubt * price;
    return hinted.step.size / point->hint > 0 ? hinted : fit;
}

static Fit fit_at(const Signal *signal, Window window, size_t at)
{
    const Point *point = &signal->points[at];
    Sums sums = sum_values(signal, window, at);
    Fit fit = fit_with_hint(with_links(sums, signal, window, at), point);
    /* A link misses a change to something that no recording has, such as the environment. */
    Fit unlinked = fit_sums(sums, GAIN_AGAINST_LINKS);
    unlinked.overrules_link = true;
    if (unlinked.score > fmax(fit.score, 0) && is_lasting(window, at))
        fit = unlinked;
    /* Where a hint shows that there is a step, it need only be about large enough. */
    double size =
        fabs(fit.step.size) + (point->hint != 0 ? fmin(fit.step.error, SMALL_COMMIT_SIZE) : 0);
    if (size < signal->smallest_change || !(point->has_evidence || is_lasting(window, at)))
        fit.score = -INFINITY;
    return fit;
}

static double score_at(const Signal *signal, size_t at)
{
    return at > 0 && !signal->points[at].starts_level
               ? fit_at(signal, window_around(signal, at), at).score
               : -INFINITY;
}

/* Scores from different windows hold different noise, so the place is chosen again within one. */
static size_t place_step(const Signal *signal, size_t near, const double *scores)
{
    Window window = window_around(signal, near);
    size_t best = near;
    double best_score = scores[near];
    for (size_t at = window.first + 1; at < window.end; at++) {
        double score = fit_at(signal, window, at).score;
        if (score > best_score) {
            best = at;
            best_score = score;
        }
    }
    return best;
}

static size_t index_of_highest(const double *scores, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}

/* A step that was taken early may have stood for two others, which have since been found. */
static void confirm_steps(Signal *signal, const bool *is_new)
{
    for (size_t at = 1; at < signal->count; at++) {
        if (!is_new[at])
            continue;
        Point *point = &signal->points[at];
        Fit fit = fit_at(signal, window_around(signal, at), at);
        point->starts_level = fit.score > 0;
        if (point->starts_level && fit.overrules_link)
            point->link = NO_ESTIMATE;
    }
}

void steps_find(Signal *signal)
{
    g_autofree double *scores = g_new(double, signal->count);
    g_autofree bool *is_new = g_new0(bool, signal->count);
    for (size_t at = 0; at < signal->count; at++)
        scores[at] = score_at(signal, at);
    for (size_t near; scores[near = index_of_highest(scores, signal->count)] > 0;) {
        size_t found = place_step(signal, near, scores);
        signal->points[found].starts_level = is_new[found] = true;
        size_t end = MIN(found + SIDE_RUNS + 1, signal->count);
        for (size_t at = found - MIN(found, SIDE_RUNS); at < end; at++)
            scores[at] = score_at(signal, at);
    }
    confirm_steps(signal, is_new);
}

Estimate step_estimate(const Signal *signal, size_t at)
{
    return fit_at(signal, window_around(signal, at), at).step;
}
