/* A binary min-heap of indices. GLib's ordered containers allocate a node for each entry, which
 * a replay of a million jobs cannot afford. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    double key;
    int32_t index;
} HeapEntry;

/* Start it as `g_auto(Heap) heap = {0};`. The least entry is entries[0]. */
typedef struct {
    HeapEntry *entries;
    size_t count;
    size_t capacity;
} Heap;

/* Of equal keys the higher index comes first, which puts a child before its parent. The outcome
 * cannot be predicted, so this has no branch. */
static inline bool heap_precedes(HeapEntry a, HeapEntry b)
{
    return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index));
}

/* Puts `entry` into the gap at `at`, or as far above it as it belongs. */
static inline void heap_raise(HeapEntry *entries, size_t at, HeapEntry entry)
{
    for (; at > 0 && heap_precedes(entry, entries[(at - 1) / 2]); at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static inline void heap_push(Heap *heap, double key, int32_t index)
{
    if (heap->count == heap->capacity) {
        heap->capacity = MAX(2 * heap->capacity, 4);
        heap->entries = g_renew(HeapEntry, heap->entries, heap->capacity);
    }
    heap_raise(heap->entries, heap->count++, (HeapEntry){key, index});
}

/* The last entry mostly belongs near the bottom, so the gap sinks all the way before it is filled.
 */
static inline int32_t heap_pop(Heap *heap)
{
    HeapEntry *entries = heap->entries;
    int32_t least = entries[0].index;
    size_t at = 0, count = --heap->count;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += heap_precedes(entries[child + 1], entries[child]) & (child + 1 < count);
        entries[at] = entries[child];
    }
    heap_raise(entries, at, entries[count]);
    return least;
}

static inline bool heap_has_due(const Heap *heap, double key)
{
    return heap->count > 0 && heap->entries[0].key <= key;
}

static inline void heap_clear(Heap *heap)
{
    g_free(heap->entries);
    *heap = (Heap){};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heap, heap_clear)
