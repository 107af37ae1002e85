#include "report/analysis/verdict/verdict.h"

#include "report/analysis/verdict/holds.h"

/* The stages in which a step died of lack of memory are wholly bound by it. */
static void blame_fatal_stages(Verdicts *verdicts, const Stages *stages, const Step *step,
                               OomOutcome oom, size_t last_slice)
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
    size_t fatal = last_slice;
    while (oom == OOM_FATAL && fatal > 0 && slices[fatal].oom_kills <= 0)
        fatal--;
    const Invocation *victim = oom_likely_victim(stages->invocations, &slices[fatal]);
    if (victim != nullptr)
        verdicts->of_stage[stage_index_of(stages, victim)] = OUT_OF_MEMORY;
}

/* Adds the step to the whole build, and returns for how long memory held it back. */
static double add_step(Verdicts *verdicts, const Stages *stages, const Step *step, OomOutcome oom)
{
    Timeline *timeline = &verdicts->timeline;
    size_t last = slice_at(timeline, step->start_ns + step->recording->run.wall_ns - 1);
    if (oom == OOM_AT_LIMIT)
        timeline->slices[last].verdict = OUT_OF_MEMORY;
    Verdict verdict = {};
    for (size_t i = slice_at(timeline, step->start_ns); i <= last; i++)
        verdict_add(&verdict, &timeline->slices[i].verdict, slice_ns(&timeline->slices[i]));
    verdict_add(&verdicts->whole, &verdict, 1);
    double memory_ns = verdict.shares[BOUND_MEMORY];
    verdict_normalise(&verdict);
    if (oom >= OOM_AT_LIMIT) {
        verdict = OUT_OF_MEMORY;
        blame_fatal_stages(verdicts, stages, step, oom, last);
    }
    /* What no invocation accounts for has the verdict of its whole step. */
    for (size_t i = 0; i < stages->count; i++) {
        if (stages->items[i].invocation_count == 0 && stages->items[i].start_ns == step->start_ns)
            verdicts->of_stage[i] = verdict;
    }
    return memory_ns;
}

/* The build is as short of memory as its tightest step, which this returns. */
static const Recording *judge_whole(Verdicts *verdicts, const Stages *stages)
{
    const Recording *recording = stages->invocations->recording, *tightest = nullptr;
    double most_ns = -1;
    for (size_t i = 0; i < recording_step_count(recording); i++) {
        Step step = recording_step(recording, i);
        OomOutcome oom = oom_outcome(&step, verdicts->victims);
        double memory_ns = add_step(verdicts, stages, &step, oom);
        if (oom > verdicts->oom || (oom == verdicts->oom && memory_ns > most_ns)) {
            verdicts->oom = oom;
            most_ns = memory_ns;
            tightest = step.recording;
        }
    }
    if (died_of_oom(verdicts))
        verdicts->whole = OUT_OF_MEMORY;
    verdict_normalise(&verdicts->whole);
    return tightest;
}

static void find_neighbours(Outside *outside, const Recording *recording)
{
    Tally by_cpu = tally_start(), by_disk = tally_start();
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        const Neighbour *neighbour = &recording->neighbours[i];
        if (neighbour->cpu_ns > 0)
            tally_add(&by_cpu, neighbour->name, nullptr, neighbour->cpu_ns);
        if (neighbour->io_bytes > 0)
            tally_add(&by_disk, neighbour->name, nullptr, neighbour->io_bytes);
    }
    outside->cpu_neighbours = tally_finish(&by_cpu);
    outside->disk_neighbours = tally_finish(&by_disk);
}

Verdicts *verdicts_build(const Stages *stages, const Graph *graph)
{
    const Invocations *invocations = stages->invocations;
    const Recording *recording = invocations->recording;
    Verdicts *verdicts = g_new0(Verdicts, 1);
    Timeline *timeline = &verdicts->timeline;
    *timeline = timeline_judge(recording);
    holds_charge(timeline, stages);
    verdicts->victims = victims_find(invocations, timeline);
    oom_charge(timeline, invocations, verdicts->victims);
    verdicts->idle = g_new(IdleTime, invocations->count);
    verdicts->of_stage = judge_stages(stages, timeline, verdicts->idle);
    const Recording *tightest = judge_whole(verdicts, stages);

    verdicts->memory = memory_use_find(stages, tightest, ran_out_of_memory(verdicts));
    verdicts->serial = serial_time_explain(invocations, graph, verdicts->idle);
    Outside *outside = &verdicts->outside;
    find_neighbours(outside, recording);
    outside->sleepers = sleepers_find(invocations, verdicts->idle);
    outside->daemon = daemon_find(invocations, timeline, verdicts->idle, outside->sleepers);
    verdicts->doubt = doubt_find(invocations, &verdicts->whole, whole_paging_share(verdicts),
                                 verdicts->oom, outside->daemon.sleeper != nullptr);
    if (verdicts->whole.bound == BOUND_SERIAL && verdicts->serial.is_unsure)
        verdicts->doubt = MIN(verdicts->doubt, DOUBT_SERIAL_CAUSE);
    return verdicts;
}

void verdicts_free(Verdicts *verdicts)
{
    g_free(verdicts->timeline.slices);
    g_free(verdicts->of_stage);
    g_free(verdicts->idle);
    g_array_unref(verdicts->victims);
    g_array_unref(verdicts->memory.holders);
    g_array_unref(verdicts->memory.mounts);
    serial_time_clear(&verdicts->serial);
    g_array_unref(verdicts->outside.sleepers);
    g_array_unref(verdicts->outside.cpu_neighbours);
    g_array_unref(verdicts->outside.disk_neighbours);
    g_free(verdicts);
}
