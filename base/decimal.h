/* Numbers as text, for where printf would be the slowest step. */
#pragma once

#include <stdint.h>

/* With the sign. */
enum { MAX_DECIMAL_LENGTH = 20 };

/* Writes it so that it stops at `end`, and returns where it starts. */
static inline char *decimal_before(char *end, int64_t number)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--end = (char)('0' + rest % 10);
    while ((rest /= 10) != 0);
    if (number < 0)
        *--end = '-';
    return end;
}
