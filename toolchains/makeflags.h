/* What make tells the programs that it runs about its slots. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t slots;  /* its -j: 0 for no limit, -1 for none given */
    bool jobserver; /* it names one */
} MakeFlags;

constexpr MakeFlags NO_MAKEFLAGS = {.slots = -1};

/* If `variable`, a "NAME=VALUE", is MAKEFLAGS, sets in `flags` what it says. */
void makeflags_read(const char *variable, MakeFlags *flags);
