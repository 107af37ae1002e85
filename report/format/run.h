/* What is said of a run, or of any command: its line, its labels and its ending. */
#pragma once

#include "recording/model/words.h"
#include "report/format/json_writer.h"

/* New text, such as "exit 0" or "still running". */
char *run_ending(const Recording *recording);
/* The same for any process whose end was seen. */
char *status_ending(int64_t wait_status);
/* An exit status as a shell would give it, or UNKNOWN. */
int64_t shell_status(int64_t wait_status);

/* A new tree of the labels' values by key. Of those with the same key, only the last counts. */
GTree *labels_by_key(const Recording *recording);

/* The command, directory, start, labels and ending. */
json_object *run_json(const Recording *recording);

/* A page wraps its title. This holds a CI step's script, and leaves the verdict in sight. */
enum { PAGE_COMMAND_BYTES = 400 };

/* Sets `out` to one line that a shell would read back, and returns its text. After `limit` bytes
 * the rest is left out, and "..." marks that. `words` is only a buffer. */
const char *command_line_assign(GString *out, Words *words, const Recording *recording,
                                Command command, size_t limit);
/* The same as new text. */
char *command_line(const Recording *recording, Command command, size_t limit);
