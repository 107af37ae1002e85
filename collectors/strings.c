#include "collectors/strings.h"

#include <string.h>

char **strings_split(Strings strings)
{
    size_t count = 0;
    for (size_t at = 0; at < strings.size; at += strnlen(strings.data + at, strings.size - at) + 1)
        count++;
    char **words = g_malloc((count + 1) * sizeof *words + strings.size + 1);
    char *text = memcpy(words + count + 1, strings.data ?: "", strings.size);
    text[strings.size] = '\0';
    for (size_t i = 0; i < count; text += strlen(text) + 1)
        words[i++] = text;
    words[count] = nullptr;
    return words;
}
