/* Comparing, searching and ranking. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The sign of a - b, for a sort's comparison function. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Binary search. Of `count` rows in order of `field`, an int64_t, how many have it below `key`. */
#define COUNT_BELOW(rows, count, field, key) \
    count_below(rows, count, sizeof *(rows), offsetof(typeof(*(rows)), field), key)

static inline size_t count_below(const void *rows, size_t count, size_t row_size, size_t offset,
                                 int64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (*(const int64_t *)((const char *)rows + middle * row_size + offset) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Keeps in `top` the first `limit` of the items offered, in the order of `compare`; of equals, the
 * earliest. Returns the copy of `item`, or null if it was not kept. For a small limit. */
static inline void *top_offer(GArray *top, size_t limit, const void *item, GCompareFunc compare)
{
    size_t size = g_array_get_element_size(top), rank = top->len;
    while (rank > 0 && compare(item, top->data + (rank - 1) * size) < 0)
        rank--;
    if (rank >= limit)
        return nullptr;
    g_array_insert_vals(top, rank, item, 1);
    g_array_set_size(top, MIN(top->len, limit));
    return top->data + rank * size;
}
