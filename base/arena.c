#include "base/arena.h"

#include <stdint.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 18 };

void *arena_allocate(Arena *arena, size_t bytes)
{
    bytes += -bytes % alignof(uint32_t);
    if (arena->room_bytes < bytes) {
        arena->room_bytes = MAX(bytes, BLOCK_BYTES);
        arena->next = g_malloc(arena->room_bytes);
        arena->blocks = g_slist_prepend(arena->blocks, arena->next);
    }
    char *start = arena->next;
    arena->next += bytes;
    arena->room_bytes -= bytes;
    return start;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes)
{
    char *start = arena_allocate(arena, bytes + alignof(void *) - alignof(uint32_t));
    return memcpy(start + -(uintptr_t)start % alignof(void *), data, bytes);
}

char *arena_copy_text(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

void arena_adopt(Arena *arena, Arena *other)
{
    arena->blocks = g_slist_concat(other->blocks, arena->blocks);
    *other = (Arena){};
}

void arena_clear(Arena *arena)
{
    g_slist_free_full(arena->blocks, g_free);
    *arena = (Arena){};
}
