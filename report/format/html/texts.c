#include "report/format/html/texts.h"

#include <string.h>

/* Only to within a factor of two, which takes no sort, and keeps like commands together. */
static int32_t *order_by_claim(const Invocations *invocations, const GArray *firsts)
{
    g_autofree uint8_t *ranks = g_new(uint8_t, invocations->count);
    for (size_t i = 0; i < invocations->count; i++)
        ranks[i] = __builtin_clzll(invocation_wall_ns(&invocations->items[i]) | 1);
    for (size_t i = 0; i < firsts->len; i++)
        ranks[g_array_index(firsts, int32_t, i)] = 0;
    size_t places[64 + 1] = {};
    for (size_t i = 0; i < invocations->count; i++)
        places[ranks[i] + 1]++;
    for (size_t i = 1; i < G_N_ELEMENTS(places); i++)
        places[i] += places[i - 1];
    int32_t *order = g_new(int32_t, invocations->count);
    for (size_t i = 0; i < invocations->count; i++)
        order[places[ranks[i]]++] = (int32_t)i;
    return order;
}

Texts texts_new(const Profile *profile, const GArray *firsts)
{
    return (Texts){
        .profile = profile,
        .stored = packer_new(),
        .references = packer_new(),
        .order = order_by_claim(profile->invocations, firsts),
        .taken = g_ptr_array_new_with_free_func(g_free),
        .numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .numbers_of_fragment = g_new0(int32_t, profile->recording->fragment_count),
    };
}

static int32_t store(Texts *texts, const char *text)
{
    fwrite_unlocked(text, 1, strlen(text) + 1, texts->stored->input);
    return texts->count++;
}

int32_t texts_number(Texts *texts, const char *text)
{
    void *number = nullptr;
    if (!g_hash_table_lookup_extended(texts->numbers, text, nullptr, &number)) {
        number = GINT_TO_POINTER(store(texts, text));
        g_hash_table_insert(texts->numbers, (char *)text, number);
    }
    return GPOINTER_TO_INT(number);
}

int32_t texts_take(Texts *texts, char *text)
{
    g_ptr_array_add(texts->taken, text);
    return texts_number(texts, text);
}

static void refer_to_subject(Texts *texts, int32_t index)
{
    const char *subject = invocation_subject(&texts->profile->invocations->items[index]);
    if (subject == nullptr)
        return;
    packer_add_number(texts->references, index);
    packer_add_number(texts->references, texts_number(texts, subject));
}

static void refer_to_command(Texts *texts, int32_t index)
{
    const Profile *profile = texts->profile;
    const Invocation *invocation = &profile->invocations->items[index];
    Command command = invocation_command(profile->invocations, invocation);
    packer_add_number(texts->references, index);
    packer_add_number(texts->references, command.count + 1);
    packer_add_number(texts->references,
                      texts_number(texts, invocation_directory(profile->invocations, invocation)));
    for (uint32_t i = 0; i < command.count; i++) {
        int32_t *number = &texts->numbers_of_fragment[command.fragments[i]];
        if (*number == 0)
            *number = 1 + store(texts, profile->recording->fragments[command.fragments[i]].text);
        packer_add_number(texts->references, *number - 1);
    }
}

void texts_finish(Texts *texts, FILE *stream, size_t room_bytes)
{
    size_t count = texts->profile->invocations->count;
    for (size_t i = 0; i < count && packers_fit(texts->stored, texts->references, room_bytes / 2);
         i++)
        refer_to_subject(texts, texts->order[i]);
    packer_add_number(texts->references, NONE);
    for (size_t i = 0; i < count && packers_fit(texts->stored, texts->references, room_bytes); i++)
        refer_to_command(texts, texts->order[i]);
    packer_finish(texts->stored, stream, "texts");
    packer_finish(texts->references, stream, "references");
    g_hash_table_unref(texts->numbers);
    g_ptr_array_unref(texts->taken);
    g_free(texts->order);
    g_free(texts->numbers_of_fragment);
}
