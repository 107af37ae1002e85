/* The secrets met so far, and a search for them that takes the same time however many there are. */
#pragma once

#include "recording/write/secrets/span.h"

/* Where an occurrence counts. A short or common value turns up by chance elsewhere. */
typedef enum { MATCH_ANYWHERE = 1, MATCH_WHOLE_WORD, MATCH_OUTSIDE_PATHS } Match;

/* Twice a 4,096-bit key. The rest of a longer value is left out, or it would displace others. */
enum { MAX_VALUE_LENGTH = 8192 };

typedef struct Values Values;

Values *values_new(void);
void values_free(Values *values);

/* Returns whether it is new. */
bool values_add(Values *values, Span value, Match match);
/* Whether some have been forgotten to make room, since this was last asked. */
bool values_overflowed(Values *values);

/* Appends a Span to `found` for each occurrence: plain, quoted, escaped as in a URL, JSON or XML,
 * or in base64. */
void values_find(const Values *values, const char *text, GArray *found);
