#include "report/analysis/compare/command_diff.h"

#include "base/hash.h"
#include "report/analysis/compare/work_item.h"
#include "toolchains/option_words.h"

typedef struct {
    uint64_t key; /* equal for those that mean the same */
    char *text;
} Argument;

static void argument_clear(void *argument)
{
    g_free(((Argument *)argument)->text);
}

static bool may_be_temporary(const char *word)
{
    return strstr(word, "tmp") != nullptr || strstr(word, "temp") != nullptr;
}

/* A new array of Argument. */
static GArray *arguments_of(const char *text, size_t length)
{
    GArray *arguments = g_array_new(false, false, sizeof(Argument));
    g_array_set_clear_func(arguments, argument_clear);
    g_autofree char *part = g_strndup(text, length);
    g_strdelimit(part, "'", ' '); /* a shell's text has quotes that its commands' words lack */
    char *rest = nullptr;
    for (char *word = strtok_r(part, " ", &rest); word; word = strtok_r(nullptr, " ", &rest)) {
        const char *value = takes_next_word(word) ? strtok_r(nullptr, " ", &rest) : nullptr;
        if (follows_from_others(word, value ?: ""))
            continue;
        char *whole = g_strjoin(" ", word, value, nullptr);
        uint64_t key = may_be_temporary(whole) ? hash_shape(HASH_START, whole, false)
                                               : hash_text(HASH_START, whole);
        g_array_append_vals(arguments, &(Argument){key, whole}, 1);
    }
    return arguments;
}

static void *key_at(const GArray *arguments, guint index)
{
    return GSIZE_TO_POINTER(g_array_index(arguments, Argument, index).key);
}

/* Those of `own` that `other` lacks, or has fewer of. */
static GStrv subtract(const GArray *own, const GArray *other)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < other->len; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key_at(other, i)));
        g_hash_table_insert(counts, key_at(other, i), GUINT_TO_POINTER(count + 1));
    }
    g_autoptr(GStrvBuilder) rest = g_strv_builder_new();
    for (guint i = 0; i < own->len; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key_at(own, i)));
        g_hash_table_insert(counts, key_at(own, i), GUINT_TO_POINTER(count - 1));
        if (count == 0) /* and then it wraps around, so that each is listed once */
            g_strv_builder_add(rest, g_array_index(own, Argument, i).text);
    }
    return g_strv_builder_end(rest);
}

/* These two measure what both texts share in whole words. They leave one more word, which may be
 * the option of the first value that differs, or the value of the last option. */
static size_t shared_start(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] != '\0' && a[length] == b[length])
        length++;
    for (int blanks = 0; length > 0 && (a[length - 1] != ' ' || ++blanks < 2);)
        length--;
    return length;
}

static size_t shared_end(const char *a, const char *b)
{
    const char *a_end = strchr(a, '\0'), *b_end = strchr(b, '\0');
    ptrdiff_t length = 0;
    while (a_end - length > a && b_end - length > b && a_end[-length - 1] == b_end[-length - 1])
        length++;
    for (int blanks = 0; length > 0 && (a_end[-length] != ' ' || ++blanks < 2);)
        length--;
    return (size_t)length;
}

bool command_diff_find(const char *now, const char *before, CommandDiff *diff)
{
    size_t start = shared_start(now, before), end = shared_end(now + start, before + start);
    g_autoptr(GArray) own = arguments_of(now + start, strlen(now + start) - end);
    g_autoptr(GArray) other = arguments_of(before + start, strlen(before + start) - end);
    bool is_same = own->len == other->len;
    for (guint i = 0; is_same && i < own->len; i++)
        is_same = key_at(own, i) == key_at(other, i);
    if (!is_same)
        *diff = (CommandDiff){subtract(own, other), subtract(other, own)};
    return !is_same;
}

void command_diff_clear(CommandDiff *diff)
{
    g_clear_pointer(&diff->added, g_strfreev);
    g_clear_pointer(&diff->removed, g_strfreev);
}

void command_diff_free(void *diff)
{
    command_diff_clear(diff);
    g_free(diff);
}
