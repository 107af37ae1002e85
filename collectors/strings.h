/* Runs of NUL-terminated strings, such as a command's words or a list of files. */
#pragma once

#include <string.h>

#include "recording/write/row_writer.h"

#define EACH_STRING(each, start, size) \
    for (const char *each = (start); (size_t)(each - (start)) < (size); each += strlen(each) + 1)

/* A new list of the strings, of which the last may have been cut. It is one block, for g_free. */
char **strings_split(Strings strings);

/* With those of its response files, if it has any. */
static inline Strings exec_words(const RawExec *exec)
{
    return exec->expanded.size > 0 ? exec->expanded : exec->arguments;
}
