#include "report/analysis/predict/admission.h"

#include <math.h>

#include "base/clock.h"
#include "base/heap.h"
#include "scheduling/policy.h"

/* A decision looks at every job that it is given. These keep its time constant at any -j. */
enum { MOST_CANDIDATES = 64, MOST_RUNNING = 1024 };
/* A job that is over this soon is hardly ever held. */
constexpr double BRIEF_S = 0.01;

/* One that has asked, and is not done. */
typedef struct {
    int32_t index;
    double rank;
    GovernedJob job;
} LiveJob;

struct Admission {
    const Graph *graph;
    const Demand *demands;
    AdmissionRules rules;
    void (*admit)(void *data, int32_t job);
    void *data;
    Resources resources;
    float *chain_s;     /* by job */
    GArray *running;    /* of LiveJob, like the next */
    GArray *candidates; /* the held jobs of highest rank, in order */
    Heap others;        /* the rest, by falling rank */
};

static double length_s(const Admission *admission, int32_t index)
{
    const Demand *demand = &admission->demands[index];
    double slack_cpu_s = demand->cpu_s * demand->slack_share;
    double computing_s = (demand->cpu_s - slack_cpu_s) / demand->threads +
                         slack_cpu_s / fmax(demand->slack_threads, 1);
    return computing_s / admission->rules.cpu_speed + demand->sleep_s + demand->disk_s;
}

/* A new array with the time from each job's start to the end of the longest chain that needs it. A
 * job comes after its driver, and after those that it waits for. */
static float *measure_chains(const Admission *admission)
{
    const Graph *graph = admission->graph;
    float *chain_s = g_new0(float, graph->job_count);
    g_autofree float *after_s = g_new0(float, graph->job_count);
    for (int32_t i = (int32_t)graph->job_count; i-- > 1;) {
        for (const Edge *edge = edge_at(graph, graph->jobs[i].first_edge); edge != nullptr;
             edge = edge_at(graph, edge->next)) {
            if (edge->order <= ORDER_LIKELY)
                after_s[i] = fmaxf(after_s[i], chain_s[edge->waiter]);
        }
        chain_s[i] += (float)length_s(admission, i) + after_s[i];
        float *driver_s = &chain_s[graph->jobs[i].parent];
        *driver_s = fmaxf(*driver_s, chain_s[i]);
    }
    for (size_t i = 1; i < graph->job_count; i++) {
        chain_s[i] += after_s[graph->jobs[i].parent];
        after_s[i] += after_s[graph->jobs[i].parent];
    }
    return chain_s;
}

static int64_t whole(double figure)
{
    return (int64_t)CLAMP(figure, 0, (double)MAX_FIGURE / MOST_RUNNING);
}

Admission *admission_new(const Graph *graph, const Demand *demands, AdmissionRules rules,
                         void (*admit)(void *data, int32_t job), void *data)
{
    Admission *admission = g_new(Admission, 1);
    *admission = (Admission){
        .graph = graph,
        .demands = demands,
        .rules = rules,
        .admit = admit,
        .data = data,
        .resources = {whole(rules.memory_bytes), rules.cpus},
        .running = g_array_new(false, false, sizeof(LiveJob)),
        .candidates = g_array_new(false, false, sizeof(LiveJob)),
    };
    admission->chain_s = measure_chains(admission);
    return admission;
}

void admission_free(Admission *admission)
{
    g_free(admission->chain_s);
    g_array_unref(admission->running);
    g_array_unref(admission->candidates);
    heap_clear(&admission->others);
    g_free(admission);
}

/* One that may wait for a lock could keep its holder's jobs out. The governor sees that it stalls.
 */
static bool is_governed(const Admission *admission, int32_t index)
{
    const Job *job = &admission->graph->jobs[index];
    return job->parent != NONE && job->child_count == 0 && !job->is_background &&
           job->lock == NONE && length_s(admission, index) >= BRIEF_S;
}

static LiveJob live_job(const Admission *admission, int32_t index, double now_s)
{
    const Demand *demand = &admission->demands[index];
    double own_s = length_s(admission, index);
    LiveJob live = {.index = index};
    live.job = (GovernedJob){
        .expected = {.peak_bytes = whole(demand->memory_bytes +
                                         (admission->rules.cpus > 1 ? demand->threaded_bytes : 0)),
                     .length_ns = whole(own_s * NS_PER_S),
                     .chain_ns = whole((double)admission->chain_s[index] * NS_PER_S),
                     .cores = demand->cpu_s / admission->rules.cpu_speed / own_s,
                     .is_sure = true,
                     .growth_bytes = whole(demand->growth_bytes),
                     .ramp_ns = whole(own_s * demand->ramp_share * NS_PER_S)},
        .may_hold = demand->may_be_held,
        .may_pause = demand->may_be_held,
        .arrived_ns = whole(now_s * NS_PER_S),
    };
    live.rank = policy_rank(&live.job, admission->resources);
    return live;
}

static void add_candidate(Admission *admission, const LiveJob *live)
{
    GArray *candidates = admission->candidates;
    guint at = candidates->len;
    while (at > 0 && g_array_index(candidates, LiveJob, at - 1).rank < live->rank)
        at--;
    g_array_insert_vals(candidates, at, live, 1);
    if (candidates->len <= MOST_CANDIDATES)
        return;
    const LiveJob *last = &g_array_index(candidates, LiveJob, MOST_CANDIDATES);
    heap_push(&admission->others, -last->rank, last->index);
    g_array_set_size(candidates, MOST_CANDIDATES);
}

static void refill_candidates(Admission *admission)
{
    while (admission->candidates->len < MOST_CANDIDATES && admission->others.count > 0) {
        double rank = -admission->others.entries[0].key;
        LiveJob live = live_job(admission, heap_pop(&admission->others), 0);
        live.rank = rank;
        add_candidate(admission, &live);
    }
}

static void run(Admission *admission, LiveJob live, double now_s)
{
    job_set_state(&live.job, JOB_RUNNING, whole(now_s * NS_PER_S));
    if (admission->running->len < MOST_RUNNING)
        g_array_append_val(admission->running, live);
    admission->admit(admission->data, live.index);
}

/* Returns whether any job was admitted. */
static bool decide_once(Admission *admission, double now_s)
{
    const GovernedJob *jobs[MOST_RUNNING + MOST_CANDIDATES] = {};
    JobState next[MOST_RUNNING + MOST_CANDIDATES];
    LiveJob *candidates = (LiveJob *)admission->candidates->data;
    guint held_count = admission->candidates->len, count = 0, kept = 0;
    for (; count < held_count; count++)
        jobs[count] = &candidates[count].job;
    for (guint i = 0; i < admission->running->len; i++) {
        GovernedJob *job = &g_array_index(admission->running, LiveJob, i).job;
        job->ran_ns = whole(now_s * NS_PER_S) - job->admitted_ns;
        job->bytes = expected_bytes_after(&job->expected, job->ran_ns);
        jobs[count++] = job;
    }
    policy_decide(jobs, count, admission->resources, next);
    for (guint i = 0; i < held_count; i++) {
        if (next[i] == JOB_RUNNING)
            run(admission, candidates[i], now_s);
        else
            candidates[kept++] = candidates[i];
    }
    g_array_set_size(admission->candidates, kept);
    return kept < held_count;
}

static void decide(Admission *admission, double now_s)
{
    while (admission->candidates->len > 0 && decide_once(admission, now_s) &&
           admission->others.count > 0)
        refill_candidates(admission);
}

void admission_ask(Admission *admission, int32_t job, double now_s)
{
    if (!is_governed(admission, job)) {
        admission->admit(admission->data, job);
        return;
    }
    LiveJob live = live_job(admission, job, now_s);
    if (live.job.may_hold)
        add_candidate(admission, &live);
    else
        run(admission, live, now_s);
    decide(admission, now_s);
}

void admission_note_done(Admission *admission, int32_t job, double now_s)
{
    for (guint i = 0; i < admission->running->len; i++) {
        if (g_array_index(admission->running, LiveJob, i).index == job) {
            g_array_remove_index_fast(admission->running, i);
            decide(admission, now_s);
            return;
        }
    }
}
