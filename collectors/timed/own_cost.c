/* What buildstat itself uses, so that it is not taken for a neighbour, and how long its tracer
 * waits for a core. The build waits for no other thread. */
#include "base/clock.h"
#include "collectors/collector.h"

typedef struct {
    int schedstat; /* the tracer's, or -1 */
    int64_t start_cpu_ns;
    int64_t start_wait_ns;
    int64_t waited_ns;
} OwnCost;

/* 0 once the tracer has ended. */
static int64_t read_wait_ns(const OwnCost *cost)
{
    int64_t wait_ns = proc_reread_cpu_wait_ns(cost->schedstat);
    return MAX(wait_ns, 0);
}

static void *open_own_cost(CollectorContext *context, GError **)
{
    ProcPath tracer = proc_numbered("/proc/self/task", context->tracer);
    OwnCost cost = {.schedstat = proc_open_schedstat(tracer.path),
                    .start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID)};
    cost.start_wait_ns = read_wait_ns(&cost);
    return g_memdup2(&cost, sizeof cost);
}

static void collect_own_cost(void *state, Sample *sample)
{
    OwnCost *cost = state;
    cost->waited_ns = MAX(cost->waited_ns, read_wait_ns(cost) - cost->start_wait_ns);
    sample->recorder_wait_ns = cost->waited_ns;
    sample->recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cost->start_cpu_ns;
}

const CollectorOps OWN_COST_COLLECTOR = {.open = open_own_cost, .collect = collect_own_cost};
