#include "report/format/comparison.h"

#include "report/format/warnings.h"

/* A build that stopped early has won nothing, so it goes last. */
static int by_wall_time(const void *left, const void *right)
{
    const Side *a = *(Side *const *)left, *b = *(Side *const *)right;
    if ((side_fault(a) == nullptr) != (side_fault(b) == nullptr))
        return side_fault(a) == nullptr ? -1 : 1;
    return (side_wall_s(a) > side_wall_s(b)) - (side_wall_s(a) < side_wall_s(b));
}

static GPtrArray *rank(const GPtrArray *sides)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)sides, nullptr, nullptr);
    g_ptr_array_sort(sorted, by_wall_time);
    GPtrArray *ranking = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    for (guint i = 0; i < sorted->len; i++)
        g_ptr_array_add(ranking, comparison_new(sorted->pdata[0], sorted->pdata[i]));
    return ranking;
}

ComparisonAnswer comparison_answer(const GPtrArray *sides)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sides->len; i++)
        warn_about_side(warnings, sides->pdata[i]);
    if (sides->len == 2) {
        g_autoptr(Comparison) comparison = comparison_new(sides->pdata[0], sides->pdata[1]);
        warn_about_comparison(warnings, comparison);
        return (ComparisonAnswer){comparison_document(comparison, warnings),
                                  comparison_json(comparison, warnings)};
    }
    g_autoptr(GPtrArray) ranking = rank(sides);
    for (guint i = 1; i < ranking->len; i++)
        warn_about_comparison(warnings, ranking->pdata[i]);
    return (ComparisonAnswer){ranking_document(ranking, warnings), ranking_json(ranking, warnings)};
}

void comparison_answer_clear(ComparisonAnswer *answer)
{
    g_clear_pointer(&answer->document, document_free);
    g_clear_pointer(&answer->json, json_object_put);
}
