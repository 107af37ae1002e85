/* A header's code gives a typical time, and the compiles' CPU times correct that in two ways.
 * A regression splits them between headers and sources, which scales all headers alike. And where
 * the readers of some header are still far off, that one header takes the difference. */
#include "report/analysis/headers/parse_times.h"

#include <math.h>

#include "base/order.h"
#include "report/analysis/headers/traced_times.h"

/* More compiles than this tell no more about a handful of factors. */
constexpr size_t MOST_OBSERVATIONS = 500;
constexpr int FIT_ROUNDS = 60;
constexpr double LONGEST_STEP = 0.5;
constexpr int MOST_CORRECTIONS = 16;

/* Standard deviations, as shares or logarithms: of a host's speed at parsing, of the time that one
 * project's sources take for their size, of one compile's headers, and of one source. */
constexpr double SPEED_DEVIATION = 0.5;
constexpr double PROJECT_DEVIATION = 1.5;
constexpr double HEADERS_DEVIATION = 0.1;
constexpr double SOURCE_DEVIATION = 0.7;
/* No host differs from the typical one by more than this factor. */
constexpr double MOST_SPEED_FACTOR = 4;
/* A compile that is further off than this many deviations counts as if it were not. */
constexpr double OUTLIER_DEVIATIONS = 2;

/* The factors by which the two parts of a compile may be off without any header being the cause. */
typedef struct {
    double headers, source;
    double least_readers_share;
    bool needs_evaluations;
} Tolerance;

/* The fit would take a header that most compiles read for the speed of the host. */
constexpr Tolerance BEFORE_FIT = {3, 10, 0.5, true};
constexpr Tolerance AFTER_FIT = {1.25, 4, 0, false};
/* A header takes the same time in every compile, unlike the uses of it. So the mean of its readers'
 * differences is within this factor of the least. */
constexpr double MOST_SPREAD = 1.6;
/* In its other readers, a large source or another wrong estimate may hide the difference. */
constexpr double LEAST_AGREEING_SHARE = 0.5;
/* But each must have time left for this much of it, which allows for the noise of a busy host. */
constexpr double LEAST_ROOM_SHARE = 0.33;

typedef struct {
    int class;
    double cpu_s;
    double headers_s, source_s; /* typical ones; the first has the compiler's start and loading */
    double corrections_s;
    int32_t *headers; /* those that it parsed */
    size_t count;
} Observation;

typedef struct {
    ParseTimes *times;
    GArray *observations;
    double header_factors[CLASS_COUNT], source_factors[CLASS_COUNT];
    float *corrections_s; /* by file */
} Fit;

/* How far a header's readers were from their predictions. */
typedef struct {
    int32_t readers, slow_readers, quick_readers; /* the last two beyond the tolerance */
    float least_excess_s, excess_s;               /* of the slow ones */
    float shortfall_s;                            /* of the quick ones */
    float least_room_s;                           /* that any reader has for more */
    float own_s;                                  /* its own prediction */
} Differences;

static Dialect dialect_of(const Units *units, const TranslationUnit *unit)
{
    if (unit->options.language == LANGUAGE_C)
        return DIALECT_C;
    return unit_standard(units, unit) >= 2020 ? DIALECT_CXX20 : DIALECT_CXX;
}

static int class_of(const Units *units, const TranslationUnit *unit)
{
    return unit->is_traced ? CLASS_TRACED : (int)dialect_of(units, unit);
}

const float *parse_times_in(const ParseTimes *times, const TranslationUnit *unit)
{
    return times->seconds[class_of(times->units, unit)];
}

static void take_typical_times(ParseTimes *times)
{
    const CodeFiles *files = times->units->files;
    for (size_t i = 0; i < files->count; i++) {
        for (Dialect dialect = 0; dialect < DIALECT_COUNT && files->items[i].input; dialect++)
            times->seconds[dialect][i] =
                (float)typical_parse_s(&files->items[i].input->code, dialect);
    }
}

static void clear_observation(void *observation)
{
    g_free(((Observation *)observation)->headers);
}

static double sum_of(const float *seconds, const int32_t *files, size_t count)
{
    double sum_s = 0;
    for (size_t i = 0; i < count; i++)
        sum_s += seconds[files[i]];
    return sum_s;
}

/* Of the unit that `reader` has loaded. */
static Observation observe_unit(const ParseTimes *times, const UnitReader *reader)
{
    const Units *units = times->units;
    const TranslationUnit *unit = reader->unit;
    const float *seconds = parse_times_in(times, unit);
    const int32_t *parsed = reader->headers + reader->precompiled_count;
    size_t count = reader->count - reader->precompiled_count;
    double parsed_s = sum_of(seconds, parsed, count);
    double precompiled_s = sum_of(seconds, reader->headers, reader->precompiled_count);
    const CompilerTimes *compiler = unit->compiler;
    const CodeMeasures *code = &units->files->items[unit->source].input->code;
    double fixed_s = compiler->start_s + (code->functions > 0 ? compiler->first_function_s : 0);
    double load_s = precompiled_s > 0 ? compiler->load_s + compiler->load_share * precompiled_s : 0;
    return (Observation){
        .class = class_of(units, unit),
        .cpu_s = unit->cpu_s - unit->libtool_cpu_s,
        .headers_s = fixed_s + parsed_s + load_s,
        .source_s = typical_generate_s(code, dialect_of(units, unit), unit->options.optimises,
                                       compiler->start_s + parsed_s + precompiled_s),
        .headers = g_memdup2(parsed, count * sizeof(int32_t)),
        .count = count,
    };
}

static GArray *observe(const ParseTimes *times)
{
    const Units *units = times->units;
    GArray *observations = g_array_new(false, false, sizeof(Observation));
    g_array_set_clear_func(observations, clear_observation);
    g_auto(UnitReader) reader = unit_reader_new(units);
    for (size_t turn = 0; turn < units->count && observations->len < MOST_OBSERVATIONS; turn++) {
        const TranslationUnit *unit = &units->items[scattered_index(turn, units->count)];
        /* It makes a precompiled header, or loads one whose contents are unknown. */
        bool has_other_work = unit->has_precompiled && unit->precompile == NONE;
        if (!unit_is_measured(units, unit) || has_other_work)
            continue;
        unit_reader_load(&reader, unit);
        Observation each = observe_unit(times, &reader);
        g_array_append_val(observations, each);
    }
    return observations;
}

static double square(double x)
{
    return x * x;
}

/* One Gauss-Newton step on the logarithms of the class's two factors. */
static void improve_factors(Fit *fit, int class, bool keeps_speed)
{
    double *header_factor = &fit->header_factors[class];
    double *source_factor = &fit->source_factors[class];
    /* The normal equations, which start from what is expected of the factors. */
    double hh = 1 / square(SPEED_DEVIATION), ss = 1 / square(PROJECT_DEVIATION), hs = 0;
    double h = -hh * log(*header_factor), s = -ss * log(*source_factor);
    for (guint i = 0; i < fit->observations->len; i++) {
        const Observation *each = &g_array_index(fit->observations, Observation, i);
        if (each->class != class)
            continue;
        double headers_s = *header_factor * each->headers_s;
        double source_s = *source_factor * each->source_s;
        double error_s = each->cpu_s - each->corrections_s - headers_s - source_s;
        double variance = square(HEADERS_DEVIATION * (headers_s + fabs(each->corrections_s))) +
                          square(SOURCE_DEVIATION * (source_s + fmax(error_s, 0)));
        double weight = 1 / fmax(variance, square(error_s / OUTLIER_DEVIATIONS));
        headers_s *= !keeps_speed;
        hh += weight * headers_s * headers_s;
        hs += weight * headers_s * source_s;
        ss += weight * source_s * source_s;
        h += weight * headers_s * error_s;
        s += weight * source_s * error_s;
    }
    double determinant = hh * ss - hs * hs;
    /* Short steps, since the weights change with the factors. */
    double header_step = (h * ss - s * hs) / determinant,
           source_step = (s * hh - h * hs) / determinant;
    double length = fmax(hypot(header_step, source_step) / LONGEST_STEP, 1);
    *header_factor =
        CLAMP(*header_factor * exp(header_step / length), 1 / MOST_SPEED_FACTOR, MOST_SPEED_FACTOR);
    *source_factor *= exp(source_step / length);
}

/* The sources go first, so that time which either could explain stays with them. Traced times are
 * measured, and not to be scaled. */
static void fit_factors(Fit *fit)
{
    for (int class = 0; class < CLASS_COUNT; class++) {
        fit->header_factors[class] = 1;
        for (int round = 0; round < FIT_ROUNDS; round++)
            improve_factors(fit, class, round < FIT_ROUNDS / 3 || class == CLASS_TRACED);
    }
}

static void add_differences(Differences *all, const Fit *fit, const Observation *each,
                            Tolerance tolerance)
{
    double factor = fit->header_factors[each->class];
    double headers_s = factor * each->headers_s + each->corrections_s;
    double source_s = fit->source_factors[each->class] * each->source_s;
    bool is_slow = each->cpu_s > tolerance.headers * headers_s + tolerance.source * source_s;
    bool is_quick = each->cpu_s < headers_s / tolerance.headers;
    float excess_s = (float)(each->cpu_s - headers_s - source_s);
    float room_s = (float)(each->cpu_s - headers_s / tolerance.headers);
    for (size_t i = 0; i < each->count; i++) {
        int32_t file = each->headers[i];
        Differences *sums = &all[file];
        if (sums->readers++ == 0) {
            sums->own_s =
                (float)factor * fit->times->seconds[each->class][file] + fit->corrections_s[file];
            sums->least_room_s = sums->least_excess_s = INFINITY;
        }
        sums->least_room_s = MIN(sums->least_room_s, room_s);
        if (is_slow) {
            sums->slow_readers++;
            sums->excess_s += excess_s;
            sums->least_excess_s = MIN(sums->least_excess_s, excess_s);
        } else if (is_quick) {
            sums->quick_readers++;
            sums->shortfall_s += (float)(headers_s - each->cpu_s);
        }
    }
}

/* How much of it the compiler has to work out as it parses. */
static int64_t evaluations_in(const CodeFile *file)
{
    return file->is_own ? file->input->code.evaluations : 0;
}

/* Whether a little code can take long, unlike mere declarations. */
static bool may_be_costly(const CodeFile *file, Tolerance tolerance)
{
    const CodeMeasures *code = &file->input->code;
    return tolerance.needs_evaluations ? evaluations_in(file) > 0
                                       : code->evaluations + code->templates + code->functions > 0;
}

/* What its readers have in common, or 0. */
static float correction_s(const Fit *fit, const CodeFile *file, const Differences *sums,
                          Tolerance tolerance)
{
    if (sums->readers == 0 || file->input == nullptr)
        return 0;
    /* Such a file holds most of their shortfall, in code that some condition leaves out. */
    float shortfall_s = sums->shortfall_s / (float)MAX(sums->quick_readers, 1);
    if (sums->quick_readers >= LEAST_AGREEING_SHARE * sums->readers &&
        2 * sums->own_s > shortfall_s)
        return -MIN(shortfall_s, sums->own_s);
    /* One reader alone may owe its time to its source. */
    bool agree = sums->readers >= tolerance.least_readers_share * fit->observations->len &&
                 sums->slow_readers >= MAX(LEAST_AGREEING_SHARE * sums->readers, 2) &&
                 sums->excess_s < MOST_SPREAD * sums->least_excess_s * sums->slow_readers &&
                 sums->least_room_s > LEAST_ROOM_SHARE * sums->least_excess_s;
    return agree && may_be_costly(file, tolerance) ? MIN(sums->least_excess_s, sums->least_room_s)
                                                   : 0;
}

static void apply_correction(Fit *fit, int32_t file, float seconds)
{
    fit->corrections_s[file] += seconds;
    if (seconds > 0 && evaluations_in(&fit->times->units->files->items[file]) == 0)
        fit->times->doubtful_s[file] += seconds;
    for (guint i = 0; i < fit->observations->len; i++) {
        Observation *each = &g_array_index(fit->observations, Observation, i);
        for (size_t n = 0; n < each->count; n++)
            each->corrections_s += each->headers[n] == file ? seconds : 0;
    }
}

/* Corrects the header that explains the most. Of those that are always read together, that is the
 * one with the most to evaluate, or else the largest. Returns whether there was any. */
static bool correct_one_header(Fit *fit, Tolerance tolerance)
{
    const CodeFiles *files = fit->times->units->files;
    g_autofree Differences *all = g_new0(Differences, files->count + 1);
    for (guint i = 0; i < fit->observations->len; i++)
        add_differences(all, fit, &g_array_index(fit->observations, Observation, i), tolerance);
    int32_t best = NONE;
    float best_s = 0;
    for (int32_t i = 0; i < (int32_t)files->count; i++) {
        float seconds = correction_s(fit, &files->items[i], &all[i], tolerance);
        if (seconds == 0)
            continue;
        int order = best == NONE
                        ? 1
                        : COMPARE(fabsf(seconds) * all[i].readers, fabsf(best_s) * all[best].readers)
                              ?: COMPARE(evaluations_in(&files->items[i]),
                                         evaluations_in(&files->items[best]))
                                 ?: COMPARE(all[i].own_s, all[best].own_s);
        if (order > 0) {
            best = i;
            best_s = seconds;
        }
    }
    if (best != NONE)
        apply_correction(fit, best, best_s);
    return best != NONE;
}

ParseTimes *parse_times_estimate(const Units *units)
{
    size_t count = units->files->count;
    ParseTimes *times = g_new(ParseTimes, 1);
    *times = (ParseTimes){units, .doubtful_s = g_new0(float, count + 1)};
    g_autofree float *corrections_s = g_new0(float, count + 1);
    Fit fit = {times, .corrections_s = corrections_s};
    for (int class = 0; class < CLASS_COUNT; class++) {
        times->seconds[class] = g_new0(float, count + 1);
        fit.header_factors[class] = fit.source_factors[class] = 1;
    }
    take_typical_times(times);
    traced_times_read(units, times->seconds[CLASS_TRACED]);
    g_autoptr(GArray) observations = fit.observations = observe(times);
    int corrections = 0;
    while (corrections < MOST_CORRECTIONS && correct_one_header(&fit, BEFORE_FIT))
        corrections++;
    do
        fit_factors(&fit);
    while (corrections++ < MOST_CORRECTIONS && correct_one_header(&fit, AFTER_FIT));
    for (int class = 0; class < CLASS_COUNT; class++) {
        float *seconds = times->seconds[class];
        for (size_t i = 0; i < count; i++)
            seconds[i] = fmaxf((float)fit.header_factors[class] * seconds[i] + corrections_s[i], 0);
    }
    return times;
}

void parse_times_free(ParseTimes *times)
{
    for (int class = 0; class < CLASS_COUNT; class++)
        g_free(times->seconds[class]);
    g_free(times->doubtful_s);
    g_free(times);
}
