#include "report/analysis/check/counterparts.h"

#include <math.h>

#include "base/clock.h"

static bool builds_file(const Piece *piece)
{
    return piece->keys[MATCH_TOOL] == 0;
}

int64_t piece_figure(const Piece *piece, Figure figure)
{
    static const PieceMeasure MEASURES[FIGURE_COUNT] = {
        [FIGURE_WALL] = PIECE_WALL_S,         [FIGURE_CPU] = PIECE_CPU_S,
        [FIGURE_MEMORY] = PIECE_PEAK_BYTES,   [FIGURE_READ] = PIECE_READ_BYTES,
        [FIGURE_WRITTEN] = PIECE_WRITE_BYTES,
    };
    double value = piece->measures[MEASURES[figure]];
    value /= figure == FIGURE_MEMORY || builds_file(piece) ? 1 : piece->measures[PIECE_RUNS];
    value *= FIGURE_TABLE[figure].unit == UNIT_NS ? NS_PER_S : 1;
    return isnan(value) ? UNKNOWN : llround(fmin(value, LARGEST_FIGURE));
}

int64_t counterpart_figure(const Counterpart *counterpart, Figure figure)
{
    int64_t own = piece_figure(counterpart->pair.b, figure);
    if (counterpart->repeat == nullptr || own == UNKNOWN)
        return own;
    int64_t again = MAX(piece_figure(counterpart->repeat, figure), 0);
    return figure == FIGURE_MEMORY ? MAX(own, again) : own + again;
}

/* The costliest piece that B has fewer of, for each program. */
static GHashTable *find_vanished(const GArray *pairs, Figure figure)
{
    GHashTable *vanished = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (piece_measure(pair->a, PIECE_RUNS) <= piece_measure(pair->b, PIECE_RUNS) ||
            builds_file(pair->a))
            continue;
        const uint64_t *tool = &pair->a->keys[MATCH_TOOL];
        const Piece *costliest = g_hash_table_lookup(vanished, tool);
        if (costliest == nullptr || piece_figure(pair->a, figure) > piece_figure(costliest, figure))
            g_hash_table_insert(vanished, (void *)tool, (void *)pair->a);
    }
    return vanished;
}

/* The pieces that only B has, by the file that they build. */
static GHashTable *find_new_builds(const GArray *pairs)
{
    GHashTable *builds = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (pair->a == nullptr && builds_file(pair->b))
            g_hash_table_insert(builds, (void *)&pair->b->keys[MATCH_FOLDER], (void *)pair->b);
    }
    return builds;
}

GArray *find_counterparts(const GArray *pairs, Figure figure)
{
    g_autoptr(GHashTable) vanished = find_vanished(pairs, figure);
    g_autoptr(GHashTable) new_builds = find_new_builds(pairs);
    g_autoptr(GHashTable) repeats = g_hash_table_new(nullptr, nullptr);
    GArray *found = g_array_sized_new(false, false, sizeof(Counterpart), pairs->len);
    /* The pieces without a partner come last, so by then it is known which are repeats. */
    for (guint i = 0; i < pairs->len; i++) {
        Counterpart next = {g_array_index(pairs, Pair, i), nullptr};
        const Piece *b = next.pair.b;
        if (b == nullptr || g_hash_table_contains(repeats, b))
            continue;
        void *repeat;
        if (next.pair.a == nullptr) {
            next.pair.a = g_hash_table_lookup(vanished, &b->keys[MATCH_TOOL]);
        } else if (g_hash_table_steal_extended(new_builds, &b->keys[MATCH_FOLDER], nullptr,
                                               &repeat)) {
            next.repeat = repeat;
            g_hash_table_add(repeats, repeat);
        }
        g_array_append_val(found, next);
    }
    return found;
}
