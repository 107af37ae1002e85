#include "report/analysis/pipeline.h"

#include "report/analysis/failures.h"
#include "report/analysis/graph/build.h"
#include "report/analysis/invocations/invocations.h"

static void build_graph(void *data)
{
    Analysis *analysis = data;
    const Invocations *invocations = analysis->profile.invocations;
    analysis->profile.graph = analysis->level == ANALYSE_FIGURES ? graph_build_jobs(invocations)
                                                                 : graph_build(invocations);
}

static void find_remedies(void *data)
{
    Analysis *analysis = data;
    analysis->remedies =
        remedies_find(&analysis->profile, analysis->level == ANALYSE_ADVICE_WITH_RANGES);
}

static void find_curve(void *data)
{
    Analysis *analysis = data;
    g_autoptr(Model) model = model_new(&analysis->profile);
    analysis->curve = model_curve(model);
}

static bool build_profile(Analysis *analysis, const StageRules *rules, AnalysisLevel level,
                          GError **error)
{
    Profile *profile = &analysis->profile;
    analysis->level = level;
    profile->recording = analysis->recording;
    profile->verdicts = g_new0(Verdicts, 1);
    profile->storage = g_string_chunk_new(1 << 12);
    profile->findings = g_array_new(false, false, sizeof(Finding));
    profile->blind_spots = g_ptr_array_new();
    profile->invocations = invocations_build(profile->recording);
    /* Neither the stages nor the verdicts need the graph. */
    g_autoptr(SideTask) graph = side_task_start(build_graph, analysis);
    profile->stages = stages_build(profile->invocations, rules, error);
    if (profile->stages == nullptr)
        return false;
    verdict_analyse(profile);
    return true;
}

/* Each step has the findings that it has alone. */
static bool find_in_steps(Analysis *analysis, const StageRules *rules, GError **error)
{
    Profile *whole = &analysis->profile;
    for (size_t i = 0; i < analysis->recording->step_count; i++) {
        const Step *step = &analysis->recording->steps[i];
        g_autoptr(Analysis) alone = g_new0(Analysis, 1);
        alone->recording = step->recording;
        bool is_built = build_profile(alone, rules, ANALYSE_PROFILE, error);
        alone->recording = nullptr;
        if (!is_built)
            return false;
        findings_analyse(&alone->profile);
        for (size_t f = 0; f < alone->profile.findings->len; f++) {
            Finding finding = g_array_index(alone->profile.findings, Finding, f);
            g_autofree char *text = g_strdup_printf("%s: %s", step->name, finding.text);
            finding.text = g_string_chunk_insert(whole->storage, text);
            g_array_append_val(whole->findings, finding);
        }
    }
    findings_sort(whole);
    return true;
}

Analysis *analysis_new(Recording *recording, const StageRules *rules, AnalysisLevel level,
                       GError **error)
{
    g_autoptr(Analysis) analysis = g_new0(Analysis, 1);
    analysis->recording = recording;
    if (!build_profile(analysis, rules, level, error))
        return nullptr;
    if (level >= ANALYSE_ADVICE) {
        analysis->remedies_task = side_task_start(find_remedies, analysis);
        analysis->failures = failures_find(&analysis->profile);
        if (recording->step_count == 0)
            findings_analyse(&analysis->profile);
        else if (!find_in_steps(analysis, rules, error))
            return nullptr;
    }
    if (level == ANALYSE_ADVICE_WITH_CURVE)
        analysis->curve_task = side_task_start(find_curve, analysis);
    return g_steal_pointer(&analysis);
}

void analysis_judge_completion(Analysis *analysis, Recording *previous)
{
    analysis->previous = previous;
    if (previous != nullptr)
        analysis->completion = completion_estimate(&analysis->profile, &previous->run);
}

const Remedies *analysis_remedies(const Analysis *analysis)
{
    side_task_wait(analysis->remedies_task);
    return &analysis->remedies;
}

const Curve *analysis_curve(const Analysis *analysis)
{
    side_task_wait(analysis->curve_task);
    return &analysis->curve;
}

void analysis_free(Analysis *analysis)
{
    Profile *profile = &analysis->profile;
    g_clear_pointer(&analysis->remedies_task, side_task_finish);
    g_clear_pointer(&analysis->curve_task, side_task_finish);
    g_clear_pointer(&analysis->failures, g_ptr_array_unref);
    g_array_unref(profile->findings);
    g_ptr_array_unref(profile->blind_spots);
    g_string_chunk_free(profile->storage);
    timeline_clear(&profile->verdicts->timeline);
    g_free(profile->verdicts);
    if (profile->stages != nullptr)
        stages_free((Stages *)profile->stages);
    graph_free((Graph *)profile->graph);
    invocations_free((Invocations *)profile->invocations);
    g_clear_pointer(&analysis->previous, recording_free);
    g_clear_pointer(&analysis->recording, recording_free);
    g_free(analysis);
}
