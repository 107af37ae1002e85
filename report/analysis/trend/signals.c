#include "report/analysis/trend/signals.h"

#include "base/order.h"
#include "report/analysis/trend/steps.h"

/* A change is reported from this share on. Peak memory depends on which jobs happen to overlap. */
constexpr double SMALLEST_SHARES[FIGURE_COUNT] = {
    [FIGURE_WALL] = 0.05, [FIGURE_CPU] = 0.05, [FIGURE_MEMORY] = 0.15};
/* It must also come to a few scheduler ticks, or more than a small process. */
constexpr double SMALLEST_AMOUNTS[FIGURE_COUNT] = {
    [FIGURE_WALL] = 0.02, [FIGURE_CPU] = 0.02, [FIGURE_MEMORY] = 8 << 20};
/* Shared machines drift by less than this all the time. */
constexpr double SMALLEST_HOST_SHARE = 0.3;
/* A slow spell may meet only some cores, or slow a compiler more than the probe. So a run is
 * doubted by this share of how far its cores' speed was from the usual one. */
constexpr double SPELL_ERROR_SHARE = 0.5;
/* A link is evidence from so many standard errors on. */
constexpr double LINK_EVIDENCE_ERRORS = 2;
/* A burst of slowness may meet only the files that changed, and has put a link off by 9%. So one
 * that the page faults do not bear out is doubted by this share of its size, up to the second
 * figure. */
constexpr double UNCONFIRMED_ERROR_SHARE = 0.5;
constexpr double MOST_UNCONFIRMED_ERROR = 0.05;
/* Stands in for the link between two runs of one commit, where none was measured. */
constexpr double SAME_COMMIT_ERROR = 0.01;
/* The pages that a build touches do not depend on its machine's speed, and reruns differ in them by
 * a few in a thousand. So a jump shows other work, even where no invocation is a control, and its
 * time has mostly grown by at least as much. */
constexpr double SMALLEST_FAULT_JUMP = 0.01;

constexpr double FAULT_JUMP_DEVIATIONS = 6;

typedef double RunValue(const TrendRun *run);

/* New logarithms, in which the median stands in for those that are unknown. */
static double *logarithms(const GPtrArray *runs, RunValue *value_of)
{
    double *values = g_new(double, runs->len);
    for (guint i = 0; i < runs->len; i++) {
        double value = value_of(runs->pdata[i]);
        values[i] = value > 0 ? log(value) : NAN;
    }
    double median = median_of(values, runs->len);
    for (guint i = 0; i < runs->len; i++)
        values[i] = !isnan(values[i]) ? values[i] : isnan(median) ? 0 : median;
    return values;
}

static double cpu_s(const TrendRun *run)
{
    return run->measured[FIGURE_CPU];
}

static double memory_bytes(const TrendRun *run)
{
    return run->measured[FIGURE_MEMORY];
}

static double core_speed(const TrendRun *run)
{
    return run->core_speed;
}

static double minor_faults(const TrendRun *run)
{
    return run->minor_faults;
}

static Signal signal_of(Figure figure, const double *values, size_t count)
{
    double share = SMALLEST_AMOUNTS[figure] / exp(median_of(values, count));
    return signal_new(values, count, log1p(fmax(share, SMALLEST_SHARES[figure])));
}

/* How far the medians on either side of a place differ. One odd run does not move them. */
static double lasting_change(const double *values, size_t count, size_t at)
{
    size_t before = MIN(at, LASTING_RUNS), after = MIN(count - at, LASTING_RUNS);
    return median_of(&values[at], after) - median_of(&values[at - before], before);
}

static const TrendRun *run_at(const GPtrArray *runs, size_t at)
{
    return runs->pdata[at];
}

/* A label that all runs share tells nothing: they may be of a checkout that is being edited. */
static bool repeats_commit(const GPtrArray *runs, size_t at)
{
    const char *commit = run_at(runs, at)->commit;
    return commit != nullptr && commit == run_at(runs, at - 1)->commit &&
           run_at(runs, 0)->commit != run_at(runs, runs->len - 1)->commit;
}

static void add_evidence(Signal *signal, const GPtrArray *runs)
{
    g_autofree double *faults = logarithms(runs, minor_faults);
    double chance = FAULT_JUMP_DEVIATIONS * scatter_of(faults, runs->len, 1);
    for (guint i = 1; i < runs->len; i++) {
        const TrendRun *run = runs->pdata[i];
        Point *point = &signal->points[i];
        if (run->linked_from == runs->pdata[i - 1])
            point->link = run->link;

        int sign = COMPARE(faults[i], faults[i - 1]);
        double jump =
            fmin(fabs(faults[i] - faults[i - 1]), sign * lasting_change(faults, runs->len, i));
        point->hint = jump > fmax(chance, SMALLEST_FAULT_JUMP) ? sign * jump : 0;
        point->has_evidence =
            point->hint != 0 || fabs(point->link.size) > LINK_EVIDENCE_ERRORS * point->link.error;
        if (point->hint == 0)
            point->link.error =
                hypot(point->link.error, fmin(UNCONFIRMED_ERROR_SHARE * fabs(point->link.size),
                                              MOST_UNCONFIRMED_ERROR));

        if (isinf(point->link.error) && !point->has_evidence && repeats_commit(runs, i))
            point->link = (Estimate){0, SAME_COMMIT_ERROR};
    }
}

/* Takes their median from the logarithms. */
static double *about_median(double *values, size_t count)
{
    double median = median_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] -= median;
    return values;
}

/* Logarithms of the runs' speeds over the usual one. Runs with the same conditions differ from each
 * other as their close speeds do, and as a group from the rest as their core speeds do. */
static double *speed_logarithms(const GPtrArray *runs)
{
    double *speeds = logarithms(runs, core_speed);
    g_autofree double *offsets = g_new(double, runs->len);
    g_autoptr(GHashTable) placed = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint first = 0; first < runs->len; first++) {
        const uint64_t *conditions = &run_at(runs, first)->speed_conditions;
        if (!g_hash_table_add(placed, (void *)conditions))
            continue;
        for (guint i = first; i < runs->len; i++) {
            const TrendRun *run = runs->pdata[i];
            bool is_alike = run->speed_conditions == *conditions;
            offsets[i] = is_alike ? log(run->core_speed / run->close_speed) : NAN;
        }
        double offset = median_of(&offsets[first], runs->len - first);
        for (guint i = first; i < runs->len; i++)
            speeds[i] += isnan(offsets[i]) ? 0 : offset - offsets[i];
    }
    return about_median(speeds, runs->len);
}

static void doubt_spells(Signal *signal, const double *speeds)
{
    for (size_t i = 0; i < signal->count; i++)
        signal->points[i].doubt = SPELL_ERROR_SHARE * fabs(speeds[i]);
}

/* CPU time at the usual speed of the cores. */
static Signal work_signal(const GPtrArray *runs, const double *speeds)
{
    g_autofree double *values = logarithms(runs, cpu_s);
    for (guint i = 0; i < runs->len; i++)
        values[i] += speeds[i];
    Signal signal = signal_of(FIGURE_CPU, values, runs->len);
    doubt_spells(&signal, speeds);
    add_evidence(&signal, runs);
    return signal;
}

/* Wall time as it would be on a quiet host, with the usual CPU time. So it moves with neither the
 * work nor the machine, but with sleep, stalls and the number of jobs that run at once. */
static Signal wall_signal(const GPtrArray *runs, const double *speeds)
{
    g_autofree double *values = about_median(logarithms(runs, cpu_s), runs->len);
    for (guint i = 0; i < runs->len; i++) {
        const TrendRun *run = runs->pdata[i];
        double wall_s = fmax(run->measured[FIGURE_WALL] / run->crowding, TINY_TIME_S);
        values[i] = log(on_faster_cores(wall_s, run->active_share, exp(values[i])));
    }
    Signal signal = signal_of(FIGURE_WALL, values, runs->len);
    doubt_spells(&signal, speeds);
    /* A command that had been the same is another, as with another -j. */
    for (guint i = 2; i < runs->len; i++) {
        uint64_t earlier = run_at(runs, i - 1)->command_key;
        signal.points[i].has_evidence =
            earlier == run_at(runs, i - 2)->command_key && earlier != run_at(runs, i)->command_key;
    }
    return signal;
}

Signals signals_new(const GPtrArray *runs)
{
    g_autofree double *memory = logarithms(runs, memory_bytes);
    g_autofree double *speeds = speed_logarithms(runs);
    Signals signals = {{[FIGURE_WALL] = wall_signal(runs, speeds),
                        [FIGURE_CPU] = work_signal(runs, speeds),
                        [FIGURE_MEMORY] = signal_of(FIGURE_MEMORY, memory, runs->len)}};
    for (size_t turn = 0; turn < FIGURE_COUNT; turn++) {
        Signal *signal = &signals.of[SIGNAL_ORDER[turn]];
        for (guint i = 0; turn > 0 && i < runs->len; i++)
            signal->points[i].starts_level =
                signals.of[SIGNAL_ORDER[turn - 1]].points[i].starts_level;
        steps_find(signal);
    }
    return signals;
}

void signals_clear(Signals *signals)
{
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        signal_clear(&signals->of[figure]);
}

void signals_set_slowness(const Signals *signals, const GPtrArray *runs)
{
    g_autofree double *work = signal_smooth(&signals->of[FIGURE_CPU]);
    g_autofree double *used = logarithms(runs, cpu_s);
    for (guint i = 0; i < runs->len; i++)
        ((TrendRun *)runs->pdata[i])->slowness = exp(used[i] - work[i]);
}

Signal host_signal_new(const GPtrArray *runs)
{
    g_autofree double *values = logarithms(runs, trend_run_host_factor);
    Signal signal = signal_new(values, runs->len, log1p(SMALLEST_HOST_SHARE));
    steps_find(&signal);
    return signal;
}
