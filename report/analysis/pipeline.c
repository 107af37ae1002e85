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

typedef struct {
    const Invocations *invocations;
    CodeCosts *code;
} CodeTask;

static void estimate_parse_times(void *data)
{
    const CodeTask *task = data;
    task->code->units = units_find(task->invocations);
    task->code->parse_times = parse_times_estimate(task->code->units);
}

static void clear_code(CodeCosts *code)
{
    g_clear_pointer(&code->header_costs, header_costs_free);
    g_clear_pointer(&code->parse_times, parse_times_free);
    g_clear_pointer(&code->units, units_free);
}

/* A build that failed gets no cures. */
static bool needs_parse_times(const Recording *recording, AnalysisLevel level)
{
    return recording->input_count > 0 &&
           (level == ANALYSE_PAGE || (level >= ANALYSE_ADVICE && recording->run.wait_status == 0));
}

/* Only for the page is anything left in `code`. */
static bool build_profile(Profile *profile, CodeCosts *code, const Recording *recording,
                          const StageRules *rules, AnalysisLevel level, GError **error)
{
    profile->recording = recording;
    profile->invocations = invocations_build(recording);
    CodeTask task = {profile->invocations, code};
    SideTask *parsing = needs_parse_times(recording, level)
                            ? side_task_start(estimate_parse_times, &task)
                            : nullptr;
    SideTask *graph = side_task_start(level == ANALYSE_FIGURES ? build_jobs : build_graph, profile);
    profile->stages = stages_build(profile->invocations, rules, error);
    side_task_finish(graph);
    if (profile->stages != nullptr)
        profile->verdicts = verdicts_build(profile->stages, profile->graph);
    g_clear_pointer(&parsing, side_task_finish);
    if (profile->stages != nullptr && level >= ANALYSE_ADVICE)
        profile->cures = cures_find(profile, code->parse_times);
    if (level != ANALYSE_PAGE)
        clear_code(code);
    return profile->stages != nullptr;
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
        if (!build_profile(&alone[i], &(CodeCosts){}, steps[i].recording, rules, ANALYSE_ADVICE,
                           error))
            return false;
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
    if (!build_profile(&analysis->profile, &analysis->code, recording, rules, level, error))
        return nullptr;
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
        if (analysis->code.parse_times != nullptr)
            analysis->code.header_costs = header_costs_find(analysis->code.parse_times, 0);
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
    return has_unseen_work(analysis->profile.verdicts) ? nullptr : &analysis->curve;
}

void analysis_free(Analysis *analysis)
{
    g_clear_pointer(&analysis->remedies_task, side_task_finish);
    g_clear_pointer(&analysis->curve_task, side_task_finish);
    clear_code(&analysis->code);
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
