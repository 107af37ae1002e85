#include "report/format/check.h"

#include <math.h>

#include "report/format/comparison_words.h"
#include "report/format/phrases.h"
#include "report/format/warnings.h"

/* A smaller allowance for the machine is not worth a sentence. */
constexpr double NOTABLE_DRIFT = 1.02;
constexpr size_t STAGE_NAMES_LISTED = 12;

static const char *result_name(Outcome outcome)
{
    if (outcome <= OUTCOME_KEPT)
        return outcome == OUTCOME_KEPT ? "kept" : "skipped";
    return outcome == OUTCOME_BROKEN ? "broken" : "unchecked";
}

/* Lists the first names that a limit could use. */
static char *no_such_stage(const Stages *stages)
{
    const char *names[STAGE_NAMES_LISTED + 2] = {};
    for (size_t i = 0, count = 0; i < stages->count && count <= STAGE_NAMES_LISTED; i++) {
        const Stage *stage = &stages->items[i];
        const char *name =
            g_str_equal(stage->path[0], TOP_STAGE) ? PHASE_NAMES[stage->phase] : stage->path[0];
        if (g_strv_contains(names, name))
            continue;
        names[count] = count < STAGE_NAMES_LISTED ? name : "...";
        count++;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return g_strconcat("the build has no such stage; it has ", list, nullptr);
}

char *check_reason(const Check *check, Outcome outcome)
{
    static const char *const REASONS[OUTCOME_COUNT] = {
        [OUTCOME_NO_BASELINE] = "no --baseline was given",
        [OUTCOME_NEW_STAGE] = "the baseline has no such stage",
        [OUTCOME_STILL_RUNNING] = "the build is still running",
        [OUTCOME_INCOMPLETE] = "the recording is incomplete",
        [OUTCOME_NOT_MEASURED] = "this figure was not measured",
        [OUTCOME_UNSEEN_WORK] = "a daemon did work that was not measured",
        [OUTCOME_BASELINE_UNRELATED] = "the baseline is of an unrelated build",
        [OUTCOME_BASELINE_FAILED] = "the baseline's build failed",
        [OUTCOME_BASELINE_INCOMPLETE] = "the baseline's recording is incomplete",
    };
    return outcome == OUTCOME_NO_SUCH_STAGE ? no_such_stage(check->profile->stages)
                                            : g_strdup(REASONS[outcome]);
}

/* The limit's place in the config file. */
static char *limit_key(const Limit *limit)
{
    const char *key = budget_key(limit->metric, limit->scope);
    const char *section = limit_is_on_growth(limit) ? "regression." : "";
    if (limit->scope == SCOPE_STAGE)
        return g_strconcat(section, "stages.", limit->stage, ".", key, nullptr);
    return g_strconcat(section, limit->scope == SCOPE_INVOCATION ? "invocation." : "", key,
                       nullptr);
}

static const char *subject_name(const Measurement *measurement)
{
    return *measurement->name != '\0' ? measurement->name : "the build";
}

/* METRIC_NONE stands for any metric. */
static bool limits_growth(const Check *check, MetricId metric)
{
    for (guint i = 0; i < check->results->len; i++) {
        const Limit *limit = g_array_index(check->results, LimitResult, i).limit;
        if (limit_is_on_growth(limit) && (metric == METRIC_NONE || limit->metric == metric))
            return true;
    }
    return false;
}

static GPtrArray *warnings_of(const Check *check)
{
    GPtrArray *warnings = phrases_new();
    warn_about_run_set(warnings, check->build);
    if (check->baseline == nullptr)
        return warnings;
    warn_about_run_set(warnings, check->baseline);
    const RunSet *now = check->build, *then = check->baseline;
    if (limits_growth(check, METRIC_WALL) && (host_cpus(&now->host) != host_cpus(&then->host) ||
                                              (now->has_slots && now->slots != then->slots)))
        phrases_add(warnings, "This build had %s and %s, but the baseline had %s and %s.",
                    show_cpus(capacity_of_host(&now->host)).text, show_jobs(now->slots).text,
                    show_cpus(capacity_of_host(&then->host)).text, show_jobs(then->slots).text);
    if (check->new_name != nullptr)
        phrases_add(warnings,
                    "Invocations that are new have no growth to judge. The longest is %s, at %s.",
                    check->new_name, show_duration(check->new_wall_ns).text);
    if (!limits_growth(check, METRIC_NONE))
        phrases_add(warnings, "The baseline was not used: the budget has no 'regression'.");
    return warnings;
}

static void add_headline(Document *document, const Check *check)
{
    guint total = check->results->len, worst = 0, kept = 0;
    for (guint i = 0; i < total; i++) {
        worst += g_array_index(check->results, LimitResult, i).outcome == check->outcome;
        kept += g_array_index(check->results, LimitResult, i).outcome == OUTCOME_KEPT;
    }
    bool judged = check->outcome == OUTCOME_BROKEN || check->outcome == OUTCOME_KEPT;
    guint count = judged ? worst : total - kept;
    g_autofree char *limits =
        total == 1 ? g_strdup("the limit") : g_strdup_printf("%u of %u limits", count, total);
    const char *verb = count == 1 ? "is" : "are";
    if (check->outcome == OUTCOME_BROKEN)
        document_title(document, "Over budget: %s %s broken.", limits, verb);
    else if (check->outcome == OUTCOME_KEPT)
        document_title(document, "Within budget: %s %s kept%s.", limits, verb,
                       kept < total ? ", and the rest skipped" : "");
    else
        document_title(document, "Not checked: %s could not be judged.", limits);
}

static bool is_notable_drift(double drift)
{
    return drift > NOTABLE_DRIFT || drift < 1 / NOTABLE_DRIFT;
}

/* With digits enough to differ from the growth that is allowed. */
static Shown show_growth(double ratio, double allowed)
{
    double percent = (ratio - 1) * 100, gap = fabs(percent - allowed * 100);
    return gap < 1 && gap > 0 ? show("%+.*f%%", (int)fmin(ceil(-log10(gap)), 6), percent)
                              : show_change(ratio);
}

/* A sentence, since a table would shorten the offender's name to fit. */
static void add_offender(Document *document, const char *key, const Limit *limit,
                         const Measurement *measurement)
{
    Unit unit = METRICS[limit->metric].unit;
    int64_t actual = measurement->actual, baseline = measurement->baseline;
    g_autofree char *name =
        measurement->stage != nullptr
            ? g_strdup_printf("%s, in %s,", measurement->name, measurement->stage)
            : g_strdup(subject_name(measurement));
    if (!limit_is_on_growth(limit)) {
        document_detail(document, TONE_BAD, "%s: %s is at %s, which is %s over its limit of %s.",
                        key, name, show_figure_beside(actual, measurement->allowed, unit).text,
                        show_figure(actual - measurement->allowed, unit).text,
                        show_figure_beside(measurement->allowed, actual, unit).text);
        return;
    }
    bool drifted = is_notable_drift((double)measurement->expected / (double)baseline);
    /* Growth from nothing has no percentage. */
    g_autofree char *growth =
        measurement->expected == 0
            ? g_strdup("")
            : g_strdup_printf(
                  " (%s%s)",
                  show_growth((double)actual / (double)measurement->expected, limit->growth).text,
                  drifted ? " on an equal machine" : "");
    document_detail(document, TONE_BAD, "%s: %s %s from %s to %s%s, and may grow by %g%%.", key,
                    name, actual > baseline ? "grew" : "went",
                    show_figure_beside(baseline, actual, unit).text,
                    show_figure_beside(actual, baseline, unit).text, growth, limit->growth * 100);
}

static void add_problems(Document *document, const Check *check, const LimitResult *result)
{
    g_autofree char *key = limit_key(result->limit);
    size_t shown = MIN(result->worst->len, result->offender_count);
    for (size_t i = 0; i < shown; i++)
        add_offender(document, key, result->limit, &g_array_index(result->worst, Measurement, i));
    if (result->offender_count > shown)
        document_detail(document, TONE_BAD, "%s: and %zu more.", key,
                        result->offender_count - shown);
    g_autofree char *reason = check_reason(check, result->outcome);
    if (reason != nullptr)
        document_detail(document, result->outcome < OUTCOME_KEPT ? TONE_FAINT : TONE_BAD,
                        "%s: %s, because %s.", key, result_name(result->outcome), reason);
}

static void add_row(Document *document, const LimitResult *result)
{
    static const Measurement NOTHING = {"-", nullptr, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 1};
    const Measurement *worst =
        result->worst->len > 0 ? (Measurement *)result->worst->data : &NOTHING;
    Unit unit = METRICS[result->limit->metric].unit;
    g_autofree char *key = limit_key(result->limit);
    document_cells(document, key, result_name(result->outcome),
                   show_figure_beside(worst->actual, worst->allowed, unit).text,
                   show_figure_beside(worst->allowed, worst->actual, unit).text,
                   show_figure(worst->baseline, unit).text, subject_name(worst));
}

static void add_drift(Document *document, const Check *check, MetricId metric, double drift)
{
    if (!is_notable_drift(drift) || !limits_growth(check, metric))
        return;
    document_paragraph(
        document, TONE_FAINT, "The machine %s %s than for the baseline, whose %s time is %s by %s.",
        check->drift.source == SPEED_INFERRED ? "seems to have been" : "was",
        drift < 1               ? "faster"
        : metric == METRIC_WALL ? "slower or busier"
                                : "slower",
        METRICS[metric].name, drift < 1 ? "lowered" : "raised", show_percent(fabs(drift - 1)).text);
}

static bool has_broken_growth(const Check *check)
{
    for (guint i = 0; i < check->results->len; i++) {
        const LimitResult *result = &g_array_index(check->results, LimitResult, i);
        if (result->outcome == OUTCOME_BROKEN && limit_is_on_growth(result->limit))
            return true;
    }
    return false;
}

static void add_changes(Document *document, const Check *check)
{
    if (!has_broken_growth(check))
        return;
    if (check->options.growth_s > 0) {
        g_autofree char *text = describe_changed_options(&check->options);
        document_paragraph(document, TONE_PLAIN, "%s", text);
    }
    for (guint i = 0; i < check->files->len; i++) {
        const ChangedFile *file = &g_array_index(check->files, ChangedFile, i);
        g_autofree char *text = describe_changed_file(file);
        if (file->growth_s > 0)
            document_paragraph(document, TONE_PLAIN, "%s", text);
    }
}

Document *check_document(const Check *check)
{
    static const TableColumn COLUMNS[] = {
        {"Limit", FIT_NAME, 0},     {"result", FIT_WORD, 0},     {"actual", FIT_FIGURE, 0},
        {"allowed", FIT_FIGURE, 0}, {"baseline", FIT_FIGURE, 1}, {"highest", FIT_NAME, 2},
    };
    Document *document = document_new();
    add_headline(document, check);
    for (guint i = 0; i < check->results->len; i++)
        add_problems(document, check, &g_array_index(check->results, LimitResult, i));
    add_changes(document, check);
    g_autoptr(GPtrArray) warnings = warnings_of(check);
    document_paragraphs(document, TONE_BAD, warnings);
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < check->results->len; i++)
        add_row(document, &g_array_index(check->results, LimitResult, i));
    add_drift(document, check, METRIC_OF(cpu_ns), check->drift.cpu);
    add_drift(document, check, METRIC_WALL, check->drift.wall);
    if (check->baseline != nullptr && check->baseline->omitted_runs > 0)
        document_paragraph(document, TONE_FAINT,
                           "The baseline is %u of %zu runs. The rest failed, or did other work "
                           "than the latest.",
                           check->baseline->runs->len,
                           check->baseline->runs->len + check->baseline->omitted_runs);
    return document;
}

static json_object *measurement_json(const Measurement *measurement, Unit unit)
{
    return json_of({"name", json_text(subject_name(measurement))},
                   {"stage", json_text(measurement->stage)},
                   {"actual", json_figure(measurement->actual, unit)},
                   {"allowed", json_figure(measurement->allowed, unit)},
                   {"baseline", json_figure(measurement->baseline, unit)},
                   {"expected", json_figure(measurement->expected, unit)});
}

static json_object *result_json(const Check *check, const LimitResult *result)
{
    static const char *const UNIT_NAMES[] = {
        [UNIT_NS] = "s", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    Unit unit = METRICS[result->limit->metric].unit;
    const Measurement *worst = (const Measurement *)result->worst->data;
    json_object *offenders = json_object_new_array();
    for (size_t i = 0; i < MIN(result->worst->len, result->offender_count); i++)
        json_object_array_add(offenders, measurement_json(&worst[i], unit));
    g_autofree char *key = limit_key(result->limit);
    g_autofree char *reason = check_reason(check, result->outcome);
    return json_of({"limit", json_text(key)}, {"result", json_text(result_name(result->outcome))},
                   {"reason", json_text(reason)}, {"unit", json_text(UNIT_NAMES[unit])},
                   {"highest", result->worst->len > 0 ? measurement_json(worst, unit) : nullptr},
                   {"offender_count", json_count((int64_t)result->offender_count)},
                   {"offenders", offenders});
}

json_object *check_json(const Check *check)
{
    g_autoptr(GPtrArray) warnings = warnings_of(check);
    json_object *limits = json_object_new_array();
    for (guint i = 0; i < check->results->len; i++)
        json_object_array_add(limits,
                              result_json(check, &g_array_index(check->results, LimitResult, i)));
    return json_with(answer_json_new(warnings),
                     {"passed", json_object_new_boolean(check->outcome == OUTCOME_KEPT)},
                     {"result", json_text(result_name(check->outcome))},
                     {"cpu_excuse", json_number(fmax(check->drift.cpu, 1))},
                     {"wall_excuse", json_number(fmax(check->drift.wall, 1))},
                     {"cpu_discount", json_number(fmin(check->drift.cpu, 1))},
                     {"speed_source", json_text(SPEED_SOURCE_NAMES[check->drift.source])},
                     {"files", changed_files_json(check->files)},
                     {"options", changed_options_json(&check->options)}, {"limits", limits});
}
