/* Weighted time, in one sweep. `credit_ns` is what an invocation would have by now if it had
 * worked from the start, so each one's weight is a difference of two of its values. */
#include "report/analysis/invocations/weights.h"

#include <math.h>

#include "base/moments.h"

typedef struct {
    Invocation *invocations;
    int32_t *depths;
    GSequence *drivers; /* the live ones' indices, the deepest and then the youngest last */
    GSequenceIter **places;
    size_t working;
    int64_t now_ns;
    double credit_ns;
} Sweep;

static int compare_depths(const void *a, const void *b, void *data)
{
    const int32_t *depths = data;
    int x = GPOINTER_TO_INT(a), y = GPOINTER_TO_INT(b);
    return depths[x] != depths[y] ? depths[x] - depths[y] : x - y;
}

static bool is_working(const Invocation *invocation)
{
    return invocation->kind != KIND_DRIVER && !invocation->is_background;
}

static void advance(Sweep *sweep, int64_t time_ns)
{
    int64_t elapsed_ns = time_ns - sweep->now_ns;
    sweep->now_ns = time_ns;
    if (sweep->working > 0) {
        sweep->credit_ns += (double)elapsed_ns / (double)sweep->working;
        return;
    }
    int deepest = 0;
    if (!g_sequence_is_empty(sweep->drivers))
        deepest = GPOINTER_TO_INT(
            g_sequence_get(g_sequence_iter_prev(g_sequence_get_end_iter(sweep->drivers))));
    sweep->invocations[deepest].weighted_ns += elapsed_ns;
}

static void start(Sweep *sweep, int32_t index)
{
    Invocation *invocation = &sweep->invocations[index];
    advance(sweep, invocation->start_ns);
    /* One in the background yields to every driver. */
    int32_t depth = invocation->parent != NONE ? sweep->depths[invocation->parent] + 1 : 1;
    sweep->depths[index] = invocation->is_background ? 0 : depth;
    if (!is_working(invocation)) {
        sweep->places[index] = g_sequence_insert_sorted(sweep->drivers, GINT_TO_POINTER(index),
                                                        compare_depths, sweep->depths);
    } else {
        invocation->weighted_ns -= llround(sweep->credit_ns);
        sweep->working++;
    }
}

static void end(Sweep *sweep, int32_t index)
{
    Invocation *invocation = &sweep->invocations[index];
    advance(sweep, invocation->replaced_ns);
    if (!is_working(invocation)) {
        g_sequence_remove(sweep->places[index]);
    } else {
        invocation->weighted_ns += llround(sweep->credit_ns);
        sweep->working--;
    }
}

/* Rounding leaves the sum some nanoseconds off. */
static void add_remainder(Invocations *invocations)
{
    int64_t remainder_ns = invocations->recording->run.wall_ns;
    for (size_t i = 0; i < invocations->count; i++)
        remainder_ns -= invocations->items[i].weighted_ns;
    for (size_t i = 0; i < invocations->count && remainder_ns != 0; i++) {
        int64_t change_ns = MAX(remainder_ns, -invocations->items[i].weighted_ns);
        invocations->items[i].weighted_ns += change_ns;
        remainder_ns -= change_ns;
    }
}

void invocations_weigh(Invocations *invocations)
{
    size_t count = invocations->count;
    g_autoptr(GArray) ends = g_array_sized_new(false, false, sizeof(Moment), count);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(ends, &(Moment){invocations->items[i].replaced_ns, (int32_t)i}, 1);
    g_array_sort(ends, moment_compare);

    g_autofree int32_t *depths = g_new(int32_t, count);
    g_autofree GSequenceIter **places = g_new(GSequenceIter *, count);
    g_autoptr(GSequence) drivers = g_sequence_new(nullptr);
    Sweep sweep = {invocations->items, depths, drivers, places, .working = 0};
    for (size_t i = 0, started = 0; i < count; i++) {
        const Moment *next = &g_array_index(ends, Moment, i);
        while (started < count && invocations->items[started].start_ns <= next->time_ns)
            start(&sweep, (int32_t)started++);
        end(&sweep, next->index);
    }
    advance(&sweep, invocations->recording->run.wall_ns);
    add_remainder(invocations);
}
