/* Knows a file by a 64-bit hash of its normalised path, without ever building that path. */
#pragma once

#include <stdint.h>

#include "toolchains/shell_file_refs.h"

/* Where relative names start from. */
typedef struct {
    const char *directory;
    uint64_t directory_key;
    Span subdirectory; /* where a script has said `cd` */
} Place;

/* Quick where it is the same string as before. Start a place at zero. */
void place_enter(Place *place, const char *directory);

uint64_t file_key(const Place *place, Span path);
