#include "report/analysis/compare/pairs.h"

#include "base/order.h"

/* Builds are related if this share of one's CPU time is in work that the other has too.
 * Unrelated projects still share a few names, such as main.c and conftest.c. */
constexpr double RELATED_SHARE = 0.35;

/* An item that has no partner yet, and its key for the way of matching that is being tried. */
typedef struct {
    uint64_t key;
    float cpu_ns;
    uint32_t index : 31;
    bool is_in_b : 1;
} Single;

typedef struct {
    WorkItems a, b;
    GArray *singles;
    GArray *pairs;
} Pairing;

static const WorkItem *item_of(const Pairing *pairing, Single single)
{
    return &(single.is_in_b ? pairing->b : pairing->a).items[single.index];
}

/* Of one key, A's items come before B's, and each build's costliest first. Pairing them in that
 * order shows the least change. */
static int by_key(const void *left, const void *right)
{
    const Single *x = left, *y = right;
    return COMPARE(x->key, y->key) ?: COMPARE(x->is_in_b, y->is_in_b) ?: COMPARE(y->cpu_ns, x->cpu_ns);
}

/* The pairs are added in the order of A's items, so that a pass over them reads memory in order. */
static void pair_by(Match match, Pairing *pairing)
{
    GArray *singles = pairing->singles;
    Single *all = (Single *)singles->data;
    for (guint i = 0; i < singles->len; i++)
        all[i].key = item_of(pairing, all[i])->keys[match];
    g_array_sort(singles, by_key);

    g_autofree const WorkItem **partners = g_new0(const WorkItem *, pairing->a.count);
    guint kept = 0;
    for (guint first = 0, end = 0; first < singles->len; first = end) {
        guint in_a = 0;
        for (; end < singles->len && all[end].key == all[first].key; end++)
            in_a += !all[end].is_in_b;
        guint in_b = end - first - in_a;
        /* A loose match says little unless both builds have equally many such items. */
        bool doubtful = all[first].key == 0 || (match >= MATCH_SHAPE && in_a != in_b);
        guint paired = doubtful ? 0 : MIN(in_a, in_b);
        for (guint i = first; i < first + paired; i++)
            partners[all[i].index] = item_of(pairing, all[i + in_a]);
        for (guint i = first + paired; i < first + in_a; i++)
            all[kept++] = all[i];
        for (guint i = first + in_a + paired; i < end; i++)
            all[kept++] = all[i];
    }
    g_array_set_size(singles, kept);
    for (size_t i = 0; i < pairing->a.count; i++) {
        if (partners[i] != nullptr)
            g_array_append_vals(pairing->pairs,
                                &(Pair){&pairing->a.items[i], partners[i], .match = match}, 1);
    }
}

static void add_singles(GArray *singles, WorkItems items, bool is_in_b)
{
    for (uint32_t i = 0; i < items.count; i++)
        g_array_append_vals(singles,
                            &(Single){0, items.items[i].values[METRIC_OF(cpu_ns)], i, is_in_b}, 1);
}

GArray *pairs_find(WorkItems a, WorkItems b)
{
    g_autoptr(GArray) singles = g_array_new(false, false, sizeof(Single));
    add_singles(singles, a, false);
    add_singles(singles, b, true);
    Pairing pairing = {a, b, singles, g_array_new(false, false, sizeof(Pair))};
    for (Match match = 0; match < MATCH_COUNT; match++)
        pair_by(match, &pairing);
    for (guint i = 0; i < singles->len; i++) {
        Single single = g_array_index(singles, Single, i);
        Pair alone = {.match = MATCH_COUNT};
        *(single.is_in_b ? &alone.b : &alone.a) = item_of(&pairing, single);
        g_array_append_val(pairing.pairs, alone);
    }
    return pairing.pairs;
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
