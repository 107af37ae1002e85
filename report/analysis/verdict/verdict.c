#include "report/analysis/verdict/verdict.h"

#include "report/analysis/verdict/judge.h"

/* The sum over the slices from `start_ns` to `end_ns`, in nanoseconds. */
static Verdict sum_slices(const Timeline *timeline, int64_t start_ns, int64_t end_ns)
{
    Verdict sum = {};
    for (size_t i = slice_at(timeline, start_ns); i <= slice_at(timeline, end_ns - 1); i++)
        verdict_add(&sum, &timeline->slices[i].verdict, slice_ns(&timeline->slices[i]));
    return sum;
}

static int64_t step_end_ns(const Step *step)
{
    return step->start_ns + step->recording->run.wall_ns;
}

/* The build is as short of memory as its tightest step, which this returns. */
static Step judge_oom(Verdicts *verdicts, const Invocations *invocations)
{
    Timeline *timeline = &verdicts->timeline;
    verdicts->victims = victims_find(invocations, timeline);
    oom_charge(timeline, invocations, verdicts->victims);
    Step tightest = recording_step(invocations->recording, 0);
    double most_ns = 0;
    for (size_t i = 0; i < recording_step_count(invocations->recording); i++) {
        Step step = recording_step(invocations->recording, i);
        OomOutcome oom = oom_outcome(&step, verdicts->victims);
        if (oom == OOM_AT_LIMIT)
            timeline->slices[slice_at(timeline, step_end_ns(&step) - 1)].verdict = OUT_OF_MEMORY;
        double memory_ns =
            sum_slices(timeline, step.start_ns, step_end_ns(&step)).shares[BOUND_MEMORY];
        if (oom > verdicts->oom || (oom == verdicts->oom && memory_ns > most_ns)) {
            verdicts->oom = oom;
            most_ns = memory_ns;
            tightest = step;
        }
    }
    return tightest;
}

/* The stages in which a step died of lack of memory are wholly bound by it. */
static void blame_fatal_stages(Verdicts *verdicts, const Stages *stages, const Step *step,
                               OomOutcome oom)
{
    bool has_victim = false;
    for (size_t i = 0; i < verdicts->victims->len; i++) {
        const Contributor *victim = contributor_at(verdicts->victims, i);
        if (!step_has_process(step, victim->process->id))
            continue;
        verdicts->of_stage[stage_index_of(stages, victim->invocation)] = OUT_OF_MEMORY;
        has_victim = true;
    }
    if (oom == OOM_FATAL && has_victim)
        return;
    const Slice *slices = verdicts->timeline.slices;
    size_t fatal = slice_at(&verdicts->timeline, step_end_ns(step) - 1);
    while (oom == OOM_FATAL && fatal > 0 && slices[fatal].oom_kills <= 0)
        fatal--;
    const Invocation *victim = oom_likely_victim(stages->invocations, &slices[fatal]);
    if (victim != nullptr)
        verdicts->of_stage[stage_index_of(stages, victim)] = OUT_OF_MEMORY;
}

/* What no invocation accounts for has the verdict of its whole step. */
static void finish_step(Verdicts *verdicts, const Stages *stages, Step step)
{
    OomOutcome oom = oom_outcome(&step, verdicts->victims);
    Verdict verdict = sum_slices(&verdicts->timeline, step.start_ns, step_end_ns(&step));
    if (oom >= OOM_AT_LIMIT) {
        verdict = OUT_OF_MEMORY;
        blame_fatal_stages(verdicts, stages, &step, oom);
    }
    verdict_normalise(&verdict);
    for (size_t i = 0; i < stages->count; i++) {
        if (stages->items[i].invocation_count == 0 && stages->items[i].start_ns == step.start_ns)
            verdicts->of_stage[i] = verdict;
    }
}

Verdicts *verdicts_build(const Stages *stages, const Graph *graph)
{
    const Invocations *invocations = stages->invocations;
    const Recording *recording = invocations->recording;
    Verdicts *verdicts = g_new0(Verdicts, 1);
    verdicts->timeline = timeline_judge(recording);
    const Timeline *timeline = &verdicts->timeline;
    Step tightest = judge_oom(verdicts, invocations);

    verdicts->whole =
        died_of_oom(verdicts) ? OUT_OF_MEMORY : sum_slices(timeline, 0, recording->run.wall_ns);
    verdict_normalise(&verdicts->whole);
    verdicts->idle = g_new(IdleTime, invocations->count);
    verdicts->of_stage = judge_stages(stages, timeline, verdicts->idle);
    for (size_t i = 0; i < recording_step_count(recording); i++)
        finish_step(verdicts, stages, recording_step(recording, i));

    verdicts->memory = memory_use_find(stages, tightest.recording, ran_out_of_memory(verdicts));
    verdicts->serial = serial_time_explain(invocations, graph, verdicts->idle);
    verdicts->outside = outside_find(invocations, timeline, verdicts->idle);
    verdicts->doubt = doubt_find(recording, &verdicts->whole, verdicts->oom,
                                 verdicts->outside.daemon.sleeper != nullptr);
    return verdicts;
}

void verdicts_free(Verdicts *verdicts)
{
    g_free(verdicts->timeline.slices);
    g_free(verdicts->of_stage);
    g_free(verdicts->idle);
    g_array_unref(verdicts->victims);
    memory_use_clear(&verdicts->memory);
    g_free(verdicts->serial.of_pool);
    outside_clear(&verdicts->outside);
    g_free(verdicts);
}

Verdict *verdicts_of_rows(const Verdicts *verdicts, const Stages *stages,
                          const int32_t *row_of_stage, size_t row_count)
{
    Verdict *rows = g_new0(Verdict, row_count);
    for (size_t i = 0; i < stages->count; i++) {
        if (row_of_stage[i] != NONE)
            verdict_add(&rows[row_of_stage[i]], &verdicts->of_stage[i],
                        MAX(stages->items[i].weighted_ns, 1));
    }
    for (size_t i = 0; i < row_count; i++)
        verdict_normalise(&rows[i]);
    return rows;
}
