/* Predicts how a recorded build would run on another machine, by replaying its job graph. */
#pragma once

#include "report/analysis/predict/model.h"

typedef struct {
    Machine machine; /* with the cores, speed, -j and memory that were assumed */
    double wall_s;
    double low_s;
    double high_s;
    double paging_s;     /* the part of wall_s that is for lack of memory */
    double neighbours_s; /* what those of the recording add; not in wall_s on a quiet machine */
    int64_t peak_memory_bytes; /* or UNKNOWN */
    bool fits;                 /* in the machine's memory */
    ReplayResult replay;       /* that it comes from */
} Prediction;

/* Where the order is hidden, a gain is promised only if the tight order keeps this much of it. */
constexpr double SURE_GAIN_SHARE = 0.5;

enum { CURVE_POINT_COUNT = 16 };

/* From 1 to 256 cores, each with a -j that fills them, enough memory and no neighbours. */
typedef struct {
    Prediction points[CURVE_POINT_COUNT];
    size_t knee; /* the point beyond which more cores gain little */
} Curve;

Prediction model_predict(const Model *model, Machine machine);

/* These two leave out the range, so they are three times as quick: low_s and high_s are wall_s. */
Prediction model_estimate(const Model *model, Machine machine);
Curve model_curve(const Model *model);
/* Adds it. */
Prediction model_add_range(const Model *model, const Prediction *estimate);
