/* What buildstat itself uses and waits for, so that it is not taken for a neighbour. */
#include "base/clock.h"
#include "collectors/collector.h"

typedef struct {
    const CollectorContext *context;
    int64_t start_cpu_ns;
    int64_t start_wait_ns;
    int64_t waited_ns;
} OwnCost;

/* How long the recorder's live threads have waited for a core. The speed probe does so by design.
 */
static int64_t read_wait_ns(const CollectorContext *context)
{
    g_autoptr(GArray) tids = proc_list("/proc/self/task");
    int64_t wait_ns = 0;
    for (guint i = 0; i < tids->len; i++) {
        int64_t tid = g_array_index(tids, int64_t, i);
        if (tid != context->probe_thread)
            wait_ns += MAX(proc_read_cpu_wait_ns(proc_numbered("/proc/self/task", tid).path), 0);
    }
    return wait_ns;
}

static void *open_own_cost(CollectorContext *context, GError **)
{
    OwnCost cost = {.context = context,
                    .start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID),
                    .start_wait_ns = read_wait_ns(context)};
    return g_memdup2(&cost, sizeof cost);
}

static void collect_own_cost(void *state, Sample *sample)
{
    OwnCost *cost = state;
    /* The build never waits for the sampler's thread. */
    int64_t sampler_wait_ns = MAX(proc_read_cpu_wait_ns("/proc/thread-self"), 0);
    int64_t waited_ns = read_wait_ns(cost->context) - sampler_wait_ns - cost->start_wait_ns;
    /* The sum falls when a thread ends. */
    sample->recorder_wait_ns = cost->waited_ns = MAX(cost->waited_ns, waited_ns);
    sample->recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cost->start_cpu_ns;
}

const CollectorOps OWN_COST_COLLECTOR = {.open = open_own_cost, .collect = collect_own_cost};
