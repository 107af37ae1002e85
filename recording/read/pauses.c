/* A pause, as from Ctrl-Z to fg, says nothing about a build. */
#include "recording/read/corrections.h"

#include "base/order.h"
#include "base/share.h"
#include "base/word_lists.h"

/* A whole pause, where a Pause row may be only a part of one. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t earlier_ns; /* the length of those before it */
} Cut;

/* Merges the rows that touch. The first cut is an empty one before all time. */
static GArray *list_cuts(const Recording *recording)
{
    GArray *cuts = g_array_new(false, false, sizeof(Cut));
    g_array_append_vals(cuts, &(Cut){INT64_MIN, INT64_MIN, 0}, 1);
    for (size_t i = 0; i < recording->pause_count; i++) {
        const Pause *pause = &recording->pauses[i];
        Cut *last = &g_array_index(cuts, Cut, cuts->len - 1);
        int64_t earlier_ns = last->earlier_ns + (last->end_ns - last->start_ns);
        if (pause->start_ns <= last->end_ns)
            last->end_ns = pause->time_ns;
        else if (pause->start_ns >= 0 && pause->start_ns < pause->time_ns)
            g_array_append_vals(cuts, &(Cut){pause->start_ns, pause->time_ns, earlier_ns}, 1);
    }
    return cuts;
}

/* The last that starts before `time_ns`. */
static const Cut *cut_before(const GArray *cuts, int64_t time_ns)
{
    const Cut *first = (const Cut *)cuts->data;
    return &first[COUNT_BELOW(first, cuts->len, start_ns, time_ns) - 1];
}

static bool is_paused(const GArray *cuts, int64_t time_ns)
{
    return time_ns < cut_before(cuts, time_ns)->end_ns;
}

static int64_t unpaused_ns(const GArray *cuts, int64_t time_ns)
{
    const Cut *cut = cut_before(cuts, time_ns);
    return time_ns - cut->earlier_ns - (MIN(time_ns, cut->end_ns) - cut->start_ns);
}

/* The time between two readings of a counter. */
typedef struct {
    int64_t active_ns;
    int64_t paused_ns;
} Interval;

static Interval interval_between(const GArray *cuts, int64_t start_ns, int64_t end_ns)
{
    int64_t active_ns = unpaused_ns(cuts, end_ns) - unpaused_ns(cuts, start_ns);
    return (Interval){active_ns, end_ns - start_ns - active_ns};
}

/* The part of a counter's growth that fell in the pause, if it grew evenly. */
static int64_t paused_part(int64_t growth, Interval interval)
{
    if (growth == UNKNOWN || interval.paused_ns == 0)
        return 0;
    if (interval.active_ns == 0)
        return growth;
    double share = share_of(interval.paused_ns, interval.paused_ns + interval.active_ns);
    return MIN((int64_t)((double)growth * share), growth);
}

/* Cores were most likely busy while the build ran, and idle in the pause. */
static int64_t paused_busy_ns(int64_t growth_ns, Interval interval, int64_t cores)
{
    double beyond_ns = (double)growth_ns - (double)interval.active_ns * (double)cores;
    return interval.paused_ns > 0 && beyond_ns > 0 ? MIN((int64_t)beyond_ns, growth_ns) : 0;
}

/* How much each counter grew while paused, between two samples. */
static Sample paused_growth(const Sample *before, const Sample *after, Interval interval,
                            int64_t cores)
{
    Sample paused = {};
#define X(name) paused.name = paused_part(counter_growth(before->name, after->name), interval);
    SAMPLE_COUNTERS(X)
#undef X
    paused.oom_kills = 0;
    if (interval.active_ns == 0)
        return paused;
    /* What the build itself did, it did while it ran. */
    paused.cpu_ns = paused.process_cpu_ns = paused.cpu_wait_ns = paused.quota_cpu_ns = 0;
    paused.read_bytes = paused.write_bytes = paused.major_faults = 0;
    paused.cores_busy_ns = paused_busy_ns(
        counter_growth(before->cores_busy_ns, after->cores_busy_ns), interval, cores);
    return paused;
}

static void cut_samples(Recording *recording, const GArray *cuts)
{
    Sample before = {}, removed = {};
    int64_t peak_memory_bytes = UNKNOWN; /* since the last sample that was kept */
    size_t kept = 0;
    for (size_t i = 0; i < recording->sample_count; i++) {
        Sample sample = recording->samples[i];
        Interval interval = interval_between(cuts, before.time_ns, sample.time_ns);
        Sample paused =
            paused_growth(&before, &sample, interval, MAX(recording->host.allowed_cpus, 1));
        before.time_ns = sample.time_ns;
#define X(name)                                  \
    before.name = MAX(before.name, sample.name); \
    removed.name += paused.name;                 \
    if (sample.name != UNKNOWN)                  \
        sample.name = MAX(sample.name - removed.name, 0);
        SAMPLE_COUNTERS(X)
#undef X
        sample.memory_bytes = peak_memory_bytes = MAX(peak_memory_bytes, sample.memory_bytes);
        if (is_paused(cuts, sample.time_ns) && i + 1 < recording->sample_count)
            continue;
        peak_memory_bytes = UNKNOWN;
        recording->samples[kept++] = sample;
    }
    recording->sample_count = kept;
}

static void cut_core_samples(Recording *recording, const GArray *cuts)
{
    typedef struct {
        int64_t time_ns, busy_ns, removed_ns;
    } CoreHistory;
    g_autoptr(GArray) cores = g_array_new(false, true, sizeof(CoreHistory));
    size_t kept = 0;
    for (size_t i = 0; i < recording->core_sample_count; i++) {
        CoreSample sample = recording->core_samples[i];
        g_array_set_size(cores, MAX(cores->len, sample.core + 1));
        CoreHistory *core = &g_array_index(cores, CoreHistory, sample.core);
        core->removed_ns +=
            paused_busy_ns(counter_growth(core->busy_ns, sample.busy_ns),
                           interval_between(cuts, core->time_ns, sample.time_ns), 1);
        core->time_ns = sample.time_ns;
        core->busy_ns = MAX(core->busy_ns, sample.busy_ns);
        if (is_paused(cuts, sample.time_ns))
            continue;
        if (sample.busy_ns != UNKNOWN)
            sample.busy_ns = core->busy_ns - core->removed_ns;
        recording->core_samples[kept++] = sample;
    }
    recording->core_sample_count = kept;
}

static void cut_neighbours(Recording *recording, const GArray *cuts)
{
    size_t kept = 0;
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        Neighbour neighbour = recording->neighbours[i];
        Interval interval = interval_between(cuts, neighbour.start_ns, neighbour.time_ns);
        if (interval.active_ns == 0)
            continue;
        neighbour.cpu_ns -= paused_part(neighbour.cpu_ns, interval);
        neighbour.io_bytes -= paused_part(neighbour.io_bytes, interval);
        recording->neighbours[kept++] = neighbour;
    }
    recording->neighbour_count = kept;
}

static void cut_times(const GArray *cuts, TableId table, RowList list)
{
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        bool is_time = is_listed(column->name, TIME_COLUMNS);
        for (size_t i = 0; is_time && i < list.count; i++) {
            int64_t *time_ns = &COLUMN_IN(table_row(table, list.rows, i), column, int64_t);
            *time_ns = unpaused_ns(cuts, *time_ns);
        }
    }
}

void pauses_remove(Recording *recording)
{
    g_autoptr(GArray) cuts = list_cuts(recording);
    g_clear_pointer(&recording->pauses, g_free);
    recording->pause_count = 0;
    if (cuts->len == 1)
        return;
    cut_samples(recording, cuts);
    cut_core_samples(recording, cuts);
    cut_neighbours(recording, cuts);
    for (TableId table = 0; table < LIST_COUNT; table++)
        cut_times(cuts, table, recording->lists[table]);
    cut_times(cuts, TABLE_EXIT, recording->lists[TABLE_PROCESS]);
    Interval whole = interval_between(cuts, 0, recording->run.wall_ns);
    recording->run.wall_ns = whole.active_ns;
    recording->paused_ns = whole.paused_ns;
}
