#include "report/analysis/graph/file_keys.h"

#include <glib.h>

/* Any odd number with well-mixed bits: this is 2^64 over the golden ratio. */
#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* A polynomial in a path's names, from the last to the first. So ".." only has to skip the next
 * name, and a directory's key can be worked out once and added to that of each file in it. */
typedef struct {
    uint64_t sum;
    uint64_t weight; /* of the next name */
    size_t skips;
} Key;

static uint64_t hash_name(Span name)
{
    uint64_t hash = name.length;
    for (size_t i = 0; i < name.length; i += sizeof hash) {
        uint64_t part = 0;
        memcpy(&part, name.start + i, MIN(sizeof part, name.length - i));
        hash = (hash * MULTIPLIER ^ part) * MULTIPLIER;
        hash ^= hash >> 32;
    }
    return hash;
}

static void prepend(Key *key, Span path)
{
    for (size_t end = path.length; end > 0;) {
        const char *slash = memrchr(path.start, '/', end);
        size_t start = slash != nullptr ? (size_t)(slash - path.start) + 1 : 0;
        Span name = {path.start + start, end - start};
        end = start > 0 ? start - 1 : 0;
        if (name.length == 0 || span_is(name, "."))
            continue;
        if (span_is(name, "..")) {
            key->skips++;
        } else if (key->skips > 0) {
            key->skips--;
        } else {
            key->sum += key->weight * hash_name(name);
            key->weight *= MULTIPLIER;
        }
    }
}

static bool is_absolute(Span path)
{
    return path.length > 0 && path.start[0] == '/';
}

void place_enter(Place *place, const char *directory)
{
    place->subdirectory = (Span){};
    if (directory == place->directory)
        return;
    Key key = {.weight = 1};
    prepend(&key, span_of(directory));
    place->directory = directory;
    place->directory_key = key.sum;
}

uint64_t file_key(const Place *place, Span path)
{
    Key key = {.weight = 1};
    prepend(&key, path);
    if (is_absolute(path))
        return key.sum;
    prepend(&key, place->subdirectory);
    if (is_absolute(place->subdirectory))
        return key.sum;
    if (key.skips == 0)
        return key.sum + key.weight * place->directory_key;
    prepend(&key, span_of(place->directory));
    return key.sum;
}
