/* Names the programs outside the build that use the CPU or the disk. Their arguments are never
 * read. Listing every process is costly, so it is done only while somebody else is busy. */
#include <unistd.h>

#include "base/order.h"
#include "collectors/allowance.h"
#include "collectors/collector.h"
#include "collectors/daemons/news.h"
#include "collectors/proc/pid_namespace.h"

/* A listing is not atomic, so a reused pid could make its parents form a circle. */
enum { MAX_ANCESTORS = 64 };
/* Listings get a thousandth of one core, and come less often as the build goes on. */
enum { LISTING_ONE_PART_IN = 1000, LISTINGS_PER_AGE = 100 };

/* Shorter than this, the host's 10 ms ticks would make an idle host look busy. */
constexpr int64_t SHORTEST_INTERVAL_NS = 400 * NS_PER_MS;
/* The last listing delays the build's exit, so it is made only where it is this quick. */
constexpr int64_t LAST_LISTING_NS = 10 * NS_PER_MS;

/* What counts as busy, for all the neighbours together. One with a quarter of it is named. */
constexpr double BUSY_CORES = 0.2;
constexpr double BUSY_BYTES_PER_S = 4e6;
constexpr double NAMED_SHARE = 0.25;

/* A process of the host. Its figures include the children that it has reaped, so brief ones count
 * under its name. */
typedef struct {
    int64_t pid; /* as /proc numbers it */
    ProcStat stat;
    int64_t cpu_ns;
    int64_t io_bytes;
    bool is_neighbour;
    bool is_our_ancestor;
} HostProcess;

typedef struct {
    const CollectorContext *context;
    Allowance allowance;
    Sample last_check; /* when we last looked whether anybody was busy */
    GArray *listing;   /* of HostProcess, in order of pid; null while the host is quiet */
    int64_t listing_cost_ns;
} Neighbours;

static void *open_neighbours(CollectorContext *context, GError **)
{
    Neighbours neighbours = {.context = context, .allowance = allowance_new(LISTING_ONE_PART_IN)};
    return g_memdup2(&neighbours, sizeof neighbours);
}

static HostProcess *find(GArray *listing, int64_t pid)
{
    HostProcess *processes = (HostProcess *)listing->data;
    size_t at = COUNT_BELOW(processes, listing->len, pid, pid);
    return at < listing->len && processes[at].pid == pid ? &processes[at] : nullptr;
}

static HostProcess read_process(int64_t pid)
{
    ProcPath directory = proc_numbered("/proc", pid);
    ProcStat stat = proc_read_stat(directory.path);
    /* Kernel threads flush and reclaim on the build's behalf. A zombie may be an orphan of the
     * build that init has yet to reap. */
    HostProcess process = {
        .pid = pid, .stat = stat, .is_neighbour = stat.is_running && !stat.is_kernel_thread};
    /* The use of a young process waits for the next listing. */
    if (stat.is_kernel_thread || proc_age_ns(&stat) < YOUNGEST_OUTSIDER_NS)
        return process;
    Usage io = proc_read_io(directory.path);
    process.cpu_ns = stat.user_ns + stat.system_ns + stat.reaped_cpu_ns;
    if (io.read_bytes != UNKNOWN)
        process.io_bytes = io.read_bytes + io.write_bytes - io.cancelled_write_bytes;
    return process;
}

/* One of them reaps the build's orphans, so what their children used is left out. The kernel does
 * not tell that apart from their own I/O. */
static void discount_ancestors(GArray *listing, int64_t pid)
{
    for (HostProcess *process; (process = find(listing, pid)) && !process->is_our_ancestor;) {
        process->is_our_ancestor = true;
        process->cpu_ns = process->stat.user_ns + process->stat.system_ns;
        process->io_bytes = 0;
        pid = process->stat.parent;
    }
}

static bool descends_from(GArray *listing, int64_t pid, int64_t ancestor)
{
    const HostProcess *process;
    for (int i = 0; pid != ancestor && i < MAX_ANCESTORS && (process = find(listing, pid)); i++)
        pid = process->stat.parent;
    return pid == ancestor;
}

static GArray *list_processes(const CollectorContext *context)
{
    /* Before the listing, so that one which ends meanwhile is still known to be the build's. */
    g_autoptr(GArray) live = process_table_list(context->processes);
    g_autoptr(GArray) daemons = daemon_news_list_adopted(context->daemon_news);
    for (guint i = 0; i < daemons->len; i++)
        g_array_append_vals(live, &(LiveProcess){.pid = g_array_index(daemons, pid_t, i)}, 1);
    g_autoptr(GArray) pids = proc_list("/proc");
    GArray *listing = g_array_new(false, false, sizeof(HostProcess));
    for (guint i = 0; i < pids->len; i++) {
        HostProcess process = read_process(g_array_index(pids, int64_t, i));
        if (process.stat.state != 0)
            g_array_append_val(listing, process);
    }
    /* The parent of the recorder and of the command. The build's orphans are given back to it. */
    pid_t top = pid_in_proc(getppid());
    discount_ancestors(listing, top);
    for (guint i = 0; i < live->len; i++) {
        HostProcess *process = find(listing, pid_in_proc(g_array_index(live, LiveProcess, i).pid));
        if (process != nullptr)
            process->stat.parent = top;
    }
    for (guint i = 0; i < listing->len; i++) {
        HostProcess *process = &g_array_index(listing, HostProcess, i);
        process->is_neighbour &= !descends_from(listing, process->pid, top);
    }
    return listing;
}

/* The process whose figures now include those of `old`: itself, or the ancestor that reaped it. */
static const HostProcess *find_holder(GArray *before, GArray *now, const HostProcess *old)
{
    for (int i = 0; i < MAX_ANCESTORS && old != nullptr; i++) {
        const HostProcess *holder = find(now, old->pid);
        if (holder != nullptr && holder->stat.start_ns == old->stat.start_ns)
            return i == 0 || !holder->is_our_ancestor ? holder : nullptr;
        old = find(before, old->stat.parent);
    }
    return nullptr;
}

/* Adds the figures of `process` to the row with the name of `holder`, or subtracts them. */
static void charge(GHashTable *rows, const HostProcess *holder, const HostProcess *process,
                   int sign)
{
    if (holder == nullptr || !holder->is_neighbour)
        return;
    Neighbour *row = g_hash_table_lookup(rows, holder->stat.name);
    if (row == nullptr) {
        row = g_new0(Neighbour, 1);
        g_hash_table_insert(rows, (char *)holder->stat.name, row);
    }
    row->cpu_ns += sign * process->cpu_ns;
    row->io_bytes += sign * process->io_bytes;
}

static bool is_busy(int64_t cpu_ns, int64_t io_bytes, double interval_s)
{
    return seconds_from_ns(cpu_ns) > interval_s * BUSY_CORES ||
           (double)io_bytes > interval_s * BUSY_BYTES_PER_S;
}

/* From the listing that was made `before`, at `start_ns`, to the latest. */
static void record_growth(const Neighbours *neighbours, GArray *before, int64_t start_ns)
{
    GArray *now = neighbours->listing;
    int64_t now_ns = neighbours->last_check.time_ns;
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    for (guint i = 0; i < now->len; i++) {
        const HostProcess *process = &g_array_index(now, HostProcess, i);
        charge(rows, process, process, +1);
    }
    for (guint i = 0; i < before->len; i++) {
        const HostProcess *old = &g_array_index(before, HostProcess, i);
        charge(rows, find_holder(before, now, old), old, -1);
    }
    double interval_s = seconds_from_ns(now_ns - start_ns);
    /* A child that is reaped during a listing is in neither its own figures nor its parent's, so
     * its whole life would count at the next. Reading children first would count it twice. */
    int64_t most_cpu_ns = (now_ns - start_ns) * MAX(neighbours->context->host.online_cpus, 1);
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        const Neighbour *sum = value;
        Neighbour row = {start_ns, now_ns, name, CLAMP(sum->cpu_ns, 0, most_cpu_ns),
                         MAX(sum->io_bytes, 0)};
        if (is_busy(row.cpu_ns, row.io_bytes, interval_s * NAMED_SHARE))
            recorder_add(neighbours->context->recorder, TABLE_NEIGHBOUR, &row);
    }
}

static int64_t others_cpu_ns(const Sample *sample)
{
    return sample->cores_busy_ns - MAX(sample->cpu_ns, sample->process_cpu_ns) -
           sample->recorder_cpu_ns;
}

static int64_t others_io_bytes(const Sample *sample)
{
    return sample->disk_read_bytes + sample->disk_write_bytes - sample->read_bytes -
           sample->write_bytes;
}

static bool is_due(const Neighbours *neighbours, int64_t now_ns, bool last)
{
    int64_t interval_ns = now_ns - neighbours->last_check.time_ns;
    if (last)
        return neighbours->listing != nullptr && neighbours->listing_cost_ns < LAST_LISTING_NS &&
               interval_ns >= SHORTEST_INTERVAL_NS;
    /* A first listing names nobody, so the one that completes it does not wait to be affordable. */
    bool completes = neighbours->listing != nullptr && neighbours->listing_cost_ns == 0;
    return interval_ns >= MAX(SHORTEST_INTERVAL_NS, now_ns / LISTINGS_PER_AGE) &&
           (completes || now_ns >= neighbours->allowance.ready_ns);
}

static void record_neighbours(void *state, const Sample *sample, bool last)
{
    Neighbours *neighbours = state;
    if (!is_due(neighbours, sample->time_ns, last))
        return;
    const Sample before = neighbours->last_check;
    g_autoptr(GArray) earlier = g_steal_pointer(&neighbours->listing);
    neighbours->last_check = *sample;
    if (!is_busy(others_cpu_ns(sample) - others_cpu_ns(&before),
                 others_io_bytes(sample) - others_io_bytes(&before),
                 seconds_from_ns(sample->time_ns - before.time_ns)))
        return;
    int64_t start_ns = allowance_clock_ns();
    neighbours->listing = list_processes(neighbours->context);
    int64_t cost_ns = allowance_clock_ns() - start_ns;
    allowance_spend(&neighbours->allowance, sample->time_ns, cost_ns);
    neighbours->listing_cost_ns = earlier != nullptr ? cost_ns : 0;
    if (earlier != nullptr)
        record_growth(neighbours, earlier, before.time_ns);
}

const CollectorOps NEIGHBOUR_COLLECTOR = {.open = open_neighbours, .record = record_neighbours};
