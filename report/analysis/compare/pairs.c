#include "report/analysis/compare/pairs.h"

#include <stdlib.h>

#include "base/order.h"
#include "base/side_task.h"

/* Builds are related if this share of one's CPU time is in work that the other has too.
 * Unrelated projects still share a few names, such as main.c and conftest.c. */
constexpr double RELATED_SHARE = 0.35;

typedef struct {
    uint64_t key;
    const WorkItem *item; /* null once it has a partner */
} Candidate;

/* The items of one build that had no partner before they were last sorted. */
typedef struct {
    Candidate *candidates;
    size_t count;
    Match match; /* that they are sorted by */
} Unpaired;

static Unpaired unpaired_new(const GArray *items)
{
    Unpaired unpaired = {g_new(Candidate, items->len + 1), .count = items->len};
    for (guint i = 0; i < items->len; i++)
        unpaired.candidates[i].item = &g_array_index(items, WorkItem, i);
    return unpaired;
}

/* Items with one key are paired costliest with costliest, which shows the least change. */
static int by_key_then_costliest(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return COMPARE(item_cpu_s(b->item), item_cpu_s(a->item)) ?: COMPARE(a->item, b->item);
}

static void unpaired_sort(void *data)
{
    Unpaired *unpaired = data;
    size_t kept = 0;
    for (size_t i = 0; i < unpaired->count; i++) {
        const WorkItem *item = unpaired->candidates[i].item;
        if (item != nullptr)
            unpaired->candidates[kept++] = (Candidate){item->keys[unpaired->match], item};
    }
    unpaired->count = kept;
    qsort(unpaired->candidates, kept, sizeof(Candidate), by_key_then_costliest);
}

static size_t count_with_key(const Unpaired *unpaired, size_t first, uint64_t key)
{
    size_t end = first;
    while (end < unpaired->count && unpaired->candidates[end].key == key)
        end++;
    return end - first;
}

static void pair_by(Match match, Unpaired *a, Unpaired *b, GArray *pairs)
{
    a->match = b->match = match;
    SideTask *sorting = side_task_start(unpaired_sort, a);
    unpaired_sort(b);
    side_task_finish(sorting);
    for (size_t at_a = 0, at_b = 0; at_a < a->count && at_b < b->count;) {
        uint64_t key = MIN(a->candidates[at_a].key, b->candidates[at_b].key);
        size_t in_a = count_with_key(a, at_a, key), in_b = count_with_key(b, at_b, key);
        /* A loose match says little unless both builds have equally many such items. */
        bool doubtful = key == 0 || (match >= MATCH_SHAPE && in_a != in_b);
        for (size_t i = 0; !doubtful && i < MIN(in_a, in_b); i++) {
            Pair pair = {g_steal_pointer(&a->candidates[at_a + i].item),
                         g_steal_pointer(&b->candidates[at_b + i].item), match};
            g_array_append_val(pairs, pair);
        }
        at_a += in_a;
        at_b += in_b;
    }
}

GArray *pairs_find(const GArray *a, const GArray *b)
{
    GArray *pairs = g_array_sized_new(false, false, sizeof(Pair), MAX(a->len, b->len));
    Unpaired of_a = unpaired_new(a), of_b = unpaired_new(b);
    for (Match match = 0; match < MATCH_COUNT; match++)
        pair_by(match, &of_a, &of_b, pairs);
    for (size_t i = 0; i < of_a.count; i++) {
        if (of_a.candidates[i].item != nullptr)
            g_array_append_vals(pairs, &(Pair){of_a.candidates[i].item, nullptr, MATCH_COUNT}, 1);
    }
    for (size_t i = 0; i < of_b.count; i++) {
        if (of_b.candidates[i].item != nullptr)
            g_array_append_vals(pairs, &(Pair){nullptr, of_b.candidates[i].item, MATCH_COUNT}, 1);
    }
    g_free(of_a.candidates);
    g_free(of_b.candidates);
    return pairs;
}

/* One build's CPU time. Drivers are left out, because every project has one. */
typedef struct {
    double all_s;
    double shared_s; /* in items that the other build has too */
} Overlap;

static void overlap_add(Overlap *overlap, const WorkItem *item, Match match)
{
    double cpu_s = item != nullptr && !item->is_driver ? item_cpu_s(item) : 0;
    overlap->all_s += cpu_s;
    overlap->shared_s += match < MATCH_TOOL ? cpu_s : 0;
}

/* A build that did next to nothing lies within any other, so they must also share a driver. */
static bool lies_within(const Overlap *build, const Overlap *other, bool same_driver)
{
    return build->shared_s >= RELATED_SHARE * build->all_s &&
           (build->all_s >= LEAST_WORK_S || other->all_s < LEAST_WORK_S || same_driver);
}

bool pairs_are_related(const GArray *pairs)
{
    Overlap a = {}, b = {};
    bool same_driver = false;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        /* A driver that started nothing is not known to be one, but its partner may be. */
        if (pair->match < MATCH_COUNT && (pair->a->is_driver || pair->b->is_driver)) {
            same_driver = true;
            continue;
        }
        overlap_add(&a, pair->a, pair->match);
        overlap_add(&b, pair->b, pair->match);
    }
    return lies_within(&a, &b, same_driver) || lies_within(&b, &a, same_driver);
}
