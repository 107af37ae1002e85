#include "report/format/html/texts.h"

#include <string.h>

#include "base/paths.h"

/* Commands can shrink a hundredfold. This much takes either side a few tenths of a second. */
enum { MOST_UNPACKED_BYTES = 32 << 20 };

Texts texts_new(const Profile *profile)
{
    return (Texts){
        .profile = profile,
        .packer = packer_new(),
        .numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .numbers_of_fragment = g_new0(int32_t, profile->recording->fragment_count),
    };
}

void texts_clear(Texts *texts)
{
    packer_free(texts->packer);
    g_hash_table_unref(texts->numbers);
    g_free(texts->numbers_of_fragment);
}

static int32_t store(Texts *texts, const char *text)
{
    packer_add(texts->packer, text, strlen(text) + 1);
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

static void refer_to_file(Texts *texts, Packer *references, int32_t index)
{
    const char *file = invocation_file(&texts->profile->invocations->items[index]);
    if (file == nullptr)
        return;
    packer_add_number(references, index);
    packer_add_number(references, texts_number(texts, path_name(file)));
}

static void refer_to_command(Texts *texts, Packer *references, int32_t index)
{
    const Profile *profile = texts->profile;
    const Invocation *invocation = &profile->invocations->items[index];
    Command command = invocation_command(profile->invocations, invocation);
    packer_add_number(references, index);
    packer_add_number(references, command.count + 1);
    packer_add_number(references,
                      texts_number(texts, invocation_directory(profile->invocations, invocation)));
    for (uint32_t i = 0; i < command.count; i++) {
        int32_t *number = &texts->numbers_of_fragment[command.fragments[i]];
        if (*number == 0)
            *number = 1 + store(texts, profile->recording->fragments[command.fragments[i]].text);
        packer_add_number(references, *number - 1);
    }
}

static size_t brevity(const Invocation *invocation)
{
    return __builtin_clzll((invocation->end_ns - invocation->start_ns) | 1);
}

/* Only to within a factor of two, which takes no sort, and keeps like commands together. */
static int32_t *longest_first(const Profile *profile)
{
    size_t places[64 + 1] = {};
    int32_t *order = g_new(int32_t, profile->invocations->count);
    for (size_t i = 0; i < profile->invocations->count; i++)
        places[brevity(&profile->invocations->items[i]) + 1]++;
    for (size_t i = 1; i < G_N_ELEMENTS(places); i++)
        places[i] += places[i - 1];
    for (size_t i = 0; i < profile->invocations->count; i++)
        order[places[brevity(&profile->invocations->items[i])]++] = (int32_t)i;
    return order;
}

static bool fits(const Texts *texts, const Packer *references, size_t room_bytes)
{
    return packer_packed_bytes(texts->packer) + packer_packed_bytes(references) < room_bytes &&
           packer_unpacked_bytes(texts->packer) + packer_unpacked_bytes(references) <
               MOST_UNPACKED_BYTES;
}

void texts_refer(Texts *texts, Packer *references, size_t room_bytes)
{
    size_t count = texts->profile->invocations->count;
    g_autofree int32_t *order = longest_first(texts->profile);
    for (size_t i = 0; i < count && fits(texts, references, room_bytes / 2); i++)
        refer_to_file(texts, references, order[i]);
    packer_add_number(references, NONE);
    for (size_t i = 0; i < count && fits(texts, references, room_bytes); i++)
        refer_to_command(texts, references, order[i]);
}
