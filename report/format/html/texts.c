#include "report/format/html/texts.h"

#include <string.h>

/* Commands can shrink a hundredfold. This much takes either side a few tenths of a second. */
enum { MAX_UNPACKED_BYTES = 32 << 20 };

Texts texts_new(const Profile *profile)
{
    return (Texts){
        .profile = profile,
        .stored = packer_new(),
        .references = packer_new(),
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

/* From 0 for the longest invocations to 63 for the shortest. */
static size_t duration_class(const Invocation *invocation)
{
    return __builtin_clzll(invocation_wall_ns(invocation) | 1);
}

/* Only to within a factor of two, which takes no sort, and keeps like commands together. */
static int32_t *longest_first(const Profile *profile)
{
    size_t places[64 + 1] = {};
    int32_t *order = g_new(int32_t, profile->invocations->count);
    for (size_t i = 0; i < profile->invocations->count; i++)
        places[duration_class(&profile->invocations->items[i]) + 1]++;
    for (size_t i = 1; i < G_N_ELEMENTS(places); i++)
        places[i] += places[i - 1];
    for (size_t i = 0; i < profile->invocations->count; i++)
        order[places[duration_class(&profile->invocations->items[i])]++] = (int32_t)i;
    return order;
}

static bool has_room(const Texts *texts, size_t room_bytes)
{
    return texts->stored->packed->len + texts->references->packed->len < room_bytes &&
           texts->stored->deflater.total_in + texts->references->deflater.total_in <
               MAX_UNPACKED_BYTES;
}

void texts_finish(Texts *texts, FILE *stream, size_t room_bytes)
{
    size_t count = texts->profile->invocations->count;
    g_autofree int32_t *order = longest_first(texts->profile);
    for (size_t i = 0; i < count && has_room(texts, room_bytes / 2); i++)
        refer_to_subject(texts, order[i]);
    packer_add_number(texts->references, NONE);
    for (size_t i = 0; i < count && has_room(texts, room_bytes); i++)
        refer_to_command(texts, order[i]);
    packer_finish(texts->stored, stream, "texts");
    packer_finish(texts->references, stream, "references");
    g_hash_table_unref(texts->numbers);
    g_free(texts->numbers_of_fragment);
}
