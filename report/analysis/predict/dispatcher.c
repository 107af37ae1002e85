#include "report/analysis/predict/dispatcher.h"

#include "base/heap.h"

typedef struct {
    Heap ready; /* by recorded start */
    int32_t free;
} Slots; /* of a pool or a cap */

typedef struct {
    int32_t unmet_edges;
    bool has_started;
    bool has_ended;
} JobState;

/* Of a job that has jobs. */
typedef struct {
    int32_t ended_count; /* of its children, up to the first that has not */
    /* A sub-make runs one job in its own slot, which it never gives up, and more in the pool's. Its
     * ready jobs are in the pool's heap too, and start from whichever has a slot first. */
    Heap ready;
    int32_t running;
} DriverState;

struct Dispatcher {
    const Graph *graph;
    const Demand *demands;
    Order order;
    const DispatchEvents *events;
    void *data;
    Slots *pools;
    Slots *caps;
    JobState *states;
    DriverState *drivers; /* by job */
    bool short_of_slots;
};

static Slots *slots_new(const int32_t *counts, size_t count)
{
    Slots *all = g_new0(Slots, count + 1);
    for (size_t i = 0; i < count; i++)
        all[i].free = counts[i];
    return all;
}

static void slots_free(Slots *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        heap_clear(&all[i].ready);
    g_free(all);
}

Dispatcher *dispatcher_new(const Graph *graph, const Demand *demands, DispatchRules rules,
                           const DispatchEvents *events, void *data)
{
    Dispatcher *dispatcher = g_new(Dispatcher, 1);
    *dispatcher = (Dispatcher){
        .graph = graph,
        .demands = demands,
        .order = rules.order,
        .events = events,
        .data = data,
        .pools = slots_new(rules.slots, graph->pool_count),
        .caps = slots_new(rules.cap_slots, graph->caps->len),
        .states = g_new0(JobState, graph->job_count),
        .drivers = g_new0(DriverState, graph->job_count),
    };
    for (int32_t i = 0; i < (int32_t)graph->edges->len; i++) {
        const Edge *edge = edge_at(graph, i);
        dispatcher->states[edge->waiter].unmet_edges += edge->order <= rules.order;
    }
    return dispatcher;
}

void dispatcher_free(Dispatcher *dispatcher)
{
    slots_free(dispatcher->pools, dispatcher->graph->pool_count);
    slots_free(dispatcher->caps, dispatcher->graph->caps->len);
    g_free(dispatcher->states);
    g_free(dispatcher->drivers);
    g_free(dispatcher);
}

/* Takes one of a cap's slots, or else queues the job for one. */
static bool take_cap(Dispatcher *dispatcher, int32_t cap, int32_t job, double turn)
{
    if (dispatcher->caps[cap].free == 0) {
        heap_push(&dispatcher->caps[cap].ready, turn, job);
        return false;
    }
    dispatcher->caps[cap].free--;
    return true;
}

/* Frees one of a cap's slots, unless a job waits for it. Returns that job, or NONE. */
static int32_t pass_cap_on(Dispatcher *dispatcher, int32_t cap)
{
    if (cap == NONE)
        return NONE;
    if (dispatcher->caps[cap].ready.count > 0)
        return heap_pop(&dispatcher->caps[cap].ready);
    dispatcher->caps[cap].free++;
    return NONE;
}

/* The sub-make beneath which a driver's jobs take their slots, perhaps through scripts; or null. */
static DriverState *sub_make_above(const Dispatcher *dispatcher, int32_t driver)
{
    const Job *jobs = dispatcher->graph->jobs;
    int32_t pool = jobs[driver].inner_pool;
    for (int32_t up = driver; up != NONE && jobs[up].inner_pool == pool; up = jobs[up].parent) {
        if (jobs[up].pool != NONE)
            return jobs[up].pool == pool ? &dispatcher->drivers[up] : nullptr;
    }
    return nullptr;
}

static void start(Dispatcher *dispatcher, int32_t job)
{
    dispatcher->states[job].has_started = true;
    dispatcher->events->start(dispatcher->data, job);
}

static bool take_slot(Dispatcher *dispatcher, const Job *job)
{
    DriverState *sub_make = sub_make_above(dispatcher, job->parent);
    bool needs_pool = sub_make == nullptr || sub_make->running > 0;
    if (needs_pool && dispatcher->pools[job->pool].free == 0)
        return false;
    dispatcher->pools[job->pool].free -= needs_pool;
    if (sub_make != nullptr)
        sub_make->running++;
    return true;
}

static void free_slot(Dispatcher *dispatcher, const Job *job)
{
    DriverState *sub_make = sub_make_above(dispatcher, job->parent);
    if (sub_make == nullptr || --sub_make->running > 0)
        dispatcher->pools[job->pool].free++;
}

static void start_ready(Dispatcher *dispatcher, Heap *ready)
{
    for (; ready->count > 0; heap_pop(ready)) {
        int32_t job = ready->entries[0].index;
        if (dispatcher->states[job].has_started)
            continue;
        if (!take_slot(dispatcher, &dispatcher->graph->jobs[job])) {
            dispatcher->short_of_slots = true;
            return;
        }
        start(dispatcher, job);
    }
}

/* After one of the driver's jobs has become ready or ended. */
static void fill_slots(Dispatcher *dispatcher, int32_t driver)
{
    int32_t pool = dispatcher->graph->jobs[driver].inner_pool;
    if (pool == NONE)
        return;
    start_ready(dispatcher, &dispatcher->pools[pool].ready);
    DriverState *sub_make = sub_make_above(dispatcher, driver);
    if (sub_make != nullptr)
        start_ready(dispatcher, &sub_make->ready);
}

static void queue_for_slot(Dispatcher *dispatcher, int32_t index)
{
    const Job *job = &dispatcher->graph->jobs[index];
    if (job->pool == NONE) {
        start(dispatcher, index);
        return;
    }
    double turn = dispatcher->demands[index].starts_first ? -1 : index;
    heap_push(&dispatcher->pools[job->pool].ready, turn, index);
    DriverState *sub_make = sub_make_above(dispatcher, job->parent);
    if (sub_make != nullptr)
        heap_push(&sub_make->ready, turn, index);
}

static void make_ready(Dispatcher *dispatcher, int32_t job)
{
    int32_t cap = dispatcher->graph->jobs[job].cap;
    if (cap == NONE || take_cap(dispatcher, cap, job, job))
        queue_for_slot(dispatcher, job);
}

static void leave_caps(Dispatcher *dispatcher, const Job *job)
{
    int32_t next = pass_cap_on(dispatcher, job->cap);
    if (next != NONE)
        queue_for_slot(dispatcher, next);
    next = pass_cap_on(dispatcher, job->lock);
    if (next != NONE)
        dispatcher->events->enter_lock(dispatcher->data, next);
}

static void announce(Dispatcher *dispatcher, int32_t job, JobEvent event)
{
    const Graph *graph = dispatcher->graph;
    for (const Edge *edge = edge_at(graph, graph->jobs[job].first_edge); edge != nullptr;
         edge = edge_at(graph, edge->next)) {
        if (edge->event == event && edge->order <= dispatcher->order &&
            --dispatcher->states[edge->waiter].unmet_edges == 0)
            make_ready(dispatcher, edge->waiter);
    }
}

/* Ends a job, and each driver above whose last job that was. */
static void end(Dispatcher *dispatcher, int32_t index)
{
    for (; index != 0; index = dispatcher->graph->jobs[index].parent) {
        const Job *job = &dispatcher->graph->jobs[index],
                  *driver = &dispatcher->graph->jobs[job->parent];
        dispatcher->events->end(dispatcher->data, index);
        dispatcher->states[index].has_ended = true;
        announce(dispatcher, index, JOB_ENDED);
        int32_t *count = &dispatcher->drivers[job->parent].ended_count;
        for (;
             *count < driver->child_count && dispatcher->states[driver->children[*count]].has_ended;
             ++*count)
            announce(dispatcher, driver->children[*count], JOB_AND_EARLIER_ENDED);
        leave_caps(dispatcher, job);
        if (job->pool != NONE)
            free_slot(dispatcher, job);
        fill_slots(dispatcher, job->parent);
        if (*count < driver->child_count)
            return;
        heap_clear(&dispatcher->drivers[job->parent].ready);
    }
}

void dispatcher_ask_for_lock(Dispatcher *dispatcher, int32_t job, double now_s)
{
    if (take_cap(dispatcher, dispatcher->graph->jobs[job].lock, job, now_s))
        dispatcher->events->enter_lock(dispatcher->data, job);
}

void dispatcher_note_interface(Dispatcher *dispatcher, int32_t job)
{
    announce(dispatcher, job, JOB_WROTE_INTERFACE);
    fill_slots(dispatcher, dispatcher->graph->jobs[job].parent);
}

void dispatcher_note_done(Dispatcher *dispatcher, int32_t index)
{
    const Job *job = &dispatcher->graph->jobs[index];
    for (int32_t i = 0; i < job->child_count; i++) {
        if (dispatcher->states[job->children[i]].unmet_edges == 0)
            make_ready(dispatcher, job->children[i]);
    }
    if (job->child_count > 0)
        fill_slots(dispatcher, index);
    else
        end(dispatcher, index);
}

bool dispatcher_was_short_of_slots(const Dispatcher *dispatcher)
{
    return dispatcher->short_of_slots;
}
