/* Parses the JSON arrays of rowids in which commands and sets of files are stored. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { LIST_READ, LIST_MALFORMED, LIST_OUT_OF_RANGE } ListResult;

/* Gives the index of each rowid in a table of `row_count` rows. `indices` needs room for size / 2
 * of them. It may read up to eight bytes past the text. */
ListResult index_list_parse(const char *text, size_t size, size_t row_count, uint32_t *indices,
                            uint32_t *count);
