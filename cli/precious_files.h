/* Tells an earlier output, which -o may replace, from any other file. */
#pragma once

/* Whether writing to `path` would destroy something that is not an earlier output. */
bool is_precious_file(const char *path);
/* Lets is_precious_file know a finished output, whatever it says, until somebody edits it. */
void mark_as_output(int fd);
