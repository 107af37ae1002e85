/* A command as one line that a shell would read back. */
#pragma once

#include "recording/model/words.h"

/* Sets `out`, and returns its text. After `limit` bytes the rest is left out, and "..." marks that.
 * `words` is only a buffer. */
const char *command_line_assign(GString *out, Words *words, const Recording *recording,
                                Command command, size_t limit);
/* The same as new text. */
char *command_line(const Recording *recording, Command command, size_t limit);
