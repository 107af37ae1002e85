/* What `buildstat predict` says. */
#pragma once

#include "report/analysis/predict/prediction.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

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
/* Null for a -j without a limit. */
json_object *json_slots(int64_t slots);
