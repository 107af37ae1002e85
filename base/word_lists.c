#include "base/word_lists.h"

#include <string.h>

bool is_listed(const char *word, const char *list)
{
    size_t length = strlen(word);
    if (length == 0 || strchr(word, ' ') != nullptr)
        return false;
    for (const char *at = strstr(list, word); at != nullptr; at = strstr(at + 1, word)) {
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

bool matches_listed(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (list += strspn(list, " "); *list != '\0'; list += strspn(list, " ")) {
        size_t size = strcspn(list, " ");
        bool any_start = list[0] == '*', any_end = list[size - 1] == '*';
        size_t fixed = size - (any_start || any_end);
        if ((any_start || any_end ? length >= fixed : length == fixed) &&
            memcmp(any_start ? word + length - fixed : word, list + any_start, fixed) == 0)
            return true;
        list += size;
    }
    return false;
}
