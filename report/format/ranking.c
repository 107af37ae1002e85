#include "report/format/comparison.h"

#include <math.h>

#include "report/format/comparison_words.h"
#include "report/format/warnings.h"

static void add_rank(Document *document, const Comparison *comparison, bool priced)
{
    const RunSet *set = comparison->diff.b;
    document_cells(document, set->name, set->host.name,
                   show_cpus(capacity_of_host(&set->host)).text,
                   show_bytes(set->host.memory_bytes).text, show_slots(set).text,
                   show("%u", set->runs->len).text, show_seconds(set->wall_s).text,
                   show("%.2fx", comparison->wall_ratio).text);
    if (priced)
        document_cell(document, "%s", show_cost(set).text);
    if (unfinished_clause(set) != nullptr)
        document_cell(document, "not ranked: it %s", unfinished_clause(set));
    else if (!comparison->diff.related)
        document_cell(document, "it is an unrelated build");
    else
        document_cell(document, "%s", set == comparison->diff.a ? "" : cause_clause(comparison));
}

/* Null if none has a price. */
static const RunSet *cheapest_of(const GPtrArray *comparisons)
{
    const RunSet *cheapest = nullptr;
    for (guint i = 0; i < comparisons->len; i++) {
        const RunSet *set = ((const Comparison *)comparisons->pdata[i])->diff.b;
        double lowest = cheapest != nullptr ? run_set_cost_per_build(cheapest) : INFINITY;
        if (run_set_unfinished(set) == FLAW_NONE && run_set_cost_per_build(set) < lowest)
            cheapest = set;
    }
    return cheapest;
}

Document *ranking_document(const GPtrArray *comparisons, const GPtrArray *warnings)
{
    const RunSet *fastest = ((const Comparison *)comparisons->pdata[0])->diff.b;
    const RunSet *cheapest = cheapest_of(comparisons);
    Document *document = document_new();
    const Comparison *second = comparisons->pdata[1];
    bool tied = second->cause == CAUSE_NOISE && run_set_unfinished(second->diff.b) == FLAW_NONE;
    document_title(document, "The fastest is %s, at %s%s.", fastest->name,
                   show_seconds(fastest->wall_s).text,
                   tied ? ", but its lead is within noise" : "");
    if (cheapest != nullptr)
        document_detail(document, TONE_PLAIN, "The cheapest is %s, at %s a build.", cheapest->name,
                        show_cost(cheapest).text);
    document_warnings(document, warnings);

    const TableColumn why = {"slower because", FIT_REMARK, 0}, cost = {"cost", FIT_FIGURE, 0};
    const TableColumn columns[] = {
        {"Ranking", FIT_NAME, 0},         {"host", FIT_NAME, 3},
        {"cores", FIT_FIGURE, 1},         {"memory", FIT_FIGURE, 2},
        {"jobs", FIT_FIGURE, 2},          {"runs", FIT_FIGURE, 4},
        {"wall", FIT_FIGURE, 0},          {"ratio", FIT_FIGURE, 0},
        cheapest != nullptr ? cost : why, why,
    };
    document_table(document, columns, G_N_ELEMENTS(columns) - (cheapest == nullptr));
    for (guint i = 0; i < comparisons->len; i++)
        add_rank(document, comparisons->pdata[i], cheapest != nullptr);
    return document;
}
