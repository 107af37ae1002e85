/* A stable sort that takes linear time on rows that are nearly in order, as a recording's are.
 * GLib's and libc's copy every row at every level. */
#pragma once

#include <glib.h>

void merge_sort(void *rows, size_t count, size_t row_size, GCompareFunc compare);

static inline void merge_sort_array(GArray *array, GCompareFunc compare)
{
    merge_sort(array->data, array->len, g_array_get_element_size(array), compare);
}
