#include "report/format/trend/trend.h"

#include "report/format/comparison_words.h"
#include "report/format/phrases.h"
#include "report/format/trend/charts.h"
#include "report/format/trend/curve.h"
#include "report/format/trend/words.h"

/* Shorter series, and any more than these, get only a row, unless they have the latest run. */
constexpr guint FEWEST_CHARTED_RUNS = 3;
constexpr guint MOST_CHARTED_SERIES = 8;
/* Of any list. The JSON has them all. */
constexpr guint MOST_ROWS = 20;
constexpr guint MOST_WARNINGS = 5;
constexpr guint MOST_HOST_STEPS = 3;
/* With fewer runs than this, only a change of files or commands shows a step. */
constexpr guint FEW_RUNS = 6;
/* The columns beside a chart take so many, of a terminal that is taken to have the second. */
constexpr int BESIDE_CHART_COLUMNS = 48;
constexpr int USUAL_COLUMNS = 84;
constexpr int NARROWEST_CHART = 10;
constexpr int WIDEST_CHART = 100;

void warn_about_damage(GPtrArray *warnings, const GError *damage)
{
    phrases_add(warnings, "Left out: %s.", damage->message);
}

void warn_about_trend(GPtrArray *warnings, const Trend *trend)
{
    for (guint i = 0; i < trend->runs->len; i++) {
        const TrendRun *run = trend->runs->pdata[i];
        if (run->omission == OMISSION_DAMAGED)
            warn_about_damage(warnings, run->damage);
    }
}

static Shown show_runs(guint count)
{
    return show("%s run%s", show_exact(count).text, plural(count));
}

static void add_title(Document *document, const char *subject, const GPtrArray *runs)
{
    Shown first = show_date(runs->pdata[0], "%F"),
          last = show_date(runs->pdata[runs->len - 1], "%F");
    bool is_one_day = g_str_equal(first.text, last.text);
    document_title(document, "Trend of %s   %s   %s%s%s", subject, show_runs(runs->len).text,
                   first.text, is_one_day ? "" : " to ", is_one_day ? "" : last.text);
}

static char *describe_build(const Series *series)
{
    const TrendRun *run = series_latest(series);
    return g_strconcat(run->command, run->is_incremental ? " (incremental)" : "",
                       run->is_governed ? " (--govern)" : "", nullptr);
}

static char *describe_host(const Series *series)
{
    const TrendRun *run = series_latest(series);
    return g_strdup_printf("%s (%s, %s, %s)",
                           series->has_one_host_name ? run->host_name ?: "a host" : "several hosts",
                           run->cpu_model ?: "unknown processor", show_cores(run->cpus).text,
                           show_bytes(run->host_memory_bytes).text);
}

static const char *cause_words(const Shift *shift)
{
    const CauseWords *words = &CAUSE_WORDS[shift->cause];
    return shift_ratio(shift) > 1 ? words->slower : words->faster;
}

static char *describe_reason(const Shift *shift)
{
    if (shift->cause >= CAUSE_NOISE || shift->found_in == FIGURE_MEMORY)
        return g_strdup("");
    if (shift->cause == CAUSE_CPU_SPEED)
        return g_strdup(", though no recorded input changed");
    return g_strconcat(", because ", cause_words(shift), nullptr);
}

static void add_culprits(Document *document, const Series *series, const Shift *shift)
{
    g_autofree char *culprits = describe_culprits(series, shift);
    if (*culprits != '\0')
        document_detail(document, TONE_PLAIN, "%s", culprits);
}

/* Null where it has none. */
static const Shift *largest_step(const Series *series)
{
    const Shift *largest = nullptr;
    for (guint i = 0; i < series->steps->len; i++) {
        const Shift *step = &g_array_index(series->steps, Shift, i);
        if (largest == nullptr || fabs(log(shift_ratio(step))) > fabs(log(shift_ratio(largest))))
            largest = step;
    }
    return largest;
}

static void add_step_sentence(Document *document, const Series *series, const Shift *step)
{
    guint count = series->steps->len;
    g_autofree char *name = run_name(series_run(series, step->after));
    g_autofree char *effect = describe_effect(step), *reason = describe_reason(step);
    Shown opening = count > 1 ? show("%u steps, the largest", count) : show("One step,");
    document_paragraph(document, TONE_STRONG, "%s at %s: the build %s%s.", opening.text, name,
                       effect, reason);
    if (step->other_commits > 0)
        document_detail(document, TONE_FAINT,
                        "It may have come earlier: the commit before has no run here.");
    if (step->after + 1 == series->runs->len)
        document_detail(document, TONE_FAINT, "Only the latest run shows it so far.");
}

static void add_growth_sentence(Document *document, const Series *series, bool has_steps)
{
    const Shift *growth = series->growth;
    g_autofree char *name = run_name(series_run(series, growth->before));
    g_autofree char *effect = describe_effect(growth), *reason = describe_reason(growth);
    document_paragraph(document, TONE_STRONG, "%s slow %s since %s: after %s the build %s%s.",
                       has_steps ? "Also" : "No step, but",
                       shift_ratio(growth) > 1 ? "growth" : "decline", name,
                       show_runs((guint)(growth->after - growth->before)).text, effect, reason);
    add_culprits(document, series, growth);
}

static void add_headline(Document *document, const Series *series)
{
    const Shift *largest = largest_step(series);
    if (largest != nullptr)
        add_step_sentence(document, series, largest);
    if (series->growth != nullptr)
        add_growth_sentence(document, series, largest != nullptr);
    if (largest != nullptr || series->growth != nullptr)
        return;
    if (series->runs->len < FEW_RUNS)
        document_paragraph(document, TONE_STRONG, "No step so far, but a trend takes more runs.");
    else
        document_paragraph(document, TONE_STRONG, "No step, and no slow growth.");
}

static void add_host_steps(Document *document, const Series *series)
{
    guint count = series->host_steps->len;
    for (guint i = count - MIN(count, MOST_HOST_STEPS); i < count; i++) {
        const Shift *step = &g_array_index(series->host_steps, Shift, i);
        g_autofree char *name = run_name(series_run(series, step->after));
        g_autofree char *effect = describe_effect(step);
        document_detail(document, TONE_FAINT,
                        "The host's doing, not the build's: from %s on it %s, because %s.", name,
                        effect, cause_words(step));
    }
}

static Shown show_if_moved(double ratio)
{
    return ratio == 1 ? show("-") : show_change(ratio);
}

static const char *cause_label(const Shift *step)
{
    return step->cause < CAUSE_NOISE ? CAUSE_WORDS[step->cause].label : "unknown";
}

static void add_step_row(Document *document, const Series *series, guint index)
{
    const Shift *step = &g_array_index(series->steps, Shift, index);
    const TrendRun *run = series_run(series, step->after);
    g_autofree char *name = run_name(run), *previous = run_name(series_run(series, step->before));
    g_autofree char *culprits = describe_culprits(series, step);
    document_cells(document, name, previous, show_date(run, "%F").text);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        document_cells(document, show_if_moved(step->ratios[figure]).text);
    document_cells(document, cause_label(step), culprits);
}

/* A page has the other figures in its charts, and few columns suit a phone. */
static void add_numbered_steps(Document *document, const Series *series)
{
    static const TableColumn COLUMNS[] = {
        {"Step at", FIT_NAME, 0}, {"change", FIT_FIGURE, 0}, {"cause", FIT_REMARK, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < series->steps->len; i++) {
        const Shift *step = &g_array_index(series->steps, Shift, i);
        g_autofree char *name = run_name(series_run(series, step->after));
        g_autofree char *culprits = describe_culprits(series, step);
        document_cell(document, "%u. %s", i + 1, name);
        document_cell(document, "%s %s", show_change(shift_ratio(step)).text,
                      FIGURE_TERMS[shift_figure(step)].label);
        document_cell(document, "%s%s%s", cause_label(step), *culprits != '\0' ? ": " : "",
                      culprits);
    }
}

static void add_steps(Document *document, const Series *series)
{
    static const TableColumn COLUMNS[] = {
        {"Step at", FIT_NAME, 0}, {"after", FIT_NAME, 2},          {"date", FIT_WORD, 3},
        {"wall", FIT_FIGURE, 0},  {"cpu", FIT_FIGURE, 1},          {"memory", FIT_FIGURE, 1},
        {"cause", FIT_WORD, 0},   {"what changed", FIT_REMARK, 0},
    };
    guint count = series->steps->len, first = count - MIN(count, MOST_ROWS);
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = first; i < count; i++)
        add_step_row(document, series, i);
    if (first > 0)
        document_detail(document, TONE_FAINT, "The JSON and the HTML have the %u earlier ones.",
                        first);
}

static int chart_width(Medium medium)
{
    return CLAMP((medium.width ?: USUAL_COLUMNS) - BESIDE_CHART_COLUMNS, NARROWEST_CHART,
                 WIDEST_CHART);
}

static void add_chart_cell(Document *document, TrendCurve curve, int width, Medium medium)
{
    g_autofree char *line = sparkline(curve, width, medium.unicode);
    document_cells(document, line);
}

static void add_build_rows(Document *document, const Series *series, Medium medium)
{
    static const TableColumn COLUMNS[] = {
        {"On a steady host", FIT_WORD, 0}, {"", FIT_WORD, 0},         {"at first", FIT_FIGURE, 2},
        {"lately", FIT_FIGURE, 0},         {"change", FIT_FIGURE, 1},
    };
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        g_autofree double *values = adjusted_values(series, figure);
        TrendCurve curve = {series, values};
        double first = curve_first(curve), latest = curve_latest(curve);
        document_cells(document, FIGURE_TERMS[figure].label);
        add_chart_cell(document, curve, chart_width(medium), medium);
        document_cells(document, show_amount(first, figure).text, show_amount(latest, figure).text,
                       show_change(latest / first).text);
    }
    g_autofree double *speeds = speed_values(series);
    TrendCurve curve = {series, speeds};
    double first = curve_first(curve), latest = curve_latest(curve);
    document_cells(document, "the host's speed");
    add_chart_cell(document, curve, chart_width(medium), medium);
    document_cells(document, show_percent(first).text, show_percent(latest).text,
                   show_change(latest / first).text);
}

static void add_stage_rows(Document *document, const Series *series, Medium medium)
{
    static const TableColumn COLUMNS[] = {
        {"Stage", FIT_NAME, 0},    {"wall time", FIT_WORD, 0}, {"lately", FIT_FIGURE, 0},
        {"change", FIT_FIGURE, 0}, {"cpu", FIT_FIGURE, 1},     {"memory", FIT_FIGURE, 2},
    };
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < series->stages->len; i++) {
        const StageCurves *stage = &g_array_index(series->stages, StageCurves, i);
        document_cells(document, stage->name);
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            TrendCurve curve = {series, stage->values[figure]};
            Shown latest = show_amount(curve_latest(curve), figure);
            Shown change = show_change(curve_latest(curve) / curve_first(curve));
            if (figure == FIGURE_WALL) {
                add_chart_cell(document, curve, MAX(chart_width(medium) / 3, NARROWEST_CHART),
                               medium);
                document_cells(document, latest.text, change.text);
            } else {
                document_cell(document, "%s %4s", latest.text, change.text);
            }
        }
    }
}

static void add_series(Document *document, const Series *series, Medium medium)
{
    g_autofree char *build = describe_build(series), *host = describe_host(series);
    add_title(document, build, series->runs);
    document_detail(document, TONE_FAINT, "in %s, on %s, captured with %s",
                    series_latest(series)->directory, host, series_latest(series)->capture);
    add_headline(document, series);
    add_host_steps(document, series);
    if (medium.is_html) {
        add_numbered_steps(document, series);
        charts_add_build(document, series);
        charts_add_stages(document, series);
    } else {
        add_steps(document, series);
        add_build_rows(document, series, medium);
        add_stage_rows(document, series, medium);
    }
}

static void add_other_series(Document *document, const GPtrArray *others)
{
    static const TableColumn COLUMNS[] = {
        {"Also kept apart", FIT_NAME, 0},
        {"runs", FIT_FIGURE, 0},
        {"steps", FIT_FIGURE, 1},
        {"latest", FIT_FIGURE, 0},
        {"capture", FIT_WORD, 1},
        {"directory", FIT_NAME, 2},
        {"host", FIT_NAME, 0},
    };
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < MIN(others->len, MOST_ROWS); i++) {
        const Series *series = others->pdata[i];
        const TrendRun *run = series_latest(series);
        g_autofree char *build = describe_build(series), *host = describe_host(series);

        document_cells(document, build, show_exact(series->runs->len).text,
                       show_exact(series->steps->len).text,
                       show_seconds(run->measured[FIGURE_WALL]).text, run->capture, run->directory,
                       host);
    }
    if (others->len > MOST_ROWS)
        document_detail(document, TONE_FAINT, "The JSON has %u more.", others->len - MOST_ROWS);
}

static void add_omissions(Document *document, const Trend *trend)
{
    guint counts[OMISSION_COUNT] = {};
    for (guint i = 0; i < trend->runs->len; i++)
        counts[((const TrendRun *)trend->runs->pdata[i])->omission]++;
    g_autoptr(GPtrArray) parts = phrases_new();
    for (Omission omission = OMISSION_FAILED; omission < OMISSION_DAMAGED; omission++) {
        if (counts[omission] > 0)
            phrases_add(parts, "%s %s", show_exact(counts[omission]).text,
                        OMISSION_TERMS[omission].label);
    }
    g_autofree char *list = phrases_join(parts, " and ");
    const TrendRun *latest = trend->runs->pdata[trend->runs->len - 1];
    if (parts->len > 0)
        document_paragraph(document, TONE_PLAIN, "Runs left out: %s.%s", list,
                           latest->omission != OMISSION_NONE ? " The latest run is one of them."
                                                             : "");
}

static void add_warnings(Document *document, const GPtrArray *warnings)
{
    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++)
        document_paragraph(document, TONE_BAD, "%s", (const char *)warnings->pdata[i]);
    if (warnings->len > MOST_WARNINGS)
        document_detail(document, TONE_BAD, "So are %u more.", warnings->len - MOST_WARNINGS);
    if (warnings->len > 0)
        document_detail(document, TONE_FAINT,
                        "A step that came with a damaged run is shown at the next run.");
}

Document *trend_document(const Trend *trend, const GPtrArray *warnings, Medium medium)
{
    Document *document = document_new();
    guint count = trend->series->len, charted = 0;
    if (count != 1) {
        add_title(document, count > 1 ? show("%u series", count).text : "no finished build",
                  trend->runs);
        if (count > 1)
            document_detail(
                document, TONE_FAINT,
                "Runs are kept apart if their hosts, work, compiler options or capture differ.");
    }
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        Series *series = trend->series->pdata[i];
        if ((i == 0 || series->runs->len >= FEWEST_CHARTED_RUNS) && charted++ < MOST_CHARTED_SERIES)
            add_series(document, series, medium);
        else
            g_ptr_array_add(others, series);
    }
    add_other_series(document, others);
    add_omissions(document, trend);
    add_warnings(document, warnings);
    return document;
}
