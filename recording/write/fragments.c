#include "recording/write/fragments.h"

#include <string.h>

#include "base/hash.h"
#include "recording/model/words.h"

/* Memory stays flat because only two generations of fragments are remembered. One that has been
 * forgotten is simply stored again. */
constexpr guint GENERATION_FRAGMENTS = 30'000;

struct Fragments {
    GHashTable *young; /* from the hash of a text to its index, plus 1 */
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

static uint32_t intern(Fragments *fragments, const char *text, size_t length)
{
    void *key = GSIZE_TO_POINTER(hash_bytes(HASH_START, text, length));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(fragments->young, key));
    if (number > 0)
        return number - 1;
    number = GPOINTER_TO_UINT(g_hash_table_lookup(fragments->old, key));
    if (number == 0) {
        number = ++fragments->count;
        g_string_append_len(g_string_truncate(fragments->piece, 0), text, (gssize)length);
        fragments->store(fragments->piece->str, fragments->data);
    }
    if (g_hash_table_size(fragments->young) == GENERATION_FRAGMENTS) {
        g_hash_table_unref(fragments->old);
        fragments->old = fragments->young;
        fragments->young = g_hash_table_new(nullptr, nullptr);
    }
    g_hash_table_insert(fragments->young, key, GUINT_TO_POINTER(number));
    return number - 1;
}

uint32_t fragments_intern(Fragments *fragments, const char *text)
{
    return intern(fragments, text, strlen(text));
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

void fragments_split(Fragments *fragments, const char *text, GArray *indices)
{
    g_array_set_size(indices, 0);
    for (Token token = token_at(text), next; *text != '\0'; text = token.end, token = next) {
        while ((next = token_at(token.end)).is_recurring_flag && token.is_recurring_flag)
            token = next;
        uint32_t index = intern(fragments, text, (size_t)(token.end - text));
        g_array_append_val(indices, index);
    }
}
