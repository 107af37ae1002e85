/* The answer of `buildstat headers`. */
#pragma once

#include "report/analysis/headers/header_costs.h"
#include "report/analysis/headers/precompiled.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

typedef struct {
    const Profile *profile;
    const Units *units;
    const HeaderCosts *costs;
    const Precompilations *precompilations;
    const Prediction *precompiled; /* with all that are suggested; null where it is not known */
    size_t top;                    /* how many headers a document lists */
    bool shows_all;                /* also the indirect headers, and the edits of every target */
    bool is_before_latest;         /* it was chosen over later recordings */
    bool is_page;                  /* its reader cannot give --all, so it has every target */
} HeaderReport;

/* A new array of text: what the recording lacks, and how to get it. */
GPtrArray *headers_warnings(const HeaderReport *report);
/* New text: the folder of all the project's files that lie outside the build's own; or null. */
char *headers_source_folder(const HeaderReport *report);
/* New text. `source_folder` is the above. */
char *header_short_path(const HeaderReport *report, const char *source_folder,
                        const CodeFile *file);

Document *headers_as_document(const HeaderReport *report);
void headers_write_json(const HeaderReport *report, FILE *stream);
