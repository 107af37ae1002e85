/* A binary min-heap of indices. GLib's ordered containers allocate a node for each entry, which
 * a replay of a million jobs cannot afford. */
#pragma once

#include <glib.h>
#include <stdbool.h>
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

/* Of equal keys the higher index comes first, which puts a child before its parent. */
static inline bool heap_precedes(HeapEntry a, HeapEntry b)
{
    return a.key < b.key || (a.key == b.key && a.index > b.index);
}

static inline void heap_push(Heap *heap, double key, int32_t index)
{
    if (heap->count == heap->capacity) {
        heap->capacity = MAX(2 * heap->capacity, 4);
        heap->entries = g_renew(HeapEntry, heap->entries, heap->capacity);
    }
    HeapEntry entry = {key, index};
    size_t at = heap->count++;
    for (; at > 0 && heap_precedes(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

static inline int32_t heap_pop(Heap *heap)
{
    HeapEntry *entries = heap->entries;
    int32_t least = entries[0].index;
    HeapEntry last = entries[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap_precedes(entries[child + 1], entries[child]);
        if (!heap_precedes(entries[child], last))
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return least;
}

static inline bool heap_has_due(const Heap *heap, double key)
{
    return heap->count > 0 && heap->entries[0].key <= key;
}

static inline void heap_clear(Heap *heap)
{
    g_free(heap->entries);
    *heap = (Heap){0};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heap, heap_clear)
