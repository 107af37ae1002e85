#include "report/analysis/check/counterparts.h"

#include <math.h>

#include "recording/clock.h"

int64_t piece_figure(const Piece *piece, Figure figure)
{
    static const PieceMeasure MEASURES[FIGURE_COUNT] = {
        [FIGURE_WALL] = PIECE_WALL_S,         [FIGURE_CPU] = PIECE_CPU_S,
        [FIGURE_MEMORY] = PIECE_PEAK_BYTES,   [FIGURE_READ] = PIECE_READ_BYTES,
        [FIGURE_WRITTEN] = PIECE_WRITE_BYTES,
    };
    double value = piece->measures[MEASURES[figure]];
    value /= figure == FIGURE_MEMORY ? 1 : piece->measures[PIECE_RUNS];
    value *= FIGURE_TABLE[figure].unit == UNIT_NS ? NS_PER_S : 1;
    return isnan(value) ? UNKNOWN : llround(fmin(value, LARGEST_FIGURE));
}

GArray *find_counterparts(const GArray *pairs, Figure figure)
{
    g_autoptr(GHashTable) vanished = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (piece_measure(pair->a, PIECE_RUNS) <= piece_measure(pair->b, PIECE_RUNS) ||
            pair->a->keys[MATCH_TOOL] == 0)
            continue;
        const uint64_t *tool = &pair->a->keys[MATCH_TOOL];
        const Piece *costliest = g_hash_table_lookup(vanished, tool);
        if (costliest == NULL || piece_figure(pair->a, figure) > piece_figure(costliest, figure))
            g_hash_table_insert(vanished, (void *)tool, (void *)pair->a);
    }
    GArray *found = g_array_sized_new(false, false, sizeof(Pair), pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        Pair pair = g_array_index(pairs, Pair, i);
        if (pair.b == NULL)
            continue;
        pair.a = pair.a ?: g_hash_table_lookup(vanished, &pair.b->keys[MATCH_TOOL]);
        g_array_append_val(found, pair);
    }
    return found;
}
