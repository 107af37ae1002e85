#include "report/format/check.h"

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
static bool limits_growth(const Check *check, MetricId metric, bool of_invocations_only)
{
    for (guint i = 0; i < check->results->len; i++) {
        const Limit *limit = g_array_index(check->results, LimitResult, i).limit;
        if (limit_is_on_growth(limit) && (metric == METRIC_NONE || limit->metric == metric) &&
            (!of_invocations_only || limit->scope == SCOPE_INVOCATION))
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
    if (limits_growth(check, METRIC_WALL, false) &&
        (host_cpus(&now->host) != host_cpus(&then->host) ||
         (now->has_slots && now->slots != then->slots)))
        phrases_add(warnings, "This build had %s and %s, but the baseline had %s and %s.",
                    show_cpus(capacity_of_host(&now->host)).text, show_jobs(now->slots).text,
                    show_cpus(capacity_of_host(&then->host)).text, show_jobs(then->slots).text);
    if (check->new_name != nullptr)
        phrases_add(warnings,
                    "Invocations that are new have no growth to judge. The longest is %s, at %s.",
                    check->new_name, show_duration(check->new_wall_ns).text);
    if (!limits_growth(check, METRIC_NONE, false))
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

/* A sentence, since a table would shorten the offender's name to fit. */
static void add_offender(Document *document, const char *key, const Limit *limit,
                         const Measurement *measurement)
{
    Unit unit = METRICS[limit->metric].unit;
    Shown actual = show_figure(measurement->actual, unit);
    g_autofree char *name =
        measurement->stage != nullptr
            ? g_strdup_printf("%s, in %s,", measurement->name, measurement->stage)
            : g_strdup(subject_name(measurement));
    if (!limit_is_on_growth(limit)) {
        document_detail(document, TONE_BAD, "%s: %s is at %s, which is %s over its limit of %s.",
                        key, name, actual.text,
                        show_figure(measurement->actual - measurement->allowed, unit).text,
                        show_figure(measurement->allowed, unit).text);
        return;
    }
    document_detail(document, TONE_BAD, "%s: %s grew from %s to %s (%s), and may grow by %g%%.",
                    key, name, show_figure(measurement->baseline, unit).text, actual.text,
                    show_change((double)measurement->actual / (double)measurement->baseline).text,
                    limit->growth * 100);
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
    static const Measurement NOTHING = {"-", nullptr, UNKNOWN, UNKNOWN, UNKNOWN};
    const Measurement *worst =
        result->worst->len > 0 ? (Measurement *)result->worst->data : &NOTHING;
    Unit unit = METRICS[result->limit->metric].unit;
    g_autofree char *key = limit_key(result->limit);
    document_cells(document, key, result_name(result->outcome),
                   show_figure(worst->actual, unit).text, show_figure(worst->allowed, unit).text,
                   show_figure(worst->baseline, unit).text, subject_name(worst));
}

static void add_drift(Document *document, const Check *check, MetricId metric, double drift)
{
    if (drift > NOTABLE_DRIFT && limits_growth(check, metric, false))
        document_paragraph(document, TONE_FAINT,
                           "The machine was slower or busier than for the baseline, so %s more %s "
                           "time is excused.",
                           show_percent(drift - 1).text, METRICS[metric].name);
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
    g_autoptr(GPtrArray) warnings = warnings_of(check);
    document_warnings(document, warnings);
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < check->results->len; i++)
        add_row(document, &g_array_index(check->results, LimitResult, i));
    add_drift(document, check, METRIC_OF(cpu_ns), check->drift.cpu);
    add_drift(document, check, METRIC_WALL, check->drift.wall);
    if (check->drift.cpu_discount * NOTABLE_DRIFT < 1 &&
        limits_growth(check, METRIC_OF(cpu_ns), true))
        document_paragraph(document, TONE_FAINT,
                           "The machine was faster than for the baseline, so each invocation's "
                           "cpu time in the baseline is lowered by %s.",
                           show_percent(1 - check->drift.cpu_discount).text);
    return document;
}

static json_object *measurement_json(const Measurement *measurement, Unit unit)
{
    return json_of({"name", json_text(subject_name(measurement))},
                   {"stage", json_text(measurement->stage)},
                   {"actual", json_figure(measurement->actual, unit)},
                   {"allowed", json_figure(measurement->allowed, unit)},
                   {"baseline", json_figure(measurement->baseline, unit)});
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
                     {"cpu_excuse", json_number(check->drift.cpu)},
                     {"wall_excuse", json_number(check->drift.wall)},
                     {"cpu_discount", json_number(check->drift.cpu_discount)}, {"limits", limits});
}
