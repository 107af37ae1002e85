#include "report/analysis/pipeline.h"

#include "base/side_task.h"
#include "report/analysis/failures.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/invocations/invocations.h"

static void build_jobs(void *profile)
{
    jobs_form(profile);
}

static void build_graph(void *profile)
{
    jobs_analyse(profile);
}

static bool build_profile(Analysis *analysis, const StageRules *rules, AnalysisLevel level,
                          GError **error)
{
    Profile *profile = &analysis->profile;
    profile->recording = analysis->recording;
    profile->verdicts = g_new0(Verdicts, 1);
    profile->storage = g_string_chunk_new(1 << 12);
    profile->findings = g_array_new(false, false, sizeof(Finding));
    profile->blind_spots = g_ptr_array_new();
    profile->invocations = invocations_build(profile->recording);
    /* Neither the stages nor the verdicts need the graph. */
    g_autoptr(SideTask) graph =
        side_task_start(level == ANALYSE_FIGURES ? build_jobs : build_graph, profile);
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
    if (level == ANALYSE_ADVICE) {
        analysis->failures = failures_find(&analysis->profile);
        if (recording->step_count == 0)
            findings_analyse(&analysis->profile);
        else if (!find_in_steps(analysis, rules, error))
            return nullptr;
        analysis->remedies = remedies_find(&analysis->profile);
    }
    return g_steal_pointer(&analysis);
}

void analysis_judge_completion(Analysis *analysis, Recording *previous)
{
    analysis->previous = previous;
    if (previous != nullptr)
        analysis->completion = completion_judge(&analysis->profile, &previous->run);
}

void analysis_free(Analysis *analysis)
{
    Profile *profile = &analysis->profile;
    g_clear_pointer(&analysis->failures, g_ptr_array_unref);
    g_array_unref(profile->findings);
    g_ptr_array_unref(profile->blind_spots);
    g_string_chunk_free(profile->storage);
    timeline_clear(&profile->verdicts->timeline);
    g_free(profile->verdicts);
    if (profile->stages != nullptr)
        stages_free((Stages *)profile->stages);
    graph_free(profile->graph);
    invocations_free((Invocations *)profile->invocations);
    g_clear_pointer(&analysis->previous, recording_free);
    g_clear_pointer(&analysis->recording, recording_free);
    g_free(analysis);
}
