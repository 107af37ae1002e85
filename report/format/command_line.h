/* A command as one line that a shell would read back. */
#pragma once

#include "recording/model/words.h"

/* Appends to `out`. After `limit` bytes the rest is left out, and "..." marks that. `words` is
 * only a buffer. */
void command_line_append(GString *out, Words *words, const Recording *recording, Command command,
                         size_t limit);
/* The same as new text. */
char *command_line(const Recording *recording, Command command, size_t limit);
