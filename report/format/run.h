/* What a recording's header says of the run: enough for a title or a list. */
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
/* `words` is only a buffer. */
json_object *command_json(Words *words, const Recording *recording, Command command);
