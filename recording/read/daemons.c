/* Adds what the adopted daemons used to the build's own counters, so that no analysis has to know
 * that they ran outside its cgroup. */
#include "recording/read/corrections.h"

#include "base/order.h"

/* One daemon's samples, gone through in time order. */
typedef struct {
    const DaemonSample *rows;
    size_t count;
    size_t next; /* the first that is later than the moment at hand */
} Series;

static int64_t between(int64_t before, int64_t after, double share)
{
    if (before == UNKNOWN || after <= before)
        return MAX(before, after);
    return before + (int64_t)((double)(after - before) * share);
}

/* Its counters at that time, and the levels of the sample before. */
static DaemonSample sample_at(Series *series, int64_t time_ns)
{
    while (series->next < series->count && series->rows[series->next].time_ns <= time_ns)
        series->next++;
    const DaemonSample *before = &series->rows[series->next - 1];
    DaemonSample sample = *before;
    if (series->next == series->count)
        return sample;
    const DaemonSample *after = before + 1;
    double share = (double)(time_ns - before->time_ns) / (double)(after->time_ns - before->time_ns);
#define X(name) sample.name = between(before->name, after->name, share);
    DAEMON_USE(X)
    DAEMON_LIMIT_COUNTERS(X)
    DAEMON_CORE_COUNTERS(X)
#undef X
    /* A peak may fall between two of the build's samples. */
    sample.memory_bytes = MAX(before->memory_bytes, after->memory_bytes);
    return sample;
}

static void add(int64_t *sum, int64_t part)
{
    if (*sum != UNKNOWN)
        *sum = MIN(*sum + MAX(part, 0), MAX_FIGURE);
}

static void add_use(Recording *recording, Series series, int64_t end_ns)
{
    for (size_t i = 0; i < recording->sample_count; i++) {
        Sample *sample = &recording->samples[i];
        if (sample->time_ns < series.rows->time_ns)
            continue;
        DaemonSample own = sample_at(&series, sample->time_ns);
        add(&sample->process_cpu_ns, own.cpu_ns);
#define X(name) add(&sample->name, own.name);
        DAEMON_USE(X)
        if (series.next < series.count || sample->time_ns <= end_ns) {
            DAEMON_USE_LEVELS(X)
        }
#undef X
    }
    const DaemonSample *last = &series.rows[series.count - 1];
    add(&recording->run.reaped_cpu_ns, last->cpu_ns);
    add(&recording->run.reaped_read_bytes, last->read_bytes);
    add(&recording->run.reaped_write_bytes, last->write_bytes);
    add(&recording->run.reaped_major_faults, last->major_faults);
}

/* From its first sample on, the counters of its limits go on from those of the build's. */
static void take_limits(Recording *recording, Daemon *daemon, Series series)
{
    Host *host = &recording->host, before = *host;
#define X(name) host->name = daemon->name;
    DAEMON_LIMITS(X, X)
#undef X
    daemon->sets_limits =
        host_cpus(host) != host_cpus(&before) || host->memory_bytes != before.memory_bytes;
    Sample start = {};
    for (size_t i = 0; i < recording->sample_count; i++) {
        Sample *sample = &recording->samples[i];
        if (sample->time_ns < series.rows->time_ns) {
            start = *sample;
            continue;
        }
        DaemonSample own = sample_at(&series, sample->time_ns);
        int64_t own_kills = sample->oom_kills;
#define X(name) add((sample->name = own.name, &sample->name), start.name);
        DAEMON_LIMIT_COUNTERS(X)
        if (own.cores_busy_ns != UNKNOWN) {
            DAEMON_CORE_COUNTERS(X)
        }
#undef X
#define X(name) sample->name = own.name;
        DAEMON_LIMIT_LEVELS(X)
#undef X
        sample->oom_kills = MAX(sample->oom_kills, own_kills);
        sample->cache_bytes = sample->dirty_bytes = sample->shared_dirty_bytes = UNKNOWN;
    }
}

static bool is_daemon_at(const Recording *recording, const Daemon *daemon, const char *program,
                         int64_t from_ns)
{
    return g_strcmp0(program, daemon->program) == 0 &&
           from_ns <= recording->processes[daemon->process].end_ns;
}

/* It is then no outsider to wait for, and no neighbour. */
static void take_in(Recording *recording, const Daemon *daemon)
{
    int64_t start_ns = recording->processes[daemon->process].start_ns;
    for (size_t i = 0; i < recording->wait_count; i++) {
        Wait *wait = &recording->waits[i];
        if (wait->kind == WAIT_SOCKET && wait->time_ns >= start_ns &&
            is_daemon_at(recording, daemon, wait->object, wait->start_ns)) {
            wait->peer = daemon->process;
            wait->object = nullptr;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        const Neighbour *neighbour = &recording->neighbours[i];
        if (!is_daemon_at(recording, daemon, neighbour->name, neighbour->start_ns))
            recording->neighbours[kept++] = *neighbour;
    }
    recording->neighbour_count = kept;
}

static int by_process_and_time(const void *a, const void *b, void *)
{
    const DaemonSample *x = a, *y = b;
    return COMPARE(x->process, y->process) ?: COMPARE(x->time_ns, y->time_ns);
}

static Series series_of(const Recording *recording, const Daemon *daemon)
{
    const DaemonSample *rows = recording->daemon_samples;
    size_t count = recording->daemon_sample_count;
    size_t first = COUNT_BELOW(rows, count, process, daemon->process);
    return (Series){count > 0 ? &rows[first] : nullptr,
                    .count = COUNT_BELOW(rows, count, process, daemon->process + 1) - first};
}

/* A cache alone can fill a limit, so hitting it is no shortage without a refault or a kill. */
static bool was_shorter_of_memory(const DaemonSample *daemon, const Sample *build)
{
    return daemon->memory_limit_hits > MAX(build->memory_limit_hits, 0) &&
           (daemon->refaults > 0 || daemon->oom_kills > 0);
}

void daemons_merge(Recording *recording)
{
    g_qsort_with_data(recording->daemon_samples, (int)recording->daemon_sample_count,
                      sizeof(DaemonSample), by_process_and_time, nullptr); /* stable */
    Sample last = final_sample(recording);
    int64_t daemons_cpu_ns = 0;
    Daemon *busiest = nullptr, *short_of_memory = nullptr;
    size_t kept = 0;
    for (size_t i = 0; i < recording->daemon_count; i++) {
        Series series = series_of(recording, &recording->daemons[i]);
        if (series.count == 0)
            continue;
        Daemon *daemon = &recording->daemons[kept++];
        *daemon = recording->daemons[i];
        const DaemonSample *total = &series.rows[series.count - 1];
#define X(name) daemon->name = total->name;
        DAEMON_STATE(X)
        X(cpu_ns)
#undef X
        add_use(recording, series, recording->processes[daemon->process].end_ns);
        take_in(recording, daemon);
        add(&daemons_cpu_ns, daemon->cpu_ns);
        if (was_shorter_of_memory(total, &last))
            short_of_memory = daemon;
        if (busiest == nullptr || daemon->cpu_ns > busiest->cpu_ns)
            busiest = daemon;
        recording->has_sampled_jobs |=
            daemon->exact_from_ns == UNKNOWN && daemon->has_more_clients <= 0 &&
            daemon->cpu_ns / 2 > recording->processes[daemon->process].usage.cpu_ns;
    }
    recording->daemon_count = kept;
    Daemon *limiting = short_of_memory ?: daemons_cpu_ns > sample_cpu_ns(&last) ? busiest : nullptr;
    if (limiting != nullptr)
        take_limits(recording, limiting, series_of(recording, limiting));
    g_clear_pointer(&recording->daemon_samples, g_free);
    recording->daemon_sample_count = 0;
}
