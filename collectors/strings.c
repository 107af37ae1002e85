#include "collectors/strings.h"

#include <string.h>

GStrv strings_split(Strings strings)
{
    GPtrArray *words = g_ptr_array_new();
    for (size_t at = 0, length; at < strings.size; at += length + 1) {
        length = strnlen(strings.data + at, strings.size - at);
        g_ptr_array_add(words, g_strndup(strings.data + at, length));
    }
    g_ptr_array_add(words, nullptr);
    return (char **)g_ptr_array_free(words, false);
}
