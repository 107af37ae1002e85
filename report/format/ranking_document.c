/* Three or more sides, as one table. */
#include <math.h>

#include "report/format/comparison.h"
#include "report/format/comparison_words.h"
#include "report/format/warnings.h"

static void add_rank(Document *document, const Comparison *comparison, bool priced)
{
    const Side *side = comparison->b;
    document_cell(document, "%s", side->name);
    document_cell(document, "%s", side->host.name ?: "-");
    document_cell(document, "%s", show_cores(host_cpus(&side->host)).text);
    document_cell(document, "%s", show_bytes(side->host.memory_bytes).text);
    document_cell(document, "%s", side_show_jobs(side).text);
    document_cell(document, "%u", side->runs->len);
    document_cell(document, "%s", show_seconds(side_wall_s(side)).text);
    document_cell(document, "%.2fx", comparison->wall_ratio);
    if (priced)
        document_cell(document, "%s", show_side_cost(side).text);
    if (side_fault(side) != nullptr)
        document_cell(document, "not ranked: it %s", side_fault(side));
    else if (!comparison->related)
        document_cell(document, "it is an unrelated build");
    else
        document_cell(document, "%s", side == comparison->a ? "" : cause_clause(comparison));
}

/* Null if none has a price. */
static const Side *cheapest_of(const GPtrArray *ranking)
{
    const Side *cheapest = nullptr;
    double lowest = INFINITY;
    for (guint i = 0; i < ranking->len; i++) {
        const Side *side = ((const Comparison *)ranking->pdata[i])->b;
        if (side_fault(side) != nullptr)
            continue;
        cheapest = side_cost_per_build(side) < lowest ? side : cheapest;
        lowest = fmin(lowest, side_cost_per_build(side));
    }
    return cheapest;
}

Document *ranking_document(const GPtrArray *ranking, const GPtrArray *warnings)
{
    const Side *fastest = ((const Comparison *)ranking->pdata[0])->b,
               *cheapest = cheapest_of(ranking);
    Document *document = document_new();
    const Comparison *second = ranking->pdata[1];
    bool tied = second->cause == CAUSE_NOISE && side_fault(second->b) == nullptr;
    document_title(document, "The fastest is %s, at %s%s.", fastest->name,
                   show_seconds(side_wall_s(fastest)).text,
                   tied ? ", but its lead is within noise" : "");
    if (cheapest != nullptr)
        document_detail(document, TONE_PLAIN, "The cheapest is %s, at %s a build.", cheapest->name,
                        show_side_cost(cheapest).text);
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
    for (guint i = 0; i < ranking->len; i++)
        add_rank(document, ranking->pdata[i], cheapest != nullptr);
    return document;
}
