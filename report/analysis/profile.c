#include "report/analysis/profile.h"

#include "recording/execs.h"
#include "recording/side_task.h"
#include "report/analysis/jobs/jobs.h"
#include "report/analysis/stages/stages.h"
#include "report/analysis/totals.h"

const char *const PHASE_NAMES[PHASE_COUNT] = {"configure", "generate", "compile", "link",
                                              "archive",   "test",     "install", "other"};
const char *const KIND_NAMES[KIND_COUNT] = {"compile", "link", "archive", "driver", "other"};

Profile *profile_new(const Recording *recording)
{
    Profile *profile = g_new0(Profile, 1);
    profile->recording = recording;
    profile->storage = g_string_chunk_new(1 << 16);
    profile->input_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    profile->critical_path = g_array_new(false, false, sizeof(int32_t));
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
    for (size_t i = 0; i < profile->stage_count; i++)
        g_free(profile->stages[i].path);
    g_free(profile->stages);
    g_free(profile->invocations);
    g_free(profile->invocation_of_process);
    g_free(profile->invocation_of_exec);
    g_ptr_array_unref(profile->input_lists);
    timeline_clear(&profile->timeline);
    job_graph_free(profile->jobs);
    g_array_unref(profile->critical_path);
    g_array_unref(profile->findings);
    g_ptr_array_unref(profile->blind_spots);
    g_string_chunk_free(profile->storage);
    g_free(profile);
}

int32_t invocation_at(const Profile *profile, int64_t process, int64_t time_ns)
{
    const Process *row = &profile->recording->processes[process];
    if (row->exec_count == 0)
        return profile->invocation_of_process[process];
    int32_t exec = exec_in_force(profile->recording, row, time_ns);
    if (exec != NONE)
        return profile->invocation_of_exec[exec];
    /* A fork runs its parent's program until it execs. */
    int32_t first = profile->invocation_of_exec[row->first_exec];
    const Invocation *invocation = &profile->invocations[first];
    return invocation->process == process && invocation->parent != NONE ? invocation->parent
                                                                        : first;
}

Command invocation_command(const Profile *profile, const Invocation *invocation)
{
    const Recording *recording = profile->recording;
    return invocation->exec != NONE ? recording->execs[invocation->exec].command
                                    : recording->run.command;
}

const char *invocation_directory(const Profile *profile, const Invocation *invocation)
{
    const Recording *recording = profile->recording;
    return invocation->exec != NONE ? recording->execs[invocation->exec].directory
                                    : recording->run.directory;
}

const char *invocation_file(const Invocation *invocation)
{
    const char *input = invocation->input_count > 0 ? invocation->inputs[0] : nullptr;
    bool by_output = invocation->kind == KIND_LINK || invocation->kind == KIND_ARCHIVE;
    return by_output ? invocation->output ?: input : input ?: invocation->output;
}
