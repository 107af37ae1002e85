/* What buildstat itself uses and waits for, so that it is not taken for a neighbour. */
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/collector.h"
#include "collectors/kernel_text.h"

enum { MAX_OWN_THREADS = 8, SCHEDSTAT_WAIT = 1 };

typedef struct {
    int64_t start_cpu_ns;
    int schedstats[MAX_OWN_THREADS]; /* descriptors, for all threads but the sampler's */
    int thread_count;
    int64_t start_wait_ns; /* UNKNOWN until the first tick, when those threads exist */
    int64_t waited_ns;
} OwnCost;

static void *open_own_cost(CollectorContext *, GError **)
{
    OwnCost cost = {.start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID),
                    .start_wait_ns = UNKNOWN};
    return g_memdup2(&cost, sizeof cost);
}

static void open_schedstats(OwnCost *cost)
{
    g_autoptr(GArray) tids = proc_list("/proc/self/task");
    for (guint i = 0; i < MIN(tids->len, MAX_OWN_THREADS); i++) {
        int64_t tid = g_array_index(tids, int64_t, i);
        ProcPath file = proc_file(proc_numbered("/proc/self/task", tid).path, "schedstat");
        int fd = tid != gettid() ? open(file.path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0)
            cost->schedstats[cost->thread_count++] = fd;
    }
}

static int64_t read_wait_ns(const OwnCost *cost)
{
    int64_t wait_ns = 0;
    for (int i = 0; i < cost->thread_count; i++) {
        char text[64];
        kernel_reread(cost->schedstats[i], text, sizeof text);
        wait_ns += MAX(kernel_column(text, SCHEDSTAT_WAIT), 0);
    }
    return wait_ns;
}

static void collect_own_cost(void *state, Sample *sample)
{
    OwnCost *cost = state;
    if (cost->start_wait_ns == UNKNOWN) {
        open_schedstats(cost);
        cost->start_wait_ns = read_wait_ns(cost);
    }
    /* A thread that has ended reads as nothing. */
    int64_t waited_ns = read_wait_ns(cost) - cost->start_wait_ns;
    sample->recorder_wait_ns = cost->waited_ns = MAX(cost->waited_ns, waited_ns);
    sample->recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cost->start_cpu_ns;
}

static void close_own_cost(void *state)
{
    OwnCost *cost = state;
    for (int i = 0; i < cost->thread_count; i++)
        close(cost->schedstats[i]);
    g_free(cost);
}

const CollectorOps OWN_COST_COLLECTOR = {
    .open = open_own_cost, .collect = collect_own_cost, .close = close_own_cost};
