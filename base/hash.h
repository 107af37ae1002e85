/* Hashes of 64 bits. GLib's have 32, which collide among a million commands. */
#pragma once

#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)
#define HASH_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* FNV-1a, with a mark at the end so that the split into parts counts. */
static inline uint64_t hash_bytes(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * HASH_PRIME;
    return (hash ^ 0x100) * HASH_PRIME;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

/* No two pairs have the same. Both numbers reach the low half, which is all that GLib hashes. */
static inline uint64_t hash_pair(uint32_t a, uint32_t b)
{
    uint64_t mixed = ((uint64_t)a << 32 | b) * HASH_MIXER;
    return mixed ^ mixed >> 32;
}
