#include "report/analysis/profile.h"

#include "base/side_task.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/stages/stages.h"
#include "report/analysis/stages/totals.h"

Profile *profile_new(const Recording *recording)
{
    Profile *profile = g_new0(Profile, 1);
    profile->recording = recording;
    profile->invocations = g_new0(Invocations, 1);
    profile->invocations->recording = recording;
    profile->stages = g_new0(Stages, 1);
    profile->stages->invocations = profile->invocations;
    profile->verdicts = g_new0(Verdicts, 1);
    profile->storage = g_string_chunk_new(1 << 16);
    profile->invocations->input_lists =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    profile->findings = g_array_new(false, false, sizeof(Finding));
    profile->blind_spots = g_ptr_array_new();
    for (size_t i = 0; i < recording->blind_spot_count; i++)
        g_ptr_array_add(profile->blind_spots, (char *)recording->blind_spots[i].text);
    return profile;
}

static void weigh(void *profile)
{
    invocations_weigh(profile);
}

static bool attribute(Profile *profile, const StageRule *rules, size_t rule_count, GError **error)
{
    g_autofree Intent *intents = invocations_build(profile);
    g_autoptr(SideTask) weighing = side_task_start(weigh, profile);
    return stages_build(profile, intents, rules, rule_count, error);
}

static void judge(void *profile)
{
    verdict_analyse(profile);
}

static Profile *measure(const Recording *recording, const StageRule *rules, size_t rule_count,
                        void (*find_jobs)(Profile *), GError **error)
{
    g_autoptr(Profile) profile = profile_new(recording);
    if (!attribute(profile, rules, rule_count, error))
        return nullptr;
    totals_settle(profile);
    g_autoptr(SideTask) judging = side_task_start(judge, profile);
    find_jobs(profile);
    return g_steal_pointer(&profile);
}

Profile *profile_build(const Recording *recording, const StageRule *rules, size_t rule_count,
                       GError **error)
{
    Profile *profile = measure(recording, rules, rule_count, jobs_analyse, error);
    if (profile != nullptr)
        findings_analyse(profile);
    return profile;
}

Profile *profile_build_figures(const Recording *recording, const StageRule *rules,
                               size_t rule_count, GError **error)
{
    return measure(recording, rules, rule_count, jobs_form, error);
}

void profile_free(Profile *profile)
{
    for (size_t i = 0; i < profile->stages->count; i++)
        g_free(profile->stages->items[i].path);
    g_free(profile->stages->items);
    g_free(profile->invocations->items);
    g_free(profile->invocations->of_process);
    g_free(profile->invocations->of_exec);
    g_ptr_array_unref(profile->invocations->input_lists);
    timeline_clear(&profile->verdicts->timeline);
    graph_free(profile->graph);
    g_array_unref(profile->findings);
    g_ptr_array_unref(profile->blind_spots);
    g_string_chunk_free(profile->storage);
    g_free(profile->stages->of_invocation);
    g_free(profile->invocations);
    g_free(profile->stages);
    g_free(profile->verdicts);
    g_free(profile);
}
