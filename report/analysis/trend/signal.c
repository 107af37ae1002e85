#include "report/analysis/trend/signal.h"

#include "base/order.h"

/* The median absolute deviation of a normal distribution, in standard deviations. */
constexpr double NORMAL_MAD = 0.6745;
/* A machine's bad moment can last for several runs, which next neighbours alone would not show. */
constexpr size_t DRIFT_LAG = 3;
/* A few runs may agree by luck. So the noise is estimated as if so many more had scattered as
 * builds on a shared machine do. */
constexpr double PRIOR_NOISE = 0.05;
constexpr double PRIOR_RUNS = 1;
/* The share of the noise's variance that runs near each other have in common. */
constexpr double SHARED_VARIANCE = 0.03;
/* Runs further apart than this have none in common. */
constexpr size_t LONGEST_DRIFT_RUNS = 60;
/* The median of five passes over one or two odd runs, and keeps a step sharp. */
constexpr size_t MEDIAN_RUNS = 5;
constexpr double OUTLIER_DEVIATIONS = 2.5;

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double median_of(const double *values, size_t count)
{
    g_autofree double *known = g_new(double, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i]))
            known[kept++] = values[i];
    }
    if (kept == 0)
        return NAN;
    qsort(known, kept, sizeof *known, by_value);
    return (known[(kept - 1) / 2] + known[kept / 2]) / 2;
}

double scatter_of(const double *values, size_t count, size_t lag)
{
    if (count <= lag)
        return 0;
    g_autofree double *differences = g_new(double, count - lag);
    for (size_t i = lag; i < count; i++)
        differences[i - lag] = values[i] - values[i - lag];
    /* Steady growth is no scatter. */
    double usual = median_of(differences, count - lag);
    for (size_t i = 0; i < count - lag; i++)
        differences[i] = fabs(differences[i] - usual);
    return median_of(differences, count - lag) / NORMAL_MAD / M_SQRT2;
}

static double noise_of(const double *values, size_t count)
{
    double scatter = scatter_of(values, count, 1);
    /* In a shorter series, one step would lie within half of the pairs. */
    if (count > 4 * DRIFT_LAG)
        scatter = fmax(scatter, scatter_of(values, count, DRIFT_LAG));
    double runs = fdim((double)count, 2);
    return sqrt((runs * scatter * scatter + PRIOR_RUNS * PRIOR_NOISE * PRIOR_NOISE) /
                (runs + PRIOR_RUNS));
}

Signal signal_new(const double *values, size_t count, double smallest_change)
{
    Signal signal = {g_new(Point, count), count, smallest_change, noise_of(values, count)};
    size_t width = MIN(MEDIAN_RUNS, count);
    double margin = OUTLIER_DEVIATIONS * signal.noise;
    for (size_t i = 0; i < count; i++) {
        size_t first = MIN(i - MIN(i, width / 2), count - width);
        double usual = median_of(&values[first], width);
        signal.points[i] = (Point){values[i], .link = NO_ESTIMATE,
                                   .clipped = CLAMP(values[i], usual - margin, usual + margin)};
    }
    return signal;
}

void signal_clear(Signal *signal)
{
    g_clear_pointer(&signal->points, g_free);
}

double signal_weight(const Signal *signal, size_t count)
{
    double shared = SHARED_VARIANCE * (double)MIN(count, LONGEST_DRIFT_RUNS);
    return 1 / (signal->noise * signal->noise * (1 + shared));
}

/* A Kalman filter, and Rauch, Tung and Striebel's pass back through it. */
double *signal_smooth(const Signal *signal)
{
    const Point *points = signal->points;
    double *levels = g_new(double, signal->count), noise_weight = pow(signal->noise, -2);
    g_autofree double *variances = g_new(double, signal->count);
    for (size_t i = 0; i < signal->count; i++) {
        double expected = i > 0 ? levels[i - 1] + points[i].link.size : 0;
        double weight = i > 0 ? 1 / (variances[i - 1] + pow(points[i].link.error, 2)) : 0;
        variances[i] = 1 / (weight + noise_weight);
        levels[i] = (weight * expected + noise_weight * points[i].value) * variances[i];
    }
    for (size_t i = signal->count; i-- > 1;) {
        double share = variances[i - 1] / (variances[i - 1] + pow(points[i].link.error, 2));
        levels[i - 1] += share * (levels[i] - points[i].link.size - levels[i - 1]);
    }
    return levels;
}
