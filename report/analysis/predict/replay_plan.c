#include "report/analysis/predict/replay_plan.h"

static void add_waiter(ReplayPlan *plan, uint32_t number, int32_t waiter, int32_t job,
                       JobEvent event)
{
    plan->waiters[number] = (Waiter){waiter, plan->first_waiter[job][event]};
    plan->first_waiter[job][event] = number;
    plan->wait_counts[waiter]++;
}

ReplayPlan *replay_plan_new(const Graph *graph, Order order)
{
    size_t count = graph->job_count;
    ReplayPlan *plan = g_new(ReplayPlan, 1);
    *plan = (ReplayPlan){
        .graph = graph,
        .first_waiter = g_malloc0_n(count, sizeof *plan->first_waiter),
        .waiters = g_new(Waiter, graph->edges->len + count),
        .wait_counts = g_new0(int32_t, count),
        .ended_after = g_new(int32_t, count),
    };
    uint32_t waiter_count = 0;
    /* Backwards, so that each list is in the recorded order. */
    for (int32_t i = (int32_t)count - 1; i > 0; i--) {
        const Job *job = &graph->jobs[i];
        for (const Edge *edge = nullptr; (edge = job_next_edge(graph, job, order, edge));)
            add_waiter(plan, ++waiter_count, i, edge->job, edge->event);
        if (plan->wait_counts[i] == 0)
            add_waiter(plan, ++waiter_count, i, job->parent, JOB_OPENED);
    }
    for (size_t i = 0; i < count; i++) {
        int32_t job = graph->by_end[i];
        plan->ended_after[job] = NONE;
        if (graph->jobs[job].ended_before != NONE)
            plan->ended_after[graph->jobs[job].ended_before] = job;
    }
    return plan;
}

void replay_plan_free(ReplayPlan *plan)
{
    g_free(plan->first_waiter);
    g_free(plan->waiters);
    g_free(plan->wait_counts);
    g_free(plan->ended_after);
    g_free(plan);
}
