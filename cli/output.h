/* Where a subcommand's result goes: stdout, or a file that appears only once it is whole. */
#pragma once

#include "cli/options.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

typedef struct {
    FILE *stream;
    const char *path; /* null for stdout */
    char *temporary_path;
} Output;

/* Refuses a path that names a recording, or another file that is no earlier output. */
bool output_open(Output *output, const char *path, GError **error);
/* Must follow a successful open. Fails if any write did, and then the file keeps what it had. */
bool output_close(Output *output, GError **error);
/* In place of output_close, where the result cannot be finished. The file keeps what it had. */
void output_abandon(Output *output);

/* For a command's table: text, json and markdown; and those with html. */
Choices answer_formats, page_formats;

/* All of the above for a small result: writes `json` or `document`, as the options ask. */
bool output_answer(const Options *options, const Document *document, json_object *json,
                   GError **error);
