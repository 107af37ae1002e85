#include "report/format/comparison.h"

#include <math.h>

#include "recording/model/core_speed.h"
#include "report/format/comparison_words.h"

static const RunSet *side_at(const GPtrArray *comparisons, guint index)
{
    return ((const Comparison *)comparisons->pdata[index])->diff.b;
}

static bool is_ranked(const RunSet *set)
{
    return run_set_unfinished(set) == FLAW_NONE && !set->is_outsider;
}

/* The sides that are ranked come first. */
static guint count_ranked(const GPtrArray *comparisons)
{
    guint count = 0;
    while (count < comparisons->len && is_ranked(side_at(comparisons, count)))
        count++;
    return count;
}

static void add_headline(Document *document, const GPtrArray *comparisons)
{
    const RunSet *first = side_at(comparisons, 0);
    guint ranked = count_ranked(comparisons), others = comparisons->len - ranked;
    const Comparison *second = comparisons->pdata[1];
    const char *tie =
        ranked > 1 && second->cause == CAUSE_NOISE ? ", but its lead is within noise" : "";
    if (run_set_unfinished(first) != FLAW_NONE) {
        document_title(document, "None of the %u builds ran to a good end, so none is ranked.",
                       others);
    } else if (ranked == 0) {
        document_title(document, "These are unrelated builds, so their times are not ranked.");
    } else if (others == 0) {
        document_title(document, "The fastest is %s, at %s%s.", first->name,
                       show_seconds(first->wall_s).text, tie);
    } else {
        const RunSet *odd = side_at(comparisons, ranked);
        Shown more = others > 1 ? show(", nor %s %u more", others > 2 ? "are" : "is", others - 1)
                                : (Shown){};
        document_title(document, "%s %s, so it is not ranked%s. %s %s, at %s%s.", odd->name,
                       unfinished_clause(odd) ?: "is an unrelated build", more.text,
                       ranked > 1 ? "The fastest of the rest is" : "That leaves", first->name,
                       show_seconds(first->wall_s).text, tie);
    }
}

static void add_cheapest(Document *document, const GPtrArray *comparisons)
{
    const RunSet *cheapest = nullptr;
    guint priced = 0;
    for (guint i = 0, ranked = count_ranked(comparisons); i < ranked; i++) {
        const RunSet *set = side_at(comparisons, i);
        if (isnan(run_set_cost_per_build(set)))
            continue;
        if (cheapest != nullptr && !g_str_equal(set->currency, cheapest->currency)) {
            document_detail(document, TONE_PLAIN,
                            "The prices are in different currencies, so the costs are not ranked.");
            return;
        }
        priced++;
        if (cheapest == nullptr || run_set_cost_per_build(set) < run_set_cost_per_build(cheapest))
            cheapest = set;
    }
    if (cheapest != nullptr && priced > 1)
        document_detail(document, TONE_PLAIN, "The cheapest is %s, at %s a build.", cheapest->name,
                        show_cost(cheapest).text);
}

/* The probe compares hosts whatever they built. */
static void add_fastest_cores(Document *document, const GPtrArray *comparisons)
{
    const RunSet *fastest = nullptr;
    double next_speed = NAN;
    for (guint i = 0; i < comparisons->len; i++) {
        const RunSet *set = side_at(comparisons, i);
        if (isnan(set->core_speed))
            continue;
        if (fastest != nullptr)
            next_speed = fmax(next_speed, fmin(set->core_speed, fastest->core_speed));
        if (fastest == nullptr || set->core_speed > fastest->core_speed)
            fastest = set;
    }
    if (fastest != nullptr && fastest->core_speed > next_speed * (1 + CORE_SPEED_ERROR))
        document_detail(document, TONE_PLAIN, "%s had the fastest cores, by %s.", fastest->name,
                        show_percent(fastest->core_speed / next_speed - 1).text);
}

static void add_rank(Document *document, const Comparison *comparison, bool priced)
{
    const RunSet *set = comparison->diff.b;
    document_cells(document, set->name, set->host.name,
                   show_cpus(capacity_of_host(&set->host)).text, show_core_speed(set).text,
                   show_bytes(set->host.memory_bytes).text, show_slots(set).text,
                   show("%u", set->runs->len).text, show_seconds(set->wall_s).text,
                   is_ranked(set) ? show("%.2fx", comparison->wall_ratio).text : nullptr);
    if (priced)
        document_cell(document, "%s", show_cost(set).text);
    if (unfinished_clause(set) != nullptr)
        document_cell(document, "not ranked: it %s", unfinished_clause(set));
    else if (set->is_outsider || !comparison->diff.related)
        document_cell(document, "it is an unrelated build");
    else
        document_cell(document, "%s", set == comparison->diff.a ? "" : cause_clause(comparison));
}

Document *ranking_document(const GPtrArray *comparisons, const GPtrArray *warnings)
{
    Document *document = document_new();
    add_headline(document, comparisons);
    add_cheapest(document, comparisons);
    if (count_ranked(comparisons) < comparisons->len)
        add_fastest_cores(document, comparisons);
    document_paragraphs(document, TONE_BAD, warnings);

    bool priced = false;
    for (guint i = 0; i < comparisons->len; i++)
        priced |= !isnan(run_set_cost_per_build(side_at(comparisons, i)));
    const TableColumn why = {"slower because", FIT_REMARK, 0}, cost = {"cost", FIT_FIGURE, 0};
    const TableColumn columns[] = {
        {"Ranking", FIT_NAME, 0},
        {"host", FIT_NAME, 3},
        {"cores", FIT_FIGURE, 1},
        {"speed", FIT_FIGURE, 1},
        {"memory", FIT_FIGURE, 2},
        {"jobs", FIT_FIGURE, 2},
        {"runs", FIT_FIGURE, 4},
        {"wall", FIT_FIGURE, 0},
        {"ratio", FIT_FIGURE, 0},
        priced ? cost : why,
        why,
    };
    document_table(document, columns, G_N_ELEMENTS(columns) - !priced);
    for (guint i = 0; i < comparisons->len; i++)
        add_rank(document, comparisons->pdata[i], priced);
    return document;
}
