/* The names and commands of a build, for its page. Each text is stored once and has a number. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/html/packer.h"

typedef struct {
    const Profile *profile;
    Packer *stored;     /* the texts, each ended by a NUL */
    Packer *references; /* see texts_finish */
    int32_t count;
    int32_t *order; /* of the invocations, by their claim to the page's room */
    GPtrArray *taken;
    GHashTable *numbers;          /* of the texts that are not fragments */
    int32_t *numbers_of_fragment; /* plus one; 0 until it is stored */
} Texts;

/* The invocations in `firsts`, an array of int32_t, have the first claim, and then the longest. */
Texts texts_new(const Profile *profile, const GArray *firsts);
/* `text` must outlive `texts`. */
int32_t texts_number(Texts *texts, const char *text);
/* The same for new text, which it takes over. */
int32_t texts_take(Texts *texts, char *text);

/* Writes both streams, and frees `texts`. The references are pairs of an invocation and its file;
 * then -1; then for each invocation its index, a count, and that many texts: its directory and the
 * fragments of its command. Those that do not fit `room_bytes` are left out. */
void texts_finish(Texts *texts, FILE *stream, size_t room_bytes);
