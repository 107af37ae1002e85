/* Chooses the headers to precompile for some compiles. */
#pragma once

#include "report/analysis/headers/parse_times.h"

typedef struct HeaderChooser HeaderChooser;

HeaderChooser *header_chooser_new(const ParseTimes *times);
void header_chooser_free(HeaderChooser *chooser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderChooser, header_chooser_free)

typedef struct {
    GPtrArray *headers; /* each as an #include line has it; none where nothing would pay */
    double precompile_s;
    double *saved_s; /* by each of the units; negative for one that needs few of the headers */
} HeaderChoice;

/* `units` are of TranslationUnit, all measured. Only `most_read` of them are read, and the others
 * are taken to be like those. */
HeaderChoice header_choice_new(HeaderChooser *chooser, const GPtrArray *units, size_t most_read);
void header_choice_clear(HeaderChoice *choice);
