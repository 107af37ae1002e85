/* What the name and the contents of an -o file say. */
#pragma once

#include <stdbool.h>

/* The format that the extension stands for, or NULL. */
const char *format_of_file_name(const char *path);
/* Whether writing to `path` would destroy something that is not, by its looks, an earlier output.
 */
bool is_precious_file(const char *path);
