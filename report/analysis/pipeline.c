#include "report/analysis/pipeline.h"

#include "report/analysis/cures/cures.h"
#include "report/analysis/rebuild/task_forming.h"

static void build_jobs(void *data)
{
    Profile *profile = data;
    profile->graph = graph_build_jobs(profile->invocations);
}

static void build_graph(void *data)
{
    Profile *profile = data;
    profile->graph = graph_build(profile->invocations);
}

static void estimate_parse_times(void *data)
{
    Groundwork *groundwork = data;
    groundwork->units = units_find(groundwork->profile->invocations);
    groundwork->parse_times = parse_times_estimate(groundwork->units);
}

/* The cures and the page need the parse times, and those need only the invocations. */
static bool build_profile(Profile *profile, Groundwork *groundwork, const Recording *recording,
                          const StageRules *rules, AnalysisLevel level, GError **error)
{
    profile->recording = recording;
    profile->invocations = invocations_build(recording);
    groundwork->profile = profile;
    /* A build that failed gets no cures. */
    if (recording->input_count > 0 &&
        (level == ANALYSE_PAGE || (level >= ANALYSE_ADVICE && recording->run.wait_status == 0)))
        groundwork->parsing = side_task_start(estimate_parse_times, groundwork);
    g_autoptr(SideTask) graph =
        side_task_start(level == ANALYSE_FIGURES ? build_jobs : build_graph, profile);
    profile->stages = stages_build(profile->invocations, rules, error);
    return profile->stages != nullptr;
}

static void fit_model(void *data)
{
    Groundwork *groundwork = data;
    groundwork->model = model_new(groundwork->profile);
}

static void clear_parse_times(Groundwork *groundwork)
{
    g_clear_pointer(&groundwork->parsing, side_task_finish);
    g_clear_pointer(&groundwork->parse_times, parse_times_free);
    g_clear_pointer(&groundwork->units, units_free);
}

/* Adds the verdicts, and for advice the cures. Those and the page share the groundwork. */
static void judge_profile(Profile *profile, Groundwork *groundwork, AnalysisLevel level)
{
    bool is_page = level == ANALYSE_PAGE;
    profile->verdicts = verdicts_build(profile->stages, profile->graph);
    if (level < ANALYSE_ADVICE)
        return;
    g_autoptr(SideTask) fitting =
        is_page || may_have_remedies(profile) ? side_task_start(fit_model, groundwork) : nullptr;
    g_clear_pointer(&groundwork->parsing, side_task_finish);
    profile->cures = cures_find(profile, groundwork->parse_times);
    if (!is_page)
        clear_parse_times(groundwork);
    g_clear_pointer(&fitting, side_task_finish);
    if (groundwork->model != nullptr)
        cures_keep_notable(profile->cures, groundwork->model);
}

static void find_remedies(void *data)
{
    Analysis *analysis = data;
    if (analysis->groundwork.model != nullptr)
        analysis->remedies = remedies_of_model(analysis->groundwork.model,
                                               analysis->level == ANALYSE_ADVICE_WITH_RANGES);
}

static void find_curve(void *data)
{
    Analysis *analysis = data;
    analysis->curve = model_curve(analysis->groundwork.model);
}

static void clear_profile(Profile *profile)
{
    g_clear_pointer(&profile->cures, g_array_unref);
    g_clear_pointer((Verdicts **)&profile->verdicts, verdicts_free);
    g_clear_pointer((Stages **)&profile->stages, stages_free);
    g_clear_pointer((Graph **)&profile->graph, graph_free);
    g_clear_pointer((Invocations **)&profile->invocations, invocations_free);
}

/* Each step has the findings that it has alone. */
static bool find_in_steps(Analysis *analysis, const StageRules *rules, GError **error)
{
    const Step *steps = analysis->recording->steps;
    size_t count = analysis->recording->step_count;
    Profile *alone = analysis->step_profiles = g_new0(Profile, count);
    for (size_t i = 0; i < count; i++) {
        Groundwork groundwork = {};
        if (!build_profile(&alone[i], &groundwork, steps[i].recording, rules, ANALYSE_ADVICE,
                           error)) {
            clear_parse_times(&groundwork);
            return false;
        }
        judge_profile(&alone[i], &groundwork, ANALYSE_ADVICE);
        g_clear_pointer(&groundwork.model, model_free);
    }
    analysis->findings = findings_find(alone, steps, count);
    for (size_t i = 0; i < count; i++) {
        if (findings_need_gains(analysis->findings, &alone[i])) {
            Remedies remedies = remedies_find(&alone[i], false);
            findings_take_gains(analysis->findings, &alone[i], &remedies);
        }
    }
    return true;
}

static void find_in_build(Analysis *analysis)
{
    if (analysis->recording->run.found_outputs > 0 && !recording_is_full_build(analysis->recording))
        analysis->causes = causes_find(tasks_new(analysis->profile.invocations));
    analysis->findings = findings_find(&analysis->profile, nullptr, 1);
    if (findings_need_gains(analysis->findings, &analysis->profile))
        findings_take_gains(analysis->findings, &analysis->profile, analysis_remedies(analysis));
}

Analysis *analysis_new(Recording *recording, const StageRules *rules, AnalysisLevel level,
                       GError **error)
{
    g_autoptr(Analysis) analysis = g_new0(Analysis, 1);
    analysis->recording = recording;
    analysis->level = level;
    if (!build_profile(&analysis->profile, &analysis->groundwork, recording, rules, level, error))
        return nullptr;
    judge_profile(&analysis->profile, &analysis->groundwork, level);
    if (level >= ANALYSE_ADVICE) {
        analysis->remedies_task = side_task_start(find_remedies, analysis);
        analysis->failures = failures_find(&analysis->profile);
        if (recording->step_count == 0)
            find_in_build(analysis);
        else if (!find_in_steps(analysis, rules, error))
            return nullptr;
    }
    if (level == ANALYSE_PAGE) {
        analysis->curve_task = side_task_start(find_curve, analysis);
        if (analysis->groundwork.parse_times != nullptr)
            analysis->header_costs = header_costs_find(analysis->groundwork.parse_times, 0);
    }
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
    return is_predictable(&analysis->profile) ? &analysis->curve : nullptr;
}

void analysis_free(Analysis *analysis)
{
    g_clear_pointer(&analysis->remedies_task, side_task_finish);
    g_clear_pointer(&analysis->curve_task, side_task_finish);
    g_clear_pointer(&analysis->header_costs, header_costs_free);
    g_clear_pointer(&analysis->groundwork.model, model_free);
    clear_parse_times(&analysis->groundwork);
    g_clear_pointer((Tasks **)&analysis->causes.tasks, tasks_free);
    causes_clear(&analysis->causes);
    g_clear_pointer(&analysis->failures, g_array_unref);
    g_clear_pointer(&analysis->findings, g_array_unref);
    for (size_t i = 0; analysis->step_profiles && i < analysis->profile.recording->step_count; i++)
        clear_profile(&analysis->step_profiles[i]);
    g_free(analysis->step_profiles);
    clear_profile(&analysis->profile);
    g_clear_pointer(&analysis->previous, recording_free);
    g_clear_pointer(&analysis->recording, recording_free);
    g_free(analysis);
}
