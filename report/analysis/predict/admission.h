/* The governor within a replay: its own policy, with every job's figures known. */
#pragma once

#include "report/analysis/predict/demand.h"

typedef struct Admission Admission;

typedef struct {
    double cpus;
    double cpu_speed;
    double memory_bytes; /* that the jobs' own peaks may add up to */
} AdmissionRules;

/* `admit` lets a job begin its work. */
Admission *admission_new(const Graph *graph, const Demand *demands, AdmissionRules rules,
                         void (*admit)(void *data, int32_t job), void *data);
void admission_free(Admission *admission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Admission, admission_free)

/* For a job that has taken its slot. */
void admission_ask(Admission *admission, int32_t job, double now_s);
void admission_note_done(Admission *admission, int32_t job, double now_s);
