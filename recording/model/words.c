#include "recording/model/words.h"

#include <string.h>

static void *reserve(void *buffer, size_t *capacity_bytes, size_t bytes)
{
    if (bytes <= *capacity_bytes)
        return buffer;
    *capacity_bytes = 2 * bytes;
    return g_realloc(buffer, *capacity_bytes);
}

/* Copies fragments until `limit` words are whole, and returns their length. */
static size_t join_fragments(Words *words, const Recording *recording, Command command,
                             size_t limit)
{
    size_t length = 0;
    for (size_t i = 0, whole = 0; i < command.count && whole < limit; i++) {
        Fragment fragment = recording->fragments[command.fragments[i]];
        words->text = reserve(words->text, &words->text_bytes, length + fragment.length + 1);
        memcpy(words->text + length, fragment.text, fragment.length);
        length += fragment.length;
        /* Reading the copy instead would wait for memcpy's stores. */
        whole += fragment.length > 0 && fragment.text[fragment.length - 1] == WORD_END;
    }
    return length;
}

void words_read_first(Words *words, const Recording *recording, Command command, size_t limit)
{
    size_t length = join_fragments(words, recording, command, limit);
    words->count = 0;
    words->argv = reserve(words->argv, &words->argv_bytes, sizeof(char *));
    for (size_t at = 0; at < length && words->count < limit;) {
        char *word = words->text + at;
        char *end = memchr(word, WORD_END, length - at) ?: words->text + length;
        *end = '\0';
        words->argv = reserve(words->argv, &words->argv_bytes, (words->count + 2) * sizeof(char *));
        words->argv[words->count++] = word;
        at += (size_t)(end - word) + 1;
    }
    words->argv[words->count] = nullptr;
}

void words_read(Words *words, const Recording *recording, Command command)
{
    words_read_first(words, recording, command, SIZE_MAX);
}

void words_clear(Words *words)
{
    g_free(words->argv);
    g_free(words->text);
    *words = (Words){};
}
