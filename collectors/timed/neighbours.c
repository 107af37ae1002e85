/* Names the programs outside the build that use the CPU or the disk. Their arguments are never
 * read. Listing every process is costly, so it is done only while somebody else is busy. */
#include <libproc2/misc.h>
#include <libproc2/pids.h>
#include <unistd.h>

#include "collectors/allowance.h"
#include "collectors/collector.h"
#include "collectors/kernel_text.h"
#include "collectors/pid_namespace.h"
#include "collectors/procps_leak.h"

enum {
    PID,
    PARENT,
    BEGAN,
    FLAGS,
    NAME,
    STATE,
    TICKS,
    OWN_TICKS,
    READ,
    WRITTEN,
    CANCELLED,
    ITEM_COUNT
};
static enum pids_item items[ITEM_COUNT] = {
    PIDS_ID_PID,        PIDS_ID_PPID,        PIDS_TICS_BEGAN,      PIDS_FLAGS,
    PIDS_CMD,           PIDS_STATE,          PIDS_TICS_ALL_C,      PIDS_TICS_ALL,
    PIDS_IO_READ_BYTES, PIDS_IO_WRITE_BYTES, PIDS_IO_WRITE_CBYTES,
};

enum { MAX_ANCESTORS = 64 };
enum { LISTING_ONE_PART_IN = 1000, LISTINGS_PER_AGE = 100 };

/* Shorter than this, the host's 10 ms ticks would make an idle host look busy. */
constexpr int64_t SHORTEST_INTERVAL_NS = 400 * NS_PER_MS;
/* The last listing delays the build's exit, so it is made only where it is this quick. */
constexpr int64_t LAST_LISTING_NS = 10 * NS_PER_MS;

/* The recorder may not have heard of a younger process, so its use waits for the next listing. */
constexpr int64_t YOUNGEST_CHARGED_NS = 200 * NS_PER_MS;

/* What counts as busy, for all the neighbours together. A quarter of it earns one a row. */
constexpr double BUSY_CORES = 0.2;
constexpr double BUSY_BYTES_PER_S = 4e6;
constexpr double NAMED_SHARE = 0.25;

/* Its figures include the children that it has reaped, so brief ones count under its name. */
typedef struct {
    pid_t parent;
    uint64_t began;
    const char *name; /* Null for what is no neighbour; the text lasts until the next listing */
    int64_t cpu_ns;
    int64_t io_bytes;
    int64_t own_cpu_ns;
    bool is_our_ancestor;
} Listed;

typedef struct {
    struct pids_info *info;
    Recorder *recorder;
    Allowance allowance;
    Sample looked;       /* when we last looked whether anybody was busy */
    GHashTable *listing; /* of Listed by pid; null while the host is quiet */
    int64_t listed_ns;
    int64_t listing_cost_ns;
} Neighbours;

static void *open_neighbours(const Build *, Recorder *recorder, Host *)
{
    Neighbours *neighbours = g_new0(Neighbours, 1);
    neighbours->recorder = recorder;
    neighbours->allowance = allowance_new(LISTING_ONE_PART_IN);
    return neighbours;
}

static Listed *find(GHashTable *listing, pid_t pid)
{
    return g_hash_table_lookup(listing, GINT_TO_POINTER(pid));
}

/* The parent of the recorder and of the command, as it is listed. */
static pid_t top_process(void)
{
    return pid_in_proc(getppid());
}

static void unname_if_ours(void *key, void *process, void *listing)
{
    pid_t pid = GPOINTER_TO_INT(key), self = top_process();
    const Listed *ancestor;
    for (int i = 0; pid != self && i < MAX_ANCESTORS && (ancestor = find(listing, pid)); i++)
        pid = ancestor->parent;
    if (pid == self)
        ((Listed *)process)->name = nullptr;
}

/* What outlives the command is no longer among the live, and would pass for a neighbour. */
static void unname_unless_named_before(void *pid, void *process, void *before)
{
    const Listed *old = before != nullptr ? g_hash_table_lookup(before, pid) : nullptr;
    if (old == nullptr || old->name == nullptr)
        ((Listed *)process)->name = nullptr;
}

/* One of them reaps the build's orphans, so what their children used is left out. The kernel does
 * not tell that apart from their own I/O. */
static void discount_our_ancestors(GHashTable *listing)
{
    Listed *process = find(listing, top_process());
    for (; process != nullptr && !process->is_our_ancestor;
         process = find(listing, process->parent)) {
        process->is_our_ancestor = true;
        process->cpu_ns = process->own_cpu_ns;
        process->io_bytes = 0;
    }
}

static GHashTable *list_processes(Neighbours *neighbours)
{
    GHashTable *listing = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    if (neighbours->info == nullptr && procps_pids_new(&neighbours->info, items, ITEM_COUNT) < 0)
        return listing;
    int64_t tick_ns = NS_PER_S / procps_hertz_get();
    int64_t young_from = (clock_read_ns(CLOCK_BOOTTIME) - YOUNGEST_CHARGED_NS) / tick_ns;
    /* Before the listing, so that one which ends meanwhile is still known to be the build's. */
    g_autoptr(GArray) live = recorder_live_processes(neighbours->recorder);
    const struct pids_fetch *fetch =
        TOLERATING_PROCPS_LEAK(procps_pids_reap(neighbours->info, PIDS_FETCH_TASKS_ONLY));
    for (int i = 0; fetch != nullptr && i < fetch->counts->total; i++) {
        const struct pids_result *results = fetch->stacks[i]->head;
        Listed *process = g_new(Listed, 1);
        *process = (Listed){
            .parent = results[PARENT].result.s_int,
            .began = results[BEGAN].result.ull_int,
            /* Kernel threads flush and reclaim on the build's behalf. */
            .name = results[FLAGS].result.ul_int & PF_KTHREAD ? nullptr : results[NAME].result.str,
            .cpu_ns = (int64_t)results[TICKS].result.ull_int * tick_ns,
            .io_bytes = (int64_t)(results[READ].result.ul_int + results[WRITTEN].result.ul_int) -
                        (int64_t)results[CANCELLED].result.ul_int,
            .own_cpu_ns = (int64_t)results[OWN_TICKS].result.ull_int * tick_ns,
        };
        if ((int64_t)process->began >= young_from)
            process->cpu_ns = process->io_bytes = 0;
        /* It may be an orphan of the build that has ended, and that init has yet to reap. */
        if (results[STATE].result.s_ch == 'Z')
            process->name = nullptr;
        g_hash_table_insert(listing, GINT_TO_POINTER(results[PID].result.s_int), process);
    }
    discount_our_ancestors(listing);
    /* The build's orphans no longer descend from us. */
    for (guint i = 0; i < live->len; i++) {
        Listed *process = find(listing, pid_in_proc(g_array_index(live, LiveProcess, i).pid));
        if (process != nullptr)
            process->parent = top_process();
    }
    g_hash_table_foreach(listing, unname_if_ours, listing);
    bool ended = live->len == 0 || g_array_index(live, LiveProcess, 0).parent != NONE;
    if (ended)
        g_hash_table_foreach(listing, unname_unless_named_before, neighbours->listing);
    return listing;
}

static void charge(GHashTable *rows, const char *name, const Listed *process, int sign)
{
    Neighbour *row = g_hash_table_lookup(rows, name);
    if (row == nullptr) {
        row = g_new0(Neighbour, 1);
        g_hash_table_insert(rows, (char *)name, row);
    }
    row->name = name;
    row->cpu_ns += sign * process->cpu_ns;
    row->io_bytes += sign * process->io_bytes;
}

/* Who holds the figures of a process of the earlier listing now: itself, or whoever reaped it. */
static const Listed *find_heir(GHashTable *before, GHashTable *now, pid_t pid)
{
    const Listed *old;
    for (int i = 0; i < MAX_ANCESTORS && (old = find(before, pid)) != nullptr; i++) {
        const Listed *heir = find(now, pid);
        if (heir != nullptr && heir->began == old->began)
            return i == 0 || !heir->is_our_ancestor ? heir : nullptr;
        pid = old->parent;
    }
    return nullptr;
}

static void record_growth(Neighbours *neighbours, GHashTable *now, int64_t now_ns)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    GHashTableIter iterator;
    void *key, *value;
    for (g_hash_table_iter_init(&iterator, now); g_hash_table_iter_next(&iterator, &key, &value);) {
        const Listed *process = value;
        if (process->name != nullptr)
            charge(rows, process->name, process, +1);
    }
    g_hash_table_iter_init(&iterator, neighbours->listing);
    while (g_hash_table_iter_next(&iterator, &key, &value)) {
        const Listed *heir = find_heir(neighbours->listing, now, GPOINTER_TO_INT(key));
        if (heir != nullptr && heir->name != nullptr)
            charge(rows, heir->name, value, -1);
    }
    double named_s = seconds_from_ns(now_ns - neighbours->listed_ns) * NAMED_SHARE;
    for (g_hash_table_iter_init(&iterator, rows);
         g_hash_table_iter_next(&iterator, &key, &value);) {
        const Neighbour *sum = value;
        Neighbour row = {neighbours->listed_ns, now_ns, sum->name, MAX(sum->cpu_ns, 0),
                         MAX(sum->io_bytes, 0)};
        if (seconds_from_ns(row.cpu_ns) > named_s * BUSY_CORES ||
            (double)row.io_bytes > named_s * BUSY_BYTES_PER_S)
            recorder_add(neighbours->recorder, TABLE_NEIGHBOUR, &row);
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

static bool others_were_busy(const Sample *before, const Sample *now)
{
    double interval_s = seconds_from_ns(now->time_ns - before->time_ns);
    return seconds_from_ns(others_cpu_ns(now) - others_cpu_ns(before)) > interval_s * BUSY_CORES ||
           (double)(others_io_bytes(now) - others_io_bytes(before)) > interval_s * BUSY_BYTES_PER_S;
}

static bool is_due(const Neighbours *neighbours, int64_t now_ns, bool last)
{
    int64_t interval_ns = now_ns - neighbours->looked.time_ns;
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
    bool busy = others_were_busy(&neighbours->looked, sample);
    neighbours->looked = *sample;
    if (!busy) {
        g_clear_pointer(&neighbours->listing, g_hash_table_unref);
        return;
    }
    int64_t before_ns = allowance_clock_ns();
    GHashTable *listing = list_processes(neighbours);
    int64_t cost_ns = allowance_clock_ns() - before_ns;
    allowance_spend(&neighbours->allowance, sample->time_ns, cost_ns);
    neighbours->listing_cost_ns = neighbours->listing != nullptr ? cost_ns : 0;
    if (neighbours->listing != nullptr) {
        record_growth(neighbours, listing, sample->time_ns);
        g_hash_table_unref(neighbours->listing);
    }
    neighbours->listing = listing;
    neighbours->listed_ns = sample->time_ns;
}

static void close_neighbours(void *state)
{
    Neighbours *neighbours = state;
    g_clear_pointer(&neighbours->listing, g_hash_table_unref);
    procps_pids_unref(&neighbours->info);
    g_free(neighbours);
}

const CollectorOps NEIGHBOUR_COLLECTOR = {open_neighbours, nullptr, record_neighbours,
                                          close_neighbours};
