/* Many small allocations that are freed together. */
#pragma once

#include <glib.h>

/* Start it as `Arena arena = {};`. */
typedef struct {
    GSList *blocks;
    char *next;
    size_t room_bytes;
} Arena;

/* Aligned for text and for 32-bit numbers. */
void *arena_allocate(Arena *arena, size_t bytes);
/* Aligned for pointers too. */
void *arena_copy(Arena *arena, const void *data, size_t bytes);
/* Adds a terminator. */
char *arena_copy_text(Arena *arena, const char *text, size_t length);
/* Takes over all that `other` holds, and leaves that empty. */
void arena_adopt(Arena *arena, Arena *other);
void arena_clear(Arena *arena);
