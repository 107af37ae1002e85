/* What the model predicts: the answer of `buildstat predict`, and a report's "What would help". */
#pragma once

#include "report/analysis/predict/prediction.h"
#include "report/analysis/predict/remedies.h"
#include "report/analysis/predict/safe_slots.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

/* A range wider than this, from low to high, is more than the drift between two runs. */
constexpr double WIDE_RANGE = 1.6;

typedef struct {
    const Profile *profile;
    Machine asked;
    Prediction prediction;
    SafeSlots safe;
    const Curve *curve;     /* or null */
    bool unknown_cpu_speed; /* of a host whose recording has too little work in common */
} Forecast;

Document *forecast_as_document(const Forecast *forecast);
json_object *forecast_as_json(const Forecast *forecast);

json_object *curve_as_json(const Curve *curve);

/* New text: "make -j8", "twice the cores". */
char *remedy_change(const Profile *profile, const Remedy *remedy);
void remedies_add_to_document(Document *document, const Profile *profile, const Remedies *remedies,
                              size_t most_rows);
json_object *remedies_as_json(const Profile *profile, const Remedies *remedies);
