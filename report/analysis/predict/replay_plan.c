#include "report/analysis/predict/replay_plan.h"

/* Counts the waiters for each signal, or with `file` puts them in place. */
static void enrol(Replay *replay, int32_t job, Signal signal, int32_t waiter, bool file)
{
    uint32_t *first = &replay->first_waiter[(size_t)job * SIGNAL_COUNT + signal];
    if (file) {
        replay->waiters[--*first] = waiter;
        replay->wait_counts[waiter]++;
    } else {
        ++*first;
    }
}

static void enrol_all(Replay *replay, Order order, bool file)
{
    const Graph *graph = replay->graph;
    for (int32_t i = (int32_t)graph->job_count - 1; i > 0; i--) {
        const Job *job = &graph->jobs[i];
        Wait wait = job->wait[order];
        if (wait.job != NONE)
            enrol(replay, wait.job, wait.and_earlier ? SIGNAL_ALL_ENDED : SIGNAL_ENDED, i, file);
        else if (job->need_count == 0)
            enrol(replay, job->parent, SIGNAL_OPENED, i, file);
        for (uint32_t n = 0; n < job->need_count; n++) {
            Need need = graph->needs[job->first_need + n];
            enrol(replay, need.job, need.interface ? SIGNAL_OPENED : SIGNAL_ENDED, i, file);
        }
    }
}

Replay *replay_new(const Graph *graph, const Demand *demands, Order order)
{
    size_t count = graph->job_count, signals = count * SIGNAL_COUNT;
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){graph, demands, g_new0(uint32_t, signals + 1),
                       .wait_counts = g_new0(int32_t, count), .ended_after = g_new(int32_t, count)};
    enrol_all(replay, order, false);
    for (size_t i = 0; i < signals; i++)
        replay->first_waiter[i + 1] += replay->first_waiter[i];
    replay->waiters = g_new(int32_t, replay->first_waiter[signals]);
    enrol_all(replay, order, true);
    for (size_t i = 0; i < count; i++) {
        int32_t job = graph->by_end[i];
        replay->ended_after[job] = NONE;
        if (graph->jobs[job].ended_before != NONE)
            replay->ended_after[graph->jobs[job].ended_before] = job;
    }
    return replay;
}

void replay_free(Replay *replay)
{
    if (replay == nullptr)
        return;
    g_free(replay->first_waiter);
    g_free(replay->waiters);
    g_free(replay->wait_counts);
    g_free(replay->ended_after);
    g_free(replay);
}
