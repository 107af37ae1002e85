#include "report/analysis/compare/comparison.h"

#include <math.h>

#include "report/analysis/compare/causes.h"
#include "report/analysis/compare/noise.h"

/* More than anybody reads, and few enough to pick without sorting a million. */
constexpr int MOVES_KEPT = 100;

const char *const CAUSE_NAMES[CAUSE_COUNT] = {
    "work", "cpu_speed", "cpus", "jobs", "memory", "disk", "contention", "waiting", "noise",
};

double move_change_s(const Move *move)
{
    return piece_measure(move->pair.b, PIECE_WEIGHTED_S) -
           piece_measure(move->pair.a, PIECE_WEIGHTED_S);
}

/* Where the work is the news, what changed goes ahead of what merely ran at another moment. */
static bool moved_more(const Move *move, const Move *other, bool work_first)
{
    if (work_first && move->work_changed != other->work_changed)
        return move->work_changed;
    return fabs(move_change_s(move)) > fabs(move_change_s(other));
}

static GArray *largest_moves(const GArray *pairs, const Pace *pace, bool work_first)
{
    GArray *moves = g_array_new(false, false, sizeof(Move));
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        Move move = {*pair, work_changed(pair, pace)};
        guint rank = moves->len;
        while (rank > 0 && moved_more(&move, &g_array_index(moves, Move, rank - 1), work_first))
            rank--;
        g_array_insert_val(moves, rank, move);
        g_array_set_size(moves, MIN(moves->len, MOVES_KEPT));
    }
    return moves;
}

Comparison *comparison_new(const Side *a, const Side *b)
{
    g_auto(Changes) changes = changes_between(a, b);
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){
        .a = a,
        .b = b,
        .wall_ratio = side_wall_s(b) / side_wall_s(a),
        .cpu_time_ratio = changes.cpu_time_ratio,
        .memory_ratio = changes.pace.memory_ratio,
        .scatter = changes.pace.scatter,
        .related = changes.related,
        .changed_count = changes.changed_count,
    };
    causes_find(comparison, &changes);
    noise_set_aside(comparison);

    bool work_first = comparison->cause == CAUSE_WORK || comparison->cause == CAUSE_NOISE;
    g_autoptr(GArray) stages = pieces_pair(a->stages, b->stages);
    comparison->stages = largest_moves(stages, &changes.pace, false);
    comparison->invocations = largest_moves(changes.pairs, &changes.pace, work_first);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    if (comparison == nullptr)
        return;
    g_array_unref(comparison->stages);
    g_array_unref(comparison->invocations);
    g_free(comparison);
}

double cpu_time_ratio(const Profile *a, const Side *b)
{
    g_autoptr(Side) side = side_new("A");
    side_add_run(side, a);
    g_auto(Changes) changes = changes_between(side, b);
    return isnan(changes.cpu_time_ratio) ? 0 : changes.cpu_time_ratio;
}
