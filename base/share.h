/* A part as a share of its whole. */
#pragma once

#include <stdint.h>

/* 0 where either is empty or unknown. */
static inline double share_of(int64_t part, int64_t whole)
{
    return whole > 0 && part > 0 ? (double)part / (double)whole : 0;
}
