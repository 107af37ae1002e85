#include "report/analysis/compare/pieces.h"

#include <math.h>
#include <stdlib.h>

#include "base/side_task.h"

void piece_fold(Piece *total, const Piece *part)
{
    for (PieceMeasure measure = 0; measure < PIECE_MEASURE_COUNT; measure++) {
        float *sum = &total->measures[measure];
        float value = part->measures[measure];
        *sum = measure == PIECE_PEAK_BYTES ? fmaxf(*sum, value) : *sum + value;
    }
    total->effort = MAX(total->effort, part->effort);
}

typedef struct {
    uint64_t key;
    float cpu_s;
    uint32_t index;
} Candidate;

/* The pieces of one side that have no partner yet. */
typedef struct {
    const GArray *pieces;
    Candidate *candidates;
    size_t count;
    Match match; /* that they are being paired by */
    size_t next; /* to be looked at */
    size_t kept; /* of those that were, for the next way of matching */
} Unpaired;

static Unpaired unpaired_new(const GArray *pieces)
{
    Unpaired side = {pieces, g_new(Candidate, pieces->len + 1), .count = pieces->len};
    for (uint32_t i = 0; i < pieces->len; i++)
        side.candidates[i] =
            (Candidate){0, g_array_index(pieces, Piece, i).measures[PIECE_CPU_S], i};
    return side;
}

/* Pieces with one key are paired heaviest with heaviest, which invents the least change. */
static int by_key_then_heaviest(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->cpu_s != b->cpu_s)
        return a->cpu_s > b->cpu_s ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void unpaired_sort(void *data)
{
    Unpaired *side = data;
    for (size_t i = 0; i < side->count; i++) {
        Candidate *candidate = &side->candidates[i];
        candidate->key = g_array_index(side->pieces, Piece, candidate->index).keys[side->match];
    }
    qsort(side->candidates, side->count, sizeof(Candidate), by_key_then_heaviest);
    side->next = side->kept = 0;
}

static uint64_t next_key(const Unpaired *side)
{
    return side->next < side->count ? side->candidates[side->next].key : UINT64_MAX;
}

static size_t count_next(const Unpaired *side, uint64_t key)
{
    size_t end = side->next;
    while (end < side->count && side->candidates[end].key == key)
        end++;
    return end - side->next;
}

static const Piece *take_next(Unpaired *side)
{
    return &g_array_index(side->pieces, Piece, side->candidates[side->next++].index);
}

static void keep_next(Unpaired *side, size_t count)
{
    while (count-- > 0)
        side->candidates[side->kept++] = side->candidates[side->next++];
}

static void pair_by(Match match, Unpaired *a, Unpaired *b, GArray *pairs)
{
    a->match = b->match = match;
    SideTask *sorting = side_task_start(unpaired_sort, a);
    unpaired_sort(b);
    side_task_finish(sorting);
    while (a->next < a->count || b->next < b->count) {
        uint64_t key = MIN(next_key(a), next_key(b));
        size_t in_a = count_next(a, key), in_b = count_next(b, key);
        /* A likeness says little unless both builds have equally many such pieces. */
        bool doubtful = key == 0 || (match >= MATCH_SHAPE && in_a != in_b);
        size_t paired = doubtful ? 0 : MIN(in_a, in_b);
        for (size_t i = 0; i < paired; i++) {
            Pair pair = {take_next(a), take_next(b), match};
            g_array_append_val(pairs, pair);
        }
        keep_next(a, in_a - paired);
        keep_next(b, in_b - paired);
    }
    a->count = a->kept;
    b->count = b->kept;
}

GArray *pieces_pair(const GArray *a, const GArray *b)
{
    GArray *pairs = g_array_sized_new(false, false, sizeof(Pair), MAX(a->len, b->len));
    Unpaired of_a = unpaired_new(a), of_b = unpaired_new(b);
    for (Match match = 0; match < MATCH_COUNT && of_a.count > 0 && of_b.count > 0; match++)
        pair_by(match, &of_a, &of_b, pairs);
    for (of_a.next = 0; of_a.next < of_a.count;)
        g_array_append_vals(pairs, &(Pair){take_next(&of_a), nullptr, MATCH_COUNT}, 1);
    for (of_b.next = 0; of_b.next < of_b.count;)
        g_array_append_vals(pairs, &(Pair){nullptr, take_next(&of_b), MATCH_COUNT}, 1);
    g_free(of_a.candidates);
    g_free(of_b.candidates);
    return pairs;
}
