#include "report/format/check.h"

#include "report/analysis/check/counterparts.h"
#include "report/format/phrases.h"
#include "report/format/units.h"
#include "report/format/warnings.h"

/* A smaller allowance for the machine is not worth a sentence. */
constexpr double NOTABLE_EXCUSE = 1.02;

/* The limit's place in the config file. */
static char *limit_key(const Limit *limit)
{
    const FigureInfo *figure = &FIGURE_TABLE[limit->figure];
    const char *section = limit_is_on_growth(limit) ? "regression." : "";
    if (limit->scope == SCOPE_STAGE)
        return g_strconcat(section, "stages.", limit->stage, ".", figure->key, nullptr);
    if (limit->scope == SCOPE_INVOCATION)
        return g_strconcat(section, "invocation.", figure->invocation_key, nullptr);
    return g_strconcat(section, figure->key, nullptr);
}

static const char *subject_name(const Standing *standing)
{
    return *standing->name != '\0' ? standing->name : "the build";
}

/* FIGURE_COUNT stands for any figure. */
static bool limits_growth(const Check *check, Figure figure)
{
    for (guint i = 0; i < check->limits->len; i++) {
        const Limit *limit = &g_array_index(check->limits, Limit, i);
        if (limit_is_on_growth(limit) && (figure == FIGURE_COUNT || limit->figure == figure))
            return true;
    }
    return false;
}

static GPtrArray *warnings_of(const Check *check)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    warn_about_side(warnings, check->build);
    if (check->baseline == nullptr)
        return warnings;
    warn_about_side(warnings, check->baseline);
    const Side *now = check->build, *then = check->baseline;
    if (limits_growth(check, FIGURE_WALL) && (host_cpus(&now->host) != host_cpus(&then->host) ||
                                              (now->scheduled && now->jobs != then->jobs)))
        g_ptr_array_add(
            warnings,
            g_strdup_printf("This build had %s and %s, but the baseline had %s and %s.",
                            show_cores(host_cpus(&now->host)).text, show_jobs(now->jobs).text,
                            show_cores(host_cpus(&then->host)).text, show_jobs(then->jobs).text));
    if (check->newcomer != nullptr)
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "Invocations that are new have no growth to judge. The longest is %s, at %s.",
                check->newcomer->name,
                show_duration(piece_figure(check->newcomer, FIGURE_WALL)).text));
    if (!limits_growth(check, FIGURE_COUNT))
        g_ptr_array_add(warnings,
                        g_strdup("The baseline was not used: the budget has no 'regression'."));
    return warnings;
}

static void add_headline(Document *document, const Check *check)
{
    guint counts[OUTCOME_COUNT] = {}, total = check->judgements->len;
    for (guint i = 0; i < total; i++)
        counts[g_array_index(check->judgements, Judgement, i).outcome]++;
    guint count =
        check->outcome == OUTCOME_UNCHECKED ? total - counts[OUTCOME_KEPT] : counts[check->outcome];
    g_autofree char *limits =
        total == 1 ? g_strdup("the limit") : g_strdup_printf("%u of %u limits", count, total);
    const char *verb = count == 1 ? "is" : "are";
    if (check->outcome == OUTCOME_BROKEN)
        document_title(document, "Over budget: %s %s broken.", limits, verb);
    else if (check->outcome == OUTCOME_KEPT)
        document_title(document, "Within budget: %s %s kept%s.", limits, verb,
                       counts[OUTCOME_SKIPPED] > 0 ? ", and the rest skipped" : "");
    else
        document_title(document, "Not checked: %s could not be judged.", limits);
}

/* A sentence, since a table would shorten the offender's name to fit. */
static void add_offender(Document *document, const char *key, const Limit *limit,
                         const Standing *standing)
{
    Unit unit = FIGURE_TABLE[limit->figure].unit;
    Shown actual = show_figure(standing->actual, unit);
    g_autofree char *name = standing->stage != nullptr
                                ? g_strdup_printf("%s, in %s,", standing->name, standing->stage)
                                : g_strdup(subject_name(standing));
    if (!limit_is_on_growth(limit)) {
        document_detail(document, TONE_BAD, "%s: %s is at %s, which is %s over its limit of %s.",
                        key, name, actual.text,
                        show_figure(standing->actual - standing->allowed, unit).text,
                        show_figure(standing->allowed, unit).text);
        return;
    }
    document_detail(document, TONE_BAD, "%s: %s grew from %s to %s (%s), and may grow by %g%%.",
                    key, name, show_figure(standing->baseline, unit).text, actual.text,
                    show_change((double)standing->actual / (double)standing->baseline).text,
                    limit->growth * 100);
}

static void add_trouble(Document *document, const Judgement *judgement)
{
    g_autofree char *key = limit_key(judgement->limit);
    size_t shown = MIN(judgement->standings->len, judgement->offender_count);
    for (size_t i = 0; i < shown; i++)
        add_offender(document, key, judgement->limit,
                     &g_array_index(judgement->standings, Standing, i));
    if (judgement->offender_count > shown)
        document_detail(document, TONE_BAD, "%s: and %zu more.", key,
                        judgement->offender_count - shown);
    if (judgement->reason != nullptr)
        document_detail(document, judgement->outcome == OUTCOME_SKIPPED ? TONE_FAINT : TONE_BAD,
                        "%s: %s, because %s.", key, OUTCOME_NAMES[judgement->outcome],
                        judgement->reason);
}

static void add_row(Document *document, const Judgement *judgement)
{
    static const Standing NO_STANDING = {"-", UNKNOWN, UNKNOWN, UNKNOWN, nullptr};
    const Standing *worst =
        judgement->standings->len > 0 ? (Standing *)judgement->standings->data : &NO_STANDING;
    Unit unit = FIGURE_TABLE[judgement->limit->figure].unit;
    g_autofree char *key = limit_key(judgement->limit);
    document_cell(document, "%s", key);
    document_cell(document, "%s", OUTCOME_NAMES[judgement->outcome]);
    document_cell(document, "%s", show_figure(worst->actual, unit).text);
    document_cell(document, "%s", show_figure(worst->allowed, unit).text);
    document_cell(document, "%s", show_figure(worst->baseline, unit).text);
    document_cell(document, "%s", subject_name(worst));
}

static void add_excuse(Document *document, const Check *check, Figure figure, double excuse)
{
    if (excuse > NOTABLE_EXCUSE && limits_growth(check, figure))
        document_paragraph(document, TONE_FAINT,
                           "The machine was slower or busier than for the baseline, so %s more %s "
                           "time is excused.",
                           show_percent(excuse - 1).text, FIGURE_TABLE[figure].key);
}

static void add_discount(Document *document, const Check *check)
{
    if (check->cpu_discount * NOTABLE_EXCUSE >= 1)
        return;
    for (guint i = 0; i < check->limits->len; i++) {
        const Limit *limit = &g_array_index(check->limits, Limit, i);
        if (limit_is_on_growth(limit) && limit->scope == SCOPE_INVOCATION &&
            limit->figure == FIGURE_CPU)
            document_paragraph(document, TONE_FAINT,
                               "The machine was faster than for the baseline, so each invocation's "
                               "cpu time in the baseline is lowered by %s.",
                               show_percent(1 - check->cpu_discount).text);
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
    for (guint i = 0; i < check->judgements->len; i++)
        add_trouble(document, &g_array_index(check->judgements, Judgement, i));
    g_autoptr(GPtrArray) warnings = warnings_of(check);
    document_warnings(document, warnings);
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < check->judgements->len; i++)
        add_row(document, &g_array_index(check->judgements, Judgement, i));
    add_excuse(document, check, FIGURE_CPU, check->cpu_excuse);
    add_excuse(document, check, FIGURE_WALL, check->wall_excuse);
    add_discount(document, check);
    return document;
}

static json_object *standing_json(const Standing *standing, Unit unit)
{
    json_object *json = json_object_new_object();
    json_set(json, "name", json_text(subject_name(standing)));
    json_set(json, "stage", json_text(standing->stage));
    json_set(json, "actual", json_figure(standing->actual, unit));
    json_set(json, "allowed", json_figure(standing->allowed, unit));
    json_set(json, "baseline", json_figure(standing->baseline, unit));
    return json;
}

static json_object *judgement_json(const Judgement *judgement)
{
    Unit unit = FIGURE_TABLE[judgement->limit->figure].unit;
    const Standing *standings = (const Standing *)judgement->standings->data;
    json_object *offenders = json_object_new_array();
    for (size_t i = 0; i < MIN(judgement->standings->len, judgement->offender_count); i++)
        json_object_array_add(offenders, standing_json(&standings[i], unit));
    g_autofree char *key = limit_key(judgement->limit);
    json_object *json = json_object_new_object();
    json_set(json, "limit", json_text(key));
    json_set(json, "result", json_text(OUTCOME_NAMES[judgement->outcome]));
    json_set(json, "reason", json_text(judgement->reason));
    json_set(json, "unit", json_text(unit == UNIT_NS ? "s" : "bytes"));
    json_set(json, "highest",
             judgement->standings->len > 0 ? standing_json(standings, unit) : nullptr);
    json_set(json, "offender_count", json_count((int64_t)judgement->offender_count));
    json_set(json, "offenders", offenders);
    return json;
}

json_object *check_json(const Check *check)
{
    g_autoptr(GPtrArray) warnings = warnings_of(check);
    json_object *json = answer_json_new(warnings), *limits = json_object_new_array();
    for (guint i = 0; i < check->judgements->len; i++)
        json_object_array_add(limits,
                              judgement_json(&g_array_index(check->judgements, Judgement, i)));
    json_set(json, "passed", json_object_new_boolean(check->outcome == OUTCOME_KEPT));
    json_set(json, "result", json_text(OUTCOME_NAMES[check->outcome]));
    json_set(json, "cpu_excuse", json_number(check->cpu_excuse));
    json_set(json, "wall_excuse", json_number(check->wall_excuse));
    json_set(json, "cpu_discount", json_number(check->cpu_discount));
    json_set(json, "limits", limits);
    return json;
}
