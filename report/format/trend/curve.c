#include "report/format/trend/curve.h"

constexpr size_t END_RUNS = 5;
/* A run that is further than this from the latest is drawn at a clearly different height. */
constexpr double LIKE_LATEST_SHARE = 0.05;
/* Of the highest value. */
constexpr double NARROWEST_RANGE_SHARE = 0.2;
/* Steps get no bars where those would take more than one column in so many. */
constexpr int COLUMNS_PER_STEP = 5;

double *adjusted_values(const Series *series, Figure figure)
{
    double *values = g_new(double, series->runs->len);
    for (guint at = 0; at < series->runs->len; at++)
        values[at] = trend_run_adjusted(series_run(series, at), figure);
    return values;
}

double *measured_values(const Series *series, Figure figure)
{
    double *values = g_new(double, series->runs->len);
    for (guint at = 0; at < series->runs->len; at++)
        values[at] = series_run(series, at)->measured[figure];
    return values;
}

double *speed_values(const Series *series)
{
    double *values = g_new(double, series->runs->len);
    for (guint at = 0; at < series->runs->len; at++)
        values[at] = 1 / trend_run_host_factor(series_run(series, at));
    return values;
}

/* The known values nearest to one end, the nearest first. Returns how many. */
static size_t end_values(TrendCurve curve, bool is_latest, double values[END_RUNS])
{
    size_t runs = curve.series->runs->len, count = 0;
    /* The two ends of a short series must not be the same runs. */
    size_t most = CLAMP(runs / 2, 1, END_RUNS);
    for (size_t i = 0; i < runs && count < most; i++) {
        size_t at = is_latest ? runs - 1 - i : i;
        if (count > 0 && series_has_step_at(curve.series, at + is_latest))
            break;
        if (!isnan(curve.values[at]))
            values[count++] = curve.values[at];
    }
    return count;
}

double curve_first(TrendCurve curve)
{
    double values[END_RUNS];
    return median_of(values, end_values(curve, false, values));
}

double curve_latest(TrendCurve curve)
{
    double values[END_RUNS];
    size_t count = end_values(curve, true, values), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i] - values[0]) <= LIKE_LATEST_SHARE * values[0])
            values[kept++] = values[i];
    }
    return median_of(values, kept);
}

Range range_of(const double *values, size_t count)
{
    Range range = {NAN, NAN};
    for (size_t i = 0; i < count; i++)
        range = (Range){fmin(range.low, values[i]), fmax(range.high, values[i])};
    if (!(range.high > 0))
        return (Range){0, 1};
    double margin = fdim(NARROWEST_RANGE_SHARE * range.high, range.high - range.low) / 2;
    return (Range){range.low - margin, range.high + margin};
}

/* The median of each column's runs, with INFINITY for a bar. No column spans a bar. */
static GArray *columns_of(TrendCurve curve, int width)
{
    size_t runs = curve.series->runs->len, steps = curve.series->steps->len;
    bool has_bars = steps * COLUMNS_PER_STEP <= (size_t)width;
    size_t room = (size_t)width - (has_bars ? steps : 0);
    /* A step within a column splits it in two. */
    size_t count = runs <= room ? runs : room - (has_bars ? steps : 0);
    GArray *columns = g_array_new(false, false, sizeof(double));
    for (size_t first = 0, end = 1; end <= runs; end++) {
        bool is_bar = has_bars && series_has_step_at(curve.series, end);
        if (!is_bar && end * count / runs == first * count / runs)
            continue;
        double value = median_of(&curve.values[first], end - first);
        /* A column of many runs would hide the latest ones, whose figure stands beside it. */
        if (end == runs && end - first > 1 && !isnan(value))
            value = curve_latest(curve);
        g_array_append_vals(columns, (double[]){value, INFINITY}, 1 + is_bar);
        first = end;
    }
    return columns;
}

char *sparkline(TrendCurve curve, int width, bool unicode)
{
    static const char *const BLOCKS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ASCII[] = {"_", "_", ".", ".", "-", "-", "^", "^"};
    constexpr int HEIGHTS = G_N_ELEMENTS(BLOCKS);
    g_autoptr(GArray) columns = columns_of(curve, width);
    const double *values = (const double *)columns->data;
    g_autofree double *heights = g_new(double, columns->len);
    for (guint i = 0; i < columns->len; i++)
        heights[i] = isinf(values[i]) ? NAN : values[i];
    Range range = range_of(heights, columns->len);

    GString *line = g_string_new(nullptr);
    for (guint i = 0; i < columns->len; i++) {
        if (!isfinite(values[i])) {
            g_string_append(line, isnan(values[i]) ? " " : unicode ? "│" : "|");
            continue;
        }
        int height = (int)(HEIGHTS * (values[i] - range.low) / (range.high - range.low));
        g_string_append(line, (unicode ? BLOCKS : ASCII)[CLAMP(height, 0, HEIGHTS - 1)]);
    }
    return g_string_free(line, false);
}
