/* Only the lines are SVG, which is stretched to whatever room it gets. All text is HTML that is
 * placed by percentages, so it keeps its size on any screen. */
#include "report/format/trend/charts.h"

#include <stdlib.h>

#include "report/format/trend/curve.h"
#include "report/format/trend/words.h"

/* The plot's own coordinates are percentages too. */
constexpr double FULL = 100;
constexpr int MOST_TICKS = 4;
/* Above and below the values, as a share of their range. */
constexpr double PADDING_SHARE = 0.1;
/* Beyond so many runs, nobody could point at one. */
constexpr guint MOST_POINTED_RUNS = 400;
constexpr int SECONDS_PER_MINUTE = 60;

typedef struct {
    FILE *stream;
    const Series *series;
    Range range;
} Plot;

/* Each run has an equal stretch of the width, from `at` to `at + 1`. */
static double x_of(const Plot *plot, double at)
{
    return FULL * at / plot->series->runs->len;
}

static double y_of(const Plot *plot, double value)
{
    return FULL * (plot->range.high - value) / (plot->range.high - plot->range.low);
}

static Range padded(Range range)
{
    double padding = PADDING_SHARE * (range.high - range.low);
    return (Range){fdim(range.low, padding), range.high + padding};
}

/* A stroke without length is a dot, which stays round however the plot is stretched. */
static void write_path(const Plot *plot, const char *class, const double *values, bool as_dots)
{
    fprintf(plot->stream, "<path class=\"%s\" d=\"", class);
    bool has_begun = false;
    for (guint at = 0; at < plot->series->runs->len; at++) {
        if (isnan(values[at]))
            continue;
        bool starts = as_dots || !has_begun;
        fprintf(plot->stream, "%c%.2f %.1f%s", starts ? 'M' : 'L', x_of(plot, at + 0.5),
                y_of(plot, values[at]), starts ? "h0" : "");
        has_begun = true;
    }
    fputs("\"/>", plot->stream);
}

static void start_svg(const Plot *plot)
{
    fputs("<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" aria-hidden=\"true\">",
          plot->stream);
    for (guint i = 0; i < plot->series->steps->len; i++) {
        const Shift *step = &g_array_index(plot->series->steps, Shift, i);
        fprintf(plot->stream, "<path class=\"step\" d=\"M%.2f 0V100\"/>",
                x_of(plot, (double)step->after));
    }
}

typedef struct {
    double size;
    const char *suffix;
} AxisUnit;

static AxisUnit axis_unit(Figure figure, Range range)
{
    if (figure == FIGURE_MEMORY)
        return range.high >= 0x1p31 ? (AxisUnit){0x1p30, " GiB"} : (AxisUnit){0x1p20, " MiB"};
    if (range.high >= 5 * SECONDS_PER_MINUTE)
        return (AxisUnit){SECONDS_PER_MINUTE, " min"};
    return range.high >= 1 ? (AxisUnit){1, " s"} : (AxisUnit){1e-3, " ms"};
}

/* The least of 1, 2, 5, 10, 20 and so on that is at least `least`. */
static double round_interval(double least)
{
    double power = pow(10, floor(log10(least))), digit = least / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void write_ticks(const Plot *plot, Figure figure)
{
    AxisUnit unit = axis_unit(figure, plot->range);
    double interval = round_interval((plot->range.high - plot->range.low) / unit.size / MOST_TICKS);
    int decimals = (int)fdim(0, floor(log10(interval)));
    double first = ceil(plot->range.low / unit.size / interval);
    for (int i = 0; (first + i) * interval * unit.size <= plot->range.high; i++) {
        double tick = (first + i) * interval;
        fprintf(plot->stream, "<div class=\"tick\" style=\"top: %.1f%%\"><span>%.*f%s</span></div>",
                y_of(plot, tick * unit.size), decimals, tick, unit.suffix);
    }
}

static void write_run_name(FILE *stream, const TrendRun *run)
{
    g_autofree char *name = run_name(run);
    html_write_text(stream, name);
}

static void write_readings(const Plot *plot, Figure figure)
{
    const Series *series = plot->series;
    fputs("<div class=\"readings\">", plot->stream);
    for (guint at = 0; at < series->runs->len; at++) {
        const TrendRun *run = series_run(series, at);
        fputs("<div><p><b>", plot->stream);
        write_run_name(plot->stream, run);
        fprintf(plot->stream, "</b> %s: ", show_date(run, "%F %R").text);
        html_write_text(plot->stream, show_amount(run->measured[figure], figure).text);
        double factor = run->measured[figure] / trend_run_adjusted(run, figure);
        if (figure != FIGURE_MEMORY && isfinite(factor))
            fprintf(plot->stream, ", %s by the host", show_change(factor).text);
        fputs("</p></div>", plot->stream);
    }
    fputs("</div>", plot->stream);
}

static void write_step_numbers(const Plot *plot)
{
    for (guint i = 0; i < plot->series->steps->len; i++) {
        const Shift *step = &g_array_index(plot->series->steps, Shift, i);
        fprintf(plot->stream, "<span class=\"number\" style=\"left: %.2f%%\">%u</span>",
                x_of(plot, (double)step->after), i + 1);
    }
}

static void write_ends(FILE *stream, TrendCurve curve, Figure figure)
{
    double first = curve_first(curve), latest = curve_latest(curve);
    g_autofree char *text = g_strdup_printf("%s to %s", show_amount(first, figure).text,
                                            show_amount(latest, figure).text);
    html_write_text(stream, text);
    if (isfinite(latest / first))
        fprintf(stream, " (%s)", show_change(latest / first).text);
}

static void write_chart(FILE *stream, const Series *series, Figure figure)
{
    g_autofree double *adjusted = adjusted_values(series, figure);
    g_autofree double *measured = measured_values(series, figure);
    Range line = range_of(adjusted, series->runs->len),
          dots = range_of(measured, series->runs->len);
    Plot plot = {stream, series,
                 padded((Range){fmin(line.low, dots.low), fmax(line.high, dots.high)})};

    fprintf(stream, "<figure class=\"%s\"><figcaption><b>%s</b> ", FIGURE_TERMS[figure].key,
            FIGURE_TERMS[figure].label);
    write_ends(stream, (TrendCurve){series, adjusted}, figure);
    fputs("</figcaption><div class=\"area\">", stream);
    write_ticks(&plot, figure);
    start_svg(&plot);
    write_path(&plot, series->runs->len > MOST_POINTED_RUNS ? "dots many" : "dots", measured, true);
    write_path(&plot, "line", adjusted, false);
    fputs("</svg>", stream);
    write_step_numbers(&plot);
    if (series->runs->len <= MOST_POINTED_RUNS)
        write_readings(&plot, figure);
    fputs("</div></figure>\n", stream);
}

static void write_run_axis(FILE *stream, const Series *series)
{
    /* The middle of an even number is between two runs, which shows where they are few. */
    constexpr size_t FEW_RUNS = 30;
    size_t count = series->runs->len;
    const size_t positions[] = {0, count % 2 == 0 && count < FEW_RUNS ? 0 : count / 2, count - 1};
    fputs("<div class=\"runs\">", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(positions); i++) {
        if (i > 0 && positions[i] == positions[i - 1])
            continue;
        fputs("<span><b>", stream);
        write_run_name(stream, series_run(series, positions[i]));
        fprintf(stream, "</b>%s</span>", show_date(series_run(series, positions[i]), "%F").text);
    }
    fputs("</div>\n", stream);
}

static void write_build(FILE *stream, const Series *series)
{
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        write_chart(stream, series, figure);
    write_run_axis(stream, series);
    fputs("<p class=\"hint\">Dots are the runs as they were measured. "
          "Lines are the same runs on a quiet host of the usual speed.</p>\n",
          stream);
}

static void write_stages(FILE *stream, const Series *series)
{
    fputs("<h2>The heaviest stages</h2>\n", stream);
    for (guint i = 0; i < series->stages->len; i++) {
        const StageCurves *stage = &g_array_index(series->stages, StageCurves, i);
        fputs("<div class=\"stage\"><h3>", stream);
        html_write_text(stream, stage->name);
        fputs("</h3>", stream);
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            const double *values = stage->values[figure];
            Plot plot = {stream, series, padded(range_of(values, series->runs->len))};
            fprintf(stream, "<figure class=\"%s\">", FIGURE_TERMS[figure].key);
            start_svg(&plot);
            write_path(&plot, "line", values, false);
            fprintf(stream, "</svg><figcaption><b>%s</b> ", FIGURE_TERMS[figure].label);
            write_ends(stream, (TrendCurve){series, values}, figure);
            fputs("</figcaption></figure>", stream);
        }
        fputs("</div>\n", stream);
    }
}

static void add_card(Document *document, const Series *series, void write(FILE *, const Series *))
{
    char *markup = nullptr;
    size_t length = 0;
    FILE *stream = open_memstream(&markup, &length);
    if (stream != nullptr) {
        fputs("<section class=\"wide trend\">\n", stream);
        write(stream, series);
        fputs("</section>\n", stream);
    }
    if (stream == nullptr || fclose(stream) != 0)
        g_error("no memory for the charts");
    document_drawing(document, markup);
    free(markup);
}

void charts_add_build(Document *document, const Series *series)
{
    add_card(document, series, write_build);
}

void charts_add_stages(Document *document, const Series *series)
{
    if (series->stages->len > 0)
        add_card(document, series, write_stages);
}
