#include "recording/write/fragments.h"

#include <string.h>

#include "base/hash.h"
#include "recording/model/words.h"

/* Memory stays flat because only two generations of fragments are remembered. One that has been
 * forgotten is simply stored again. */
constexpr guint GENERATION_FRAGMENTS = 30'000;

/* A word that is seen this often is not particular to one file. A run of such words becomes one
 * fragment once it has been seen a few times, which bounds the text that is stored again. */
enum { COMMON_SIGHTINGS = 128, RUN_SIGHTINGS = 4, LEAST_RUN_FRAGMENTS = 3 };

/* It fits in a pointer. */
typedef union {
    struct {
        uint32_t number; /* its index plus 1, or 0 while it is not stored */
        uint32_t sightings;
    };
    void *packed;
} Entry;
static_assert(sizeof(Entry) == sizeof(void *));

struct Fragments {
    GHashTable *young; /* of Entry, by the hash of its text */
    GHashTable *old;
    uint32_t count;
    GString *piece;
    void (*store)(const char *text, void *data);
    void *data;
};

Fragments *fragments_new(void (*store)(const char *text, void *data), void *data)
{
    Fragments fragments = {.young = g_hash_table_new(nullptr, nullptr),
                           .old = g_hash_table_new(nullptr, nullptr),
                           .piece = g_string_new(nullptr),
                           .store = store,
                           .data = data};
    return g_memdup2(&fragments, sizeof fragments);
}

void fragments_free(Fragments *fragments)
{
    g_hash_table_unref(fragments->young);
    g_hash_table_unref(fragments->old);
    g_string_free(fragments->piece, true);
    g_free(fragments);
}

static void remember(Fragments *fragments, void *key, Entry entry)
{
    if (g_hash_table_size(fragments->young) == GENERATION_FRAGMENTS) {
        g_hash_table_unref(fragments->old);
        fragments->old = fragments->young;
        fragments->young = g_hash_table_new(nullptr, nullptr);
    }
    g_hash_table_insert(fragments->young, key, entry.packed);
}

/* Counts a text, and stores it at its `storing`th sighting. */
static Entry sight(Fragments *fragments, const char *start, const char *end, uint32_t storing)
{
    void *key = GSIZE_TO_POINTER(hash_bytes(HASH_START, start, (size_t)(end - start)));
    Entry entry = {.packed = g_hash_table_lookup(fragments->young, key)};
    if (entry.sightings == COMMON_SIGHTINGS)
        return entry;
    entry.packed = entry.packed ?: g_hash_table_lookup(fragments->old, key);
    entry.sightings = MIN(entry.sightings + 1, COMMON_SIGHTINGS);
    if (entry.number == 0 && entry.sightings >= storing) {
        entry.number = ++fragments->count;
        g_string_append_len(g_string_truncate(fragments->piece, 0), start, end - start);
        fragments->store(fragments->piece->str, fragments->data);
    }
    remember(fragments, key, entry);
    return entry;
}

uint32_t fragments_intern(Fragments *fragments, const char *text)
{
    return sight(fragments, text, strchr(text, '\0'), 1).number - 1;
}

typedef struct {
    const char *end;
    bool is_recurring_flag;
} Token;

/* Long runs of warning, feature and machine flags recur unchanged from file to file. */
static Token token_at(const char *start)
{
    enum { PLAIN, ENDS, NAMES_FILE };
    static const uint8_t CLASSES[UINT8_MAX + 1] = {
        ['\0'] = ENDS, [' '] = ENDS, [WORD_END] = ENDS, ['/'] = NAMES_FILE, ['.'] = NAMES_FILE};
    const char *end = start;
    uint8_t classes = PLAIN;
    for (; CLASSES[(uint8_t)*end] != ENDS; end++)
        classes |= CLASSES[(uint8_t)*end];
    if (*end == WORD_END)
        end++;
    else
        while (*end == ' ')
            end++;
    return (Token){end, end - start > 2 && start[0] == '-' && classes == PLAIN &&
                            strchr("WfmOg", start[1]) != nullptr};
}

/* The fragments from `first` on have this text. */
static void join_run(Fragments *fragments, const char *start, const char *end, GArray *indices,
                     guint first)
{
    if (indices->len - first < LEAST_RUN_FRAGMENTS)
        return;
    Entry run = sight(fragments, start, end, RUN_SIGHTINGS);
    if (run.number > 0)
        g_array_append_vals(g_array_set_size(indices, first), &(uint32_t){run.number - 1}, 1);
}

void fragments_split(Fragments *fragments, const char *text, GArray *indices)
{
    g_array_set_size(indices, 0);
    const char *run = text;
    guint run_index = 0;
    for (Token token = token_at(text), next; *text != '\0'; text = token.end, token = next) {
        while ((next = token_at(token.end)).is_recurring_flag && token.is_recurring_flag)
            token = next;
        Entry entry = sight(fragments, text, token.end, 1);
        if (entry.sightings < COMMON_SIGHTINGS) {
            join_run(fragments, run, text, indices, run_index);
            run = token.end;
            run_index = indices->len + 1;
        }
        g_array_append_vals(indices, &(uint32_t){entry.number - 1}, 1);
    }
    join_run(fragments, run, text, indices, run_index);
}
