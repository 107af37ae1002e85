#include "recording/read/index_list.h"

#include <glib.h>
#include <string.h>

constexpr uint64_t EACH_BYTE = 0x0101010101010101;

/* Takes eight digits at a step and without a branch, since a large build has tens of millions of
 * numbers, whose lengths cannot be predicted. 0 where there is no digit. */
static uint64_t read_number(const char **at)
{
    uint64_t word;
    memcpy(&word, *at, sizeof word);
    word = GUINT64_FROM_LE(word) ^ '0' * EACH_BYTE;
    uint64_t above_nine = ((word + (0x80 - 10) * EACH_BYTE) | word) & 0x80 * EACH_BYTE;
    int digits = above_nine != 0 ? __builtin_ctzll(above_nine) / 8 : 8;
    if (digits == 0)
        return 0;
    *at += digits;
    /* Neighbours are joined into numbers of two digits, then of four, then of eight. */
    word <<= 64 - 8 * digits;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    word = (word * 10'000 + (word >> 32)) & 0xffffffff;
    for (; digits == 8 && g_ascii_isdigit(**at) && word <= UINT32_MAX; ++*at)
        word = word * 10 + (uint64_t)(**at - '0');
    return word;
}

ListResult index_list_parse(const char *text, size_t size, size_t row_count, uint32_t *indices,
                            uint32_t *count)
{
    /* The last bracket then ends every number. */
    if (size < 2 || text[0] != '[' || text[size - 1] != ']')
        return LIST_MALFORMED;
    const char *at = text;
    uint32_t *next = indices;
    do {
        at++;
        uint64_t index = read_number(&at) - 1;
        if (index >= row_count)
            return LIST_OUT_OF_RANGE;
        *next++ = (uint32_t)index;
    } while (*at == ',');
    *count = (uint32_t)(next - indices);
    return at == text + size - 1 ? LIST_READ : LIST_MALFORMED;
}
