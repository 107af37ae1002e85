#include "recording/write/fragments.h"

#include <string.h>

#include "base/hash.h"

/* Memory stays flat because only two generations of fragments are remembered. One that has been
 * forgotten is simply stored again. */
enum { GENERATION_BYTES = 2 << 20, ENTRY_OVERHEAD_BYTES = 48 };

struct Fragments {
    GHashTable *young; /* text to index */
    GHashTable *old;
    size_t young_bytes;
    uint32_t count;
    GString *piece;
    void (*store)(const char *text, void *data);
    void *data;
};

static GHashTable *generation_new(void)
{
    return g_hash_table_new_full(hash_text_key, g_str_equal, g_free, nullptr);
}

Fragments *fragments_new(void (*store)(const char *text, void *data), void *data)
{
    Fragments fragments = {.young = generation_new(),
                           .old = generation_new(),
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

uint32_t fragments_intern(Fragments *fragments, const char *text)
{
    void *index;
    if (g_hash_table_lookup_extended(fragments->young, text, nullptr, &index))
        return GPOINTER_TO_UINT(index);
    if (!g_hash_table_lookup_extended(fragments->old, text, nullptr, &index)) {
        index = GUINT_TO_POINTER(fragments->count++);
        fragments->store(text, fragments->data);
    }
    if (fragments->young_bytes > GENERATION_BYTES) {
        g_hash_table_unref(fragments->old);
        fragments->old = fragments->young;
        fragments->young = generation_new();
        fragments->young_bytes = 0;
    }
    g_hash_table_insert(fragments->young, g_strdup(text), index);
    fragments->young_bytes += strlen(text) + ENTRY_OVERHEAD_BYTES;
    return GPOINTER_TO_UINT(index);
}

static size_t token_length(const char *text)
{
    size_t length = strcspn(text, " \x1f");
    return length + (text[length] == '\x1f' ? 1 : strspn(text + length, " "));
}

/* Long runs of warning, feature and machine flags recur unchanged from file to file. */
static bool is_recurring_flag(const char *token, size_t length)
{
    return length > 2 && token[0] == '-' && strchr("WfmOg", token[1]) != nullptr &&
           memchr(token, '/', length) == nullptr && memchr(token, '.', length) == nullptr;
}

void fragments_split(Fragments *fragments, const char *text, GArray *indices)
{
    g_array_set_size(indices, 0);
    while (*text != '\0') {
        size_t length = token_length(text);
        if (is_recurring_flag(text, length)) {
            for (size_t next; is_recurring_flag(text + length, next = token_length(text + length));)
                length += next;
        }
        g_string_append_len(g_string_truncate(fragments->piece, 0), text, (gssize)length);
        uint32_t index = fragments_intern(fragments, fragments->piece->str);
        g_array_append_val(indices, index);
        text += length;
    }
}
