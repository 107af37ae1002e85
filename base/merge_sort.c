#include "base/merge_sort.h"

#include <string.h>

typedef struct {
    size_t row_size;
    GCompareFunc compare;
    char *spare; /* has room for half of the rows */
} Sort;

/* Merges two sorted runs that meet at `middle`, from the back. Only the rows that overlap move. */
static void merge(const Sort *sort, const char *start, char *middle, const char *end)
{
    size_t size = sort->row_size;
    char *out = middle;
    while (out < end && sort->compare(middle - size, out) > 0)
        out += size;
    char *left = middle, *right = mempcpy(sort->spare, middle, (size_t)(out - middle));
    while (right > sort->spare) {
        bool takes_left = left > start && sort->compare(left - size, right - size) > 0;
        out -= size;
        memcpy(out, takes_left ? (left -= size) : (right -= size), size);
    }
}

void merge_sort(void *rows, size_t count, size_t row_size, GCompareFunc compare)
{
    g_autofree char *spare = g_malloc_n(count / 2 + 1, row_size);
    Sort sort = {row_size, compare, spare};
    char *all = rows;
    /* Runs are merged as soon as they are complete, while they are still in the cache. */
    for (size_t end = 2; end <= count; end += 2) {
        for (size_t run = 1; (end & run) == 0; run *= 2)
            merge(&sort, all + (end - 2 * run) * row_size, all + (end - run) * row_size,
                  all + end * row_size);
    }
    /* That leaves a run for each bit of the count, the longest first. */
    for (size_t middle = count & (count - 1); middle > 0; middle &= middle - 1)
        merge(&sort, all + (middle & (middle - 1)) * row_size, all + middle * row_size,
              all + count * row_size);
}
