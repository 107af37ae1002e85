/* Where a subcommand's result goes: stdout, or a file that appears only once it is whole. */
#pragma once

#include "cli/options.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

typedef struct {
    FILE *stream;
    char *path;
    char *temporary_path;
} Output;

/* A null path is stdout. A path that names a recording is refused. */
Output *output_open(const char *path, GError **error);
/* Reports any write that failed. Without this call, the file keeps what it had. */
bool output_finish(Output *output, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* "text", "json" and "markdown", for a Synopsis. */
extern const char *const ANSWER_FORMATS[];

/* All of the above for a small result: writes `json` or `document`, as the options ask. */
bool output_answer(const Options *options, const Document *document, json_object *json,
                   GError **error);
