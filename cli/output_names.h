/* What the name, the contents and the mark of an -o file say. */
#pragma once

/* The format that the extension stands for, or null. */
const char *format_of_file_name(const char *path);
/* Whether writing to `path` would destroy something that is not an earlier output. */
bool is_precious_file(const char *path);
/* Lets is_precious_file know a finished output, whatever it says, until somebody edits it. */
void mark_as_output(int fd);
