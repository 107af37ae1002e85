/* Runs the passes in order, and owns their results. No pass includes this file. */
#pragma once

#include "report/analysis/predict/completion.h"
#include "report/analysis/predict/remedies.h"
#include "report/analysis/stages/stages.h"

/* How much to work out. Each level includes those before it. */
typedef enum {
    ANALYSE_FIGURES, /* the profile, but for the order of jobs and the critical path */
    ANALYSE_PROFILE,
    ANALYSE_ADVICE, /* the failures, findings and remedies */
} AnalysisLevel;

typedef struct {
    Recording *recording;
    Profile profile;
    GPtrArray *failures; /* see failures_find */
    Remedies remedies;
    Recording *previous;   /* an earlier run of a build that is still running, or null */
    Completion completion; /* judged by that */
} Analysis;

/* Takes over the recording, even where it fails. `rules`, if not null, replace the recorded ones.
 */
Analysis *analysis_new(Recording *recording, const StageRules *rules, AnalysisLevel level,
                       GError **error);
/* Takes over `previous`, which may be null. */
void analysis_judge_completion(Analysis *analysis, Recording *previous);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)
