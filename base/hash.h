/* Hashes of 64 bits. GLib's have 32, which collide among a million commands. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_MIXER UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ number) * HASH_MIXER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Eight bytes at a step. The length goes first, so that the split into parts counts. Stored digests
 * are made of this, so it must not change. */
static inline uint64_t hash_bytes(uint64_t hash, const char *text, size_t length)
{
    hash = hash_number(hash, length * HASH_START);
    uint64_t word;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = hash_number(hash, le64toh(word));
    }
    for (word = 0; length > 0;)
        word = word << 8 | (unsigned char)text[--length];
    return hash_number(hash, word);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

/* For a GHashTable of paths or longer text, on which g_str_hash takes several times as long. */
static inline unsigned hash_text_key(const void *text)
{
    return (unsigned)hash_text(HASH_START, text);
}

/* No two pairs have the same. Both numbers reach the low half, which is all that GLib hashes. */
static inline uint64_t hash_pair(uint32_t a, uint32_t b)
{
    uint64_t mixed = ((uint64_t)a << 32 | b) * HASH_MIXER;
    return mixed ^ mixed >> 32;
}
