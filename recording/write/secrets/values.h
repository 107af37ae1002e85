/* The secrets met so far, and a search for them that takes the same time however many there are. */
#pragma once

#include "recording/write/secrets/span.h"

/* Where an occurrence counts. A short or common value turns up by chance elsewhere. */
typedef enum { MATCH_ANYWHERE = 1, MATCH_WHOLE_WORD, MATCH_OUTSIDE_PATHS } MatchScope;

/* Twice a 4,096-bit key. The rest of a longer value is left out, or it would displace others. */
enum { MAX_VALUE_LENGTH = 8192 };

/* The filter takes 128 KiB, and has as many slots as there can be pieces. */
enum { FILTER_BITS = 14 };

typedef struct {
    GPtrArray *pieces;   /* of the values, oldest first */
    GHashTable *matches; /* MatchScope by piece */
    bool has_forgotten;  /* set when pieces are dropped to make room; the caller resets it */
    /* By the hash of a piece's first four bytes, a bit for its length. */
    uint64_t filter[1 << FILTER_BITS];
} Values;

/* Starts from a zeroed struct. */
void values_init(Values *values);
void values_clear(Values *values);

/* Returns whether it is new. */
bool values_add(Values *values, Span value, MatchScope match);

/* Appends a Span to `found` for each occurrence: plain, quoted, escaped as in a URL, JSON or XML,
 * or in base64. */
void values_find(const Values *values, const char *text, GArray *found);
