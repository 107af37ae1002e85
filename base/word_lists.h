/* Short lists of names, written as one string so that a table of them stays readable. */
#pragma once

/* Whether `word` is one of the blank-separated words of `list`. */
bool is_listed(const char *word, const char *list);
/* The same, where a word of the list may start or end with a "*". */
bool matches_listed(const char *word, const char *list);

/* For every word of every command. Up to 2.74, GLib's g_str_has_prefix measures both texts first.
 */
static inline bool starts_with(const char *text, const char *prefix)
{
    for (; *prefix != '\0'; text++, prefix++) {
        if (*text != *prefix)
            return false;
    }
    return true;
}
