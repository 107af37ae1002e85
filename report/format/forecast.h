/* What `buildstat predict` says, and the summary's "What would help". */
#pragma once

#include "report/analysis/predict/remedies.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

typedef struct {
    const Profile *profile;
    Machine asked;
    Prediction prediction;
    SafeJobs safe;
    const Curve *curve; /* or null */
    GPtrArray *notes;   /* of text: reasons to trust it less */
} Forecast;

/* Adds the notes that follow from the recording and the prediction. */
void forecast_add_notes(Forecast *forecast);

Document *forecast_as_document(const Forecast *forecast);
json_object *forecast_as_json(const Forecast *forecast);

void remedies_add_to_document(Document *document, const Profile *profile, Remedies remedies);
