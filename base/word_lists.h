/* Short lists of names, written as one string so that a table of them stays readable. */
#pragma once

/* Whether `word` is one of the blank-separated words of `list`. */
bool is_listed(const char *word, const char *list);
/* The same, where a word of the list may start or end with a "*". */
bool matches_listed(const char *word, const char *list);
