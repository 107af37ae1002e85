#include "report/analysis/trend/series.h"

#include "base/order.h"
#include "base/side_task.h"
#include "report/analysis/trend/growth.h"
#include "report/analysis/trend/link.h"
#include "report/analysis/trend/signals.h"
#include "report/analysis/trend/steps.h"

/* A change is explained from so many runs on each side, which is enough for a median. */
constexpr size_t SIDE_RUNS = 3;
/* A step that was found without links may be off by so many runs. */
constexpr size_t DOUBTFUL_RUNS = 2;

static RunSet *read_runs(TrendRun *const *runs, size_t count, RunReader *reader)
{
    for (size_t i = 0; i < count; i++)
        reader->budget_bytes -= runs[i]->file_bytes;
    return trend_runs_read(runs, count, reader);
}

/* Measures the missing links of the runs from `first` up to `end`. Returns whether it added any. */
static bool link_runs(const Series *series, size_t first, size_t end, RunReader *reader)
{
    TrendRun **runs = (TrendRun **)series->runs->pdata;
    g_autoptr(RunSet) earlier = nullptr;
    bool has_added = false;
    for (size_t i = MAX(first, 1); i < MIN(end, series->runs->len); i++) {
        RunSet *set = nullptr;
        if (runs[i]->linked_from != runs[i - 1] && reader->budget_bytes > 0) {
            earlier = earlier ?: read_runs(&runs[i - 1], 1, reader);
            set = read_runs(&runs[i], 1, reader);
        }
        if (earlier != nullptr && set != nullptr) {
            link_measure(runs[i], set, runs[i - 1], earlier);
            has_added = true;
        }
        g_clear_pointer(&earlier, run_set_free);
        earlier = set;
    }
    return has_added;
}

static Signals linked_signals(const Series *series, RunReader *reader)
{
    Signals signals = signals_new(series->runs);
    bool has_new_links = false;
    /* The latest steps matter most, and the budget may not last. */
    for (size_t at = series->runs->len; at-- > 1;) {
        if (signals.of[FIGURE_CPU].points[at].starts_level)
            has_new_links |=
                link_runs(series, at - MIN(at, DOUBTFUL_RUNS), at + DOUBTFUL_RUNS + 1, reader);
    }
    if (!has_new_links)
        return signals;
    signals_clear(&signals);
    return signals_new(series->runs);
}

/* Wall time follows CPU time in the part of it that is active, and has its own signal besides. */
static void set_ratios(Shift *shift, const Series *series, const Estimate *estimates)
{
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        bool is_real =
            figure == shift->found_in || estimate_gain(estimates[figure]) > GAIN_WITH_EVIDENCE;
        shift->ratios[figure] = is_real ? exp(estimates[figure].size) : 1;
    }
    shift->ratios[FIGURE_WALL] =
        on_faster_cores(shift->ratios[FIGURE_WALL], series_run(series, shift->before)->active_share,
                        1 / shift->ratios[FIGURE_CPU]);
}

static void find_steps(Series *series, const Signals *signals)
{
    for (size_t at = 1; at < series->runs->len; at++) {
        size_t turn = 0;
        while (turn < FIGURE_COUNT && !signals->of[SIGNAL_ORDER[turn]].points[at].starts_level)
            turn++;
        if (turn == FIGURE_COUNT)
            continue;
        Shift step = {at - 1, at, SIGNAL_ORDER[turn],
                      .has_evidence = signals->of[FIGURE_CPU].points[at].has_evidence};
        Estimate estimates[FIGURE_COUNT];
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
            estimates[figure] = step_estimate(&signals->of[figure], at);
        set_ratios(&step, series, estimates);
        g_array_append_val(series->steps, step);
    }
}

static Shift *find_growth(const Series *series, const Signals *signals)
{
    for (size_t turn = 0, start; turn < FIGURE_COUNT; turn++) {
        if (!growth_find(&signals->of[SIGNAL_ORDER[turn]], &start))
            continue;
        Shift growth = {start, series->runs->len - 1, .found_in = SIGNAL_ORDER[turn]};
        Estimate estimates[FIGURE_COUNT];
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
            estimates[figure] = growth_estimate(&signals->of[figure], start);
        set_ratios(&growth, series, estimates);
        return g_memdup2(&growth, sizeof growth);
    }
    return nullptr;
}

bool series_has_step_at(const Series *series, size_t at)
{
    for (guint i = 0; i < series->steps->len; i++) {
        if (g_array_index(series->steps, Shift, i).after == at)
            return true;
    }
    return false;
}

size_t series_level_start(const Series *series, size_t end, size_t most)
{
    size_t first = end - 1;
    while (first > 0 && end - first < most && !series_has_step_at(series, first))
        first--;
    return first;
}

/* The runs on one side of a change, the nearest first. */
typedef struct {
    TrendRun *runs[SIDE_RUNS];
    size_t count;
    const RunReader *reader;
    RunSet *set;
} Side;

static void read_sides(void *data, size_t first, size_t end)
{
    for (Side *side = (Side *)data + first; side < (Side *)data + end; side++)
        side->set = trend_runs_read(side->runs, side->count, side->reader);
}

static void explain(const Series *series, Shift *shift, RunReader *reader)
{
    size_t most = reader->budget_bytes > 0 ? SIDE_RUNS : 1;
    Side sides[2] = {{.reader = reader}, {.reader = reader}};
    size_t first = series_level_start(series, shift->before + 1, most);
    for (size_t at = shift->before + 1; at-- > first;)
        sides[0].runs[sides[0].count++] = series_run(series, at);
    for (size_t at = shift->after; at < series->runs->len && sides[1].count < most &&
                                   (at == shift->after || !series_has_step_at(series, at));
         at++)
        sides[1].runs[sides[1].count++] = series_run(series, at);
    reader->budget_bytes -=
        (int64_t)(sides[0].count + sides[1].count) * series_run(series, shift->after)->file_bytes;

    run_in_halves(read_sides, sides, G_N_ELEMENTS(sides));
    g_autoptr(RunSet) before = sides[0].set, after = sides[1].set;
    shift->cause = CAUSE_COUNT;
    if (before != nullptr && after != nullptr)
        shift_explain(shift, before, after, series->knows_speed);
}

static void explain_steps(Series *series, RunReader *reader)
{
    for (guint i = series->steps->len; i-- > 0;) {
        Shift *step = &g_array_index(series->steps, Shift, i);
        explain(series, step, reader);
        if (step->is_hosts) {
            g_array_append_vals(series->host_steps, step, 1);
            g_array_remove_index(series->steps, i);
        }
    }
}

static int by_position(const void *a, const void *b)
{
    return COMPARE(((const Shift *)a)->after, ((const Shift *)b)->after);
}

static double usual_crowding(const Series *series, size_t first)
{
    double values[SIDE_RUNS];
    for (size_t i = 0; i < SIDE_RUNS; i++)
        values[i] = series_run(series, MIN(first + i, series->runs->len - 1))->crowding;
    return median_of(values, SIDE_RUNS);
}

static void find_host_steps(Series *series)
{
    g_auto(Signal) signal = host_signal_new(series->runs);
    for (size_t at = 1; at < signal.count; at++) {
        if (!signal.points[at].starts_level)
            continue;
        double size = step_estimate(&signal, at).size;
        double crowding =
            usual_crowding(series, at) / usual_crowding(series, at - MIN(at, SIDE_RUNS));
        Cause cause = log(crowding) / size > 0.5 ? CAUSE_CONTENTION : CAUSE_CPU_SPEED;
        Shift step = {at - 1, at, FIGURE_WALL, {exp(size), 1, 1}, .cause = cause};
        g_array_append_val(series->host_steps, step);
    }
    g_array_sort(series->host_steps, by_position);
}

static void describe_hosts(Series *series)
{
    guint probed = 0;
    series->has_one_host_name = true;
    for (guint i = 0; i < series->runs->len; i++) {
        const TrendRun *run = series_run(series, i);
        probed += !isnan(run->core_speed);
        series->has_one_host_name &= run->host_name == series_latest(series)->host_name;
    }
    series->knows_speed = 2 * probed > series->runs->len;
}

Series *series_new(GPtrArray *runs, RunReader *reader)
{
    Series *series = g_new(Series, 1);
    *series = (Series){.runs = g_ptr_array_ref(runs),
                       .steps = g_array_new(false, false, sizeof(Shift)),
                       .host_steps = g_array_new(false, false, sizeof(Shift))};
    describe_hosts(series);

    g_auto(Signals) signals = linked_signals(series, reader);
    signals_set_slowness(&signals, runs);
    find_steps(series, &signals);
    explain_steps(series, reader);
    find_host_steps(series);
    series->growth = find_growth(series, &signals);
    if (series->growth != nullptr)
        explain(series, series->growth, reader);
    if (series->growth != nullptr && series->growth->is_hosts)
        g_clear_pointer(&series->growth, g_free);
    series->stages = stage_curves_find(runs);
    return series;
}

void series_free(Series *series)
{
    g_ptr_array_unref(series->runs);
    g_array_unref(series->steps);
    g_array_unref(series->host_steps);
    g_free(series->growth);
    g_array_unref(series->stages);
    g_free(series);
}
