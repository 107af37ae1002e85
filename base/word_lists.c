#include "base/word_lists.h"

#include <string.h>

/* It searches for the word's last letter, since all of a list of options have the same first. */
bool is_listed(const char *word, const char *list)
{
    size_t length = (size_t)(strchrnul(word, ' ') - word);
    if (length == 0 || word[length] != '\0')
        return false;
    for (const char *end = list; (end = strchr(end, word[length - 1])) != nullptr;) {
        end++;
        if ((*end != ' ' && *end != '\0') || (size_t)(end - list) < length)
            continue;
        const char *start = end - length;
        if ((start == list || start[-1] == ' ') && memcmp(start, word, length) == 0)
            return true;
    }
    return false;
}

bool matches_listed(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (size_t size; *list != '\0'; list += size + (list[size] == ' ')) {
        size = (size_t)(strchrnul(list, ' ') - list);
        bool any_start = list[0] == '*', any_end = size > 0 && list[size - 1] == '*';
        size_t fixed = size - (any_start || any_end);
        if (size == 0 || (any_start || any_end ? length < fixed : length != fixed))
            continue;
        const char *part = any_start ? word + length - fixed : word, *wanted = list + any_start;
        if (fixed == 0 || (*part == *wanted && memcmp(part, wanted, fixed) == 0))
            return true;
    }
    return false;
}
