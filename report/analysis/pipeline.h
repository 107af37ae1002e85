/* Runs the passes in order, and owns their results. No pass includes this file. */
#pragma once

#include "base/side_task.h"
#include "report/analysis/findings/failures.h"
#include "report/analysis/findings/findings.h"
#include "report/analysis/headers/header_costs.h"
#include "report/analysis/predict/completion.h"
#include "report/analysis/predict/remedies.h"
#include "report/analysis/rebuild/causes.h"
#include "report/analysis/stages/stage.h"

/* How much to work out. Each level up to ANALYSE_ADVICE includes those before it. */
typedef enum {
    ANALYSE_FIGURES, /* the profile, but for the order of jobs and the critical path */
    ANALYSE_PROFILE,
    ANALYSE_ADVICE,             /* the failures, findings and remedies */
    ANALYSE_ADVICE_WITH_RANGES, /* of the remedies' times */
    ANALYSE_PAGE,               /* the advice, the curve and the headers' costs */
} AnalysisLevel;

/* What several passes of the advice share. Each is null where none needs it. */
typedef struct {
    const Profile *profile;
    Model *model;
    SideTask *parsing; /* it gives the next two */
    Units *units;      /* this and the next are kept only for the page */
    ParseTimes *parse_times;
} Groundwork;

typedef struct {
    Recording *recording;
    Profile profile;
    GArray *failures;       /* see failures_find */
    GArray *findings;       /* see findings_find */
    Profile *step_profiles; /* of a joined build, for its findings; or null */
    Causes causes;          /* of an incremental build, going by its own recording; else zeros */
    AnalysisLevel level;
    /* These take as long as writing a large report, so they are worked out meanwhile. */
    SideTask *remedies_task, *curve_task;
    Remedies remedies;
    Curve curve;
    Groundwork groundwork;
    HeaderCosts *header_costs; /* null but for a page of a build with measured code */
    Recording *previous;       /* an earlier run of a build that is still running, or null */
    Completion completion;     /* judged by that */
} Analysis;

/* Takes over the recording, even where it fails. `rules`, if not null, replace the recorded ones.
 */
Analysis *analysis_new(Recording *recording, const StageRules *rules, AnalysisLevel level,
                       GError **error);
/* Takes over `previous`, which may be null. */
void analysis_judge_completion(Analysis *analysis, Recording *previous);
/* Each waits for its result. */
const Remedies *analysis_remedies(const Analysis *analysis);
/* Null where the work was not seen. */
const Curve *analysis_curve(const Analysis *analysis);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)
