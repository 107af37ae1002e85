/* Why cores were left idle while the build ran. A limit is blamed only where it was reached and
 * work was ready that it kept back. */
#include "report/analysis/verdict/evidence.h"

#include "base/heap.h"
#include "base/share.h"

/* For how much of a job's life its pool must be full to be the limit. Slots are free for a moment
 * between jobs. But with a slot for each core, cores idle just when the pool is not full, unless
 * the jobs themselves wait. */
constexpr double FULL_SMALL_POOL_SHARE = 0.5;
constexpr double FULL_LARGE_POOL_SHARE = 0.9;
/* A limit matters to a job if, without it, other work could have run beside this much of it. */
constexpr double OVERLAP_SHARE = 0.5;
/* A lock matters to a job that held it, or waited for it, for this much of its life. */
constexpr double LOCKED_SHARE = 0.5;
/* Limits that idle cores for less of the build are not worth changing. */
constexpr double LEAST_IDLE_SHARE = 0.04;

/* Where a job could have had company, but for a limit. */
typedef enum : uint8_t {
    QUEUED_IN_POOL = 1,
    QUEUED_IN_CAP = 2,
    QUEUED_AT_LOCK = 4,
    QUEUED_UNEXPLAINED = 8, /* by any dependency that was seen */
} Queued;

/* The jobs of one pool or cap that are ready at some moment, and have not started. */
typedef struct {
    Heap jobs; /* the last to become ready comes first */
    double wall_ns;
} Queue;

/* A new array with the moment at which each job had all that it needs. */
static int64_t *find_ready_ns(const Graph *graph, bool with_inferred)
{
    int64_t *ready_ns = g_new0(int64_t, graph->job_count);
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i], *driver = &graph->jobs[job->parent];
        ready_ns[i] =
            MAX(ready_ns[i], can_start_sooner(graph, job) ? driver->start_ns : job->start_ns);
        for (const Edge *edge = edge_at(graph, job->first_edge); edge != nullptr;
             edge = edge_at(graph, edge->next)) {
            if (edge->order <= ORDER_LIKELY && (with_inferred || edge->source != EDGE_INFERRED))
                ready_ns[edge->waiter] = MAX(ready_ns[edge->waiter], job->end_ns);
        }
    }
    return ready_ns;
}

static int32_t queue_of(const Job *job, Queued mark)
{
    return mark == QUEUED_IN_CAP ? job->cap : mark == QUEUED_AT_LOCK ? job->lock : job->pool;
}

/* Marks each job that left enough work waiting as it ended, or that had itself waited so long. It
 * goes back in time, so a job joins its queue at its start and leaves it when it became ready. */
static void mark_queued(const Graph *graph, const int64_t *ready_ns, Queued mark, uint8_t *marks)
{
    size_t count = MAX(graph->pool_count, graph->caps->len);
    g_autofree Queue *queues = g_new0(Queue, count + 1);
    for (int32_t ended = (int32_t)graph->job_count, next = ended - 1; ended-- > 0;) {
        int32_t index = graph->by_end[ended];
        const Job *job = &graph->jobs[index];
        if (queue_of(job, mark) == NONE)
            continue;
        for (; next > index && graph->jobs[next].start_ns >= job->end_ns; next--) {
            int32_t queue = queue_of(&graph->jobs[next], mark);
            if (queue != NONE) {
                heap_push(&queues[queue].jobs, -(double)ready_ns[next], next);
                queues[queue].wall_ns += (double)job_wall_ns(&graph->jobs[next]);
            }
        }
        Queue *queue = &queues[queue_of(job, mark)];
        while (heap_has_due(&queue->jobs, -(double)job->end_ns))
            queue->wall_ns -= (double)job_wall_ns(&graph->jobs[heap_pop(&queue->jobs)]);
        int64_t waited_ns = MAX(job->start_ns - ready_ns[index], 0) +
                            (mark == QUEUED_AT_LOCK ? job->lock_wait_ns : 0);
        if (queue->wall_ns + (mark != QUEUED_UNEXPLAINED ? (double)waited_ns : 0) >=
            OVERLAP_SHARE * (double)job_wall_ns(job))
            marks[index] |= mark;
    }
    for (size_t i = 0; i < count; i++)
        heap_clear(&queues[i].jobs);
}

/* A new array with each job's Queued flags. */
static uint8_t *find_queued(const Graph *graph)
{
    uint8_t *marks = g_new0(uint8_t, graph->job_count);
    g_autofree int64_t *likely_ns = find_ready_ns(graph, true);
    mark_queued(graph, likely_ns, QUEUED_IN_POOL, marks);
    if (graph->caps->len > 0) {
        mark_queued(graph, likely_ns, QUEUED_IN_CAP, marks);
        mark_queued(graph, likely_ns, QUEUED_AT_LOCK, marks);
    }
    g_autofree int64_t *seen_ns = find_ready_ns(graph, false);
    mark_queued(graph, seen_ns, QUEUED_UNEXPLAINED, marks);
    return marks;
}

static Limiter own_limit(const Graph *graph, const Job *job, Queued marks)
{
    double waiting = share_of(job->lock_wait_ns, job_wall_ns(job));
    if (marks & QUEUED_AT_LOCK && waiting + (1 - waiting) * job->locked_share >= LOCKED_SHARE)
        return (Limiter){.cap = cap_at(graph, job->lock)};
    const Cap *cap = marks & QUEUED_IN_CAP ? cap_at(graph, job->cap) : nullptr;
    if (job->pool == NONE)
        return (Limiter){.cap = cap};
    const Pool *pool = &graph->pools[job->pool];
    /* Nobody sets the -j of a configure step's trial builds. */
    if (graph->invocations->items[pool->invocation].configures)
        return (Limiter){};
    if (cap != nullptr && cap->slots <= pool->slots)
        return (Limiter){.cap = cap};
    bool is_small = pool->slots + 1 <= host_cpus(&graph->invocations->recording->host);
    bool was_full = share_of(job->full_ns, job_life_ns(job)) >
                    (is_small ? FULL_SMALL_POOL_SHARE : FULL_LARGE_POOL_SHARE);
    return (Limiter){.pool = was_full && marks & QUEUED_IN_POOL ? pool : nullptr};
}

static bool is_set(Limiter limit)
{
    return limit.pool != nullptr || limit.cap != nullptr;
}

/* A new array. Where a job's own limits explain nothing, those on its driver may. They also come
 * before a script's, which is harder to change. */
static Limiter *find_limits(const Graph *graph, const uint8_t *marks)
{
    Limiter *limits = g_new0(Limiter, graph->job_count);
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Limiter own = own_limit(graph, job, marks[i]), outer = limits[job->parent];
        bool is_apart =
            is_set(outer) && (job->pool == NONE || outer.pool != &graph->pools[job->pool]);
        bool yields = !is_set(own) || is_scripted(own);
        limits[i] = is_apart && yields ? outer : own;
    }
    return limits;
}

static SerialCause cause_of(Limiter limit)
{
    if (is_scripted(limit))
        return SERIAL_SCRIPT;
    if (limit.cap != nullptr)
        return limit.cap->kind == CAP_LOCK ? SERIAL_LOCK : SERIAL_LIMIT;
    return limit.pool->setting != nullptr ? SERIAL_LIMIT : SERIAL_SLOTS;
}

/* Of one cause. */
typedef struct {
    int64_t serial_ns;
    Limiter most_serial;
    int64_t most_serial_ns;
    int64_t idle_ns;      /* of the limits that are not the build's -j */
    int64_t most_idle_ns; /* of SerialTime.worst */
} Blame;

static void blame_limit(SerialTime *serial, Blame *blames, const Graph *graph, Limiter limit,
                        IdleTime idle)
{
    SerialCause cause = cause_of(limit);
    Blame *blame = &blames[cause];
    blame->serial_ns += idle.serial_ns;
    if (idle.serial_ns > blame->most_serial_ns) {
        blame->most_serial_ns = idle.serial_ns;
        blame->most_serial = limit;
    }
    if (limit.pool != nullptr && pool_follows_main(graph, limit.pool))
        return;
    blame->idle_ns += idle.serial_ns + idle.waiting_ns;
    if (idle.serial_ns + idle.waiting_ns > blame->most_idle_ns) {
        blame->most_idle_ns = idle.serial_ns + idle.waiting_ns;
        serial->worst[cause] = limit;
    }
}

SerialTime serial_time_explain(const Invocations *invocations, const Graph *graph,
                               const IdleTime *idle)
{
    SerialTime serial = {.of_pool = g_new0(IdleTime, graph->pool_count),
                         .was_limited = g_new0(bool, graph->job_count)};
    g_autofree uint8_t *marks = find_queued(graph);
    g_autofree Limiter *limits = find_limits(graph, marks);
    g_autofree IdleTime *of_cap = g_new0(IdleTime, graph->caps->len + 1);
    Blame blames[SERIAL_CAUSE_COUNT] = {};
    int64_t unexplained_ns = 0;
    for (size_t i = 0; i < invocations->count; i++) {
        int32_t job = graph->job_of_invocation[i];
        Limiter limit = limits[job];
        serial.was_limited[job] = is_set(limit);
        if (is_set(limit)) {
            IdleTime *total = limit.pool != nullptr ? &serial.of_pool[limit.pool - graph->pools]
                                                    : &of_cap[limit.cap - cap_at(graph, 0)];
            bool slept_in_turn = limit.pool != nullptr && limit.pool->lost_jobserver;
            total->serial_ns += idle[i].serial_ns;
            *(slept_in_turn ? &total->serial_ns : &total->waiting_ns) += idle[i].waiting_ns;
        } else if (invocations->items[i].configures) {
            blames[SERIAL_CONFIGURE].serial_ns += idle[i].serial_ns;
        } else {
            blames[SERIAL_DEPENDENCIES].serial_ns += idle[i].serial_ns;
            unexplained_ns += marks[job] & QUEUED_UNEXPLAINED ? idle[i].serial_ns : 0;
        }
    }
    for (size_t i = 0; i < graph->pool_count; i++)
        blame_limit(&serial, blames, graph, (Limiter){.pool = &graph->pools[i]}, serial.of_pool[i]);
    for (int32_t i = 0; i < (int32_t)graph->caps->len; i++)
        blame_limit(&serial, blames, graph, (Limiter){.cap = cap_at(graph, i)}, of_cap[i]);
    for (SerialCause cause = 0; cause < SERIAL_CAUSE_COUNT; cause++) {
        if (blames[cause].serial_ns > blames[serial.cause].serial_ns)
            serial.cause = cause;
        if (share_of(blames[cause].idle_ns, invocations->recording->run.wall_ns) < LEAST_IDLE_SHARE)
            serial.worst[cause] = (Limiter){};
    }
    serial.limit = blames[serial.cause].most_serial;
    serial.is_unsure = serial.cause == SERIAL_DEPENDENCIES && unexplained_ns > 0 &&
                       2 * unexplained_ns >= blames[SERIAL_DEPENDENCIES].serial_ns;
    return serial;
}

void serial_time_clear(SerialTime *serial)
{
    g_free(serial->of_pool);
    g_free(serial->was_limited);
}
