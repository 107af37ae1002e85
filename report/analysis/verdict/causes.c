#include "report/analysis/verdict/causes.h"

#include "base/clock.h"
#include "report/units.h"

/* For how much of a job's life its pool must be full to be the limit. Slots are free for a moment
 * between jobs. But with a slot for each core, cores idle just when the pool is not full, unless
 * the jobs themselves wait. */
constexpr double FULL_SMALL_POOL_SHARE = 0.5;
constexpr double FULL_LARGE_POOL_SHARE = 0.9;
/* Anything sleeps this long now and then. */
constexpr int64_t SHORTEST_WAIT_NS = NS_PER_MS;

const Pool *pool_that_held_back(const Profile *profile, size_t invocation)
{
    const Graph *graph = profile->graph;
    int32_t index = graph->job_of_invocation[invocation];
    /* A configure script is one job that runs one probe at a time, whatever the -j. */
    if (graph->jobs[index].pool == NONE || profile->invocations->items[invocation].configures)
        return nullptr;
    const Job *job = &graph->jobs[index];
    const Pool *pool = &graph->pools[job->pool];
    bool is_small = pool->slots + 1 <= host_cpus(&profile->recording->host);
    bool was_full = share_of(job->full_ns, job->end_ns - job->start_ns) >
                    (is_small ? FULL_SMALL_POOL_SHARE : FULL_LARGE_POOL_SHARE);
    return was_full && pool->job_count > pool->slots ? pool : nullptr;
}

HeldBack *held_back_by_pool(const Profile *profile)
{
    HeldBack *by_pool = g_new0(HeldBack, profile->graph->pool_count);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Pool *pool = pool_that_held_back(profile, i);
        if (pool == nullptr)
            continue;
        HeldBack *held = &by_pool[pool - profile->graph->pools];
        held->serial_ns += profile->verdicts->timeline.serial_ns[i];
        *(pool->lost_jobserver ? &held->serial_ns : &held->waiting_ns) +=
            profile->verdicts->timeline.waiting_ns[i];
    }
    return by_pool;
}

const char *const SERIAL_CAUSE_NAMES[SERIAL_CAUSE_COUNT] = {"dependencies", "jobs", "configure"};

SerialBlame blame_serial_time(const Profile *profile)
{
    g_autofree HeldBack *by_pool = held_back_by_pool(profile);
    double jobs_ns = 0, configure_ns = 0;
    size_t worst = 0;
    for (size_t i = 0; i < profile->graph->pool_count; i++) {
        jobs_ns += (double)by_pool[i].serial_ns;
        worst = by_pool[i].serial_ns > by_pool[worst].serial_ns ? i : worst;
    }
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (profile->invocations->items[i].configures)
            configure_ns += (double)profile->verdicts->timeline.serial_ns[i];
    }
    double all_ns =
        profile->verdicts->whole.shares[BOUND_SERIAL] * (double)profile->recording->run.wall_ns;
    if (MAX(jobs_ns, configure_ns) <= MAX(all_ns - jobs_ns - configure_ns, 0))
        return (SerialBlame){SERIAL_DEPENDENCIES, nullptr};
    return jobs_ns > configure_ns ? (SerialBlame){SERIAL_JOBS, &profile->graph->pools[worst]}
                                  : (SerialBlame){SERIAL_CONFIGURE, nullptr};
}

/* Compares the int64_t at `offset` in two rows. */
static int largest_first(const void *a, const void *b, void *offset)
{
    int64_t x = G_STRUCT_MEMBER(int64_t, a, GPOINTER_TO_SIZE(offset));
    int64_t y = G_STRUCT_MEMBER(int64_t, b, GPOINTER_TO_SIZE(offset));
    return (x < y) - (x > y);
}

static GArray *sorted(GArray *rows, size_t offset)
{
    g_array_sort_with_data(rows, largest_first, GSIZE_TO_POINTER(offset));
    return rows;
}

/* The row that `key` has in `rows`, which starts as zeros. */
static void *row_for(GArray *rows, GHashTable *positions, const void *key)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
    if (position == 0) {
        position = g_array_set_size(rows, rows->len + 1)->len;
        g_hash_table_insert(positions, (void *)key, GUINT_TO_POINTER(position));
    }
    return rows->data + (size_t)(position - 1) * g_array_get_element_size(rows);
}

GArray *sleepers_of(const Profile *profile)
{
    GArray *sleepers = g_array_new(false, true, sizeof(Sleeper));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        int64_t waiting_ns = profile->verdicts->timeline.waiting_ns[i];
        if (waiting_ns < SHORTEST_WAIT_NS)
            continue;
        Sleeper *sleeper = row_for(sleepers, positions, profile->invocations->items[i].tool);
        sleeper->count++;
        sleeper->waiting_ns += waiting_ns;
        if (waiting_ns > sleeper->longest_ns) {
            sleeper->longest_ns = waiting_ns;
            sleeper->longest = &profile->invocations->items[i];
        }
    }
    return sorted(sleepers, offsetof(Sleeper, waiting_ns));
}

/* Each figure of a recording is sane, but a stranger's sums need not be. */
static void add_figure(int64_t *total, int64_t figure)
{
    *total = MIN(*total + MAX(figure, 0), INT64_MAX / 2);
}

GArray *neighbours_of(const Recording *recording, bool by_io)
{
    GArray *neighbours = g_array_new(false, true, sizeof(Neighbour));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        const Neighbour *row = &recording->neighbours[i];
        if ((by_io ? row->io_bytes : row->cpu_ns) <= 0)
            continue;
        Neighbour *total = row_for(neighbours, positions, row->name);
        total->name = row->name;
        add_figure(&total->cpu_ns, row->cpu_ns);
        add_figure(&total->io_bytes, row->io_bytes);
    }
    return sorted(neighbours, by_io ? offsetof(Neighbour, io_bytes) : offsetof(Neighbour, cpu_ns));
}

bool is_short_of_cache(const Profile *profile)
{
    const Recording *recording = profile->recording;
    return profile->stages->peak_memory_bytes <
               profile->verdicts->timeline.memory_limit_bytes / 2 &&
           final_sample(recording).swapped_out_pages <= 0 &&
           profile->verdicts->timeline.oom == OOM_NONE;
}

Sample final_sample(const Recording *recording)
{
    if (recording->sample_count > 0)
        return recording->samples[recording->sample_count - 1];
    Sample unknown;
    row_clear(TABLE_SAMPLE, &unknown);
    return unknown;
}
