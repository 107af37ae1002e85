/* Finds the times for which the whole build was stopped from outside: by Ctrl-Z, SIGTTIN or SIGSTOP
 * to its process group, which the recorder sees, or by a freezer, which stops the recorder too. */
#include <stdlib.h>

#include "base/clock.h"
#include "collectors/collector.h"
#include "collectors/proc/usage.h"

/* A tracer that is kept from a core stops the build for less than this. */
constexpr int64_t SHORTEST_PAUSE_NS = 400 * NS_PER_MS;
/* Less than this is no work. */
constexpr double IDLE_CORES = 0.1;

/* The build and the sampler's thread, at one tick. */
typedef struct {
    int64_t time_ns;
    int64_t cpu_ns; /* of the whole build */
    int64_t command_cpu_ns;
    bool stopped;           /* the command's process group */
    int64_t session_cpu_ns; /* only where it is stopped */
    int64_t throttled_ns;
    int64_t sampler_wait_ns; /* for a core */
    int64_t sampler_major_faults;
} Tick;

typedef struct {
    const CollectorContext *context;
    Tick previous;
    double used_cores;   /* between the last two ticks at which the build ran */
    int64_t start_ns;    /* of the pause that may be under way, or UNKNOWN */
    int64_t end_ns;      /* how far it is known to reach, or UNKNOWN */
    int64_t recorded_ns; /* how far the rows reach */
} Pauses;

static bool is_stopped(char state)
{
    return state == 'T' || state == 't';
}

/* A parent in vfork cannot stop while its child is stopped, and shows as blocked. Other groups of
 * the session, such as Ninja's jobs, run on until they end. Daemons have sessions of their own. */
static void read_process_group(const Pauses *pauses, Tick *tick)
{
    ProcStat command = proc_read_stat(process_directory(pauses->context->command.pid).path);
    bool stuck = command.state == 'D' && tick->command_cpu_ns == pauses->previous.command_cpu_ns;
    if (!is_stopped(command.state) && !stuck)
        return;
    g_autoptr(GArray) live = process_table_list(pauses->context->processes);
    bool any_stopped = false;
    for (guint i = 0; i < live->len; i++) {
        ProcStat stat =
            proc_read_stat(process_directory(g_array_index(live, LiveProcess, i).pid).path);
        if (stat.state == 0 || stat.session != command.session)
            continue;
        tick->session_cpu_ns += stat.user_ns + stat.system_ns + stat.reaped_cpu_ns;
        if (stat.process_group != command.process_group)
            continue;
        if (stat.state == 'R' || stat.state == 'S')
            return;
        any_stopped |= is_stopped(stat.state);
    }
    tick->stopped = any_stopped;
}

static Tick observe_tick(const Pauses *pauses, const Sample *sample)
{
    struct rusage own;
    getrusage(RUSAGE_THREAD, &own);
    Tick tick = {
        .time_ns = sample->time_ns,
        .cpu_ns = sample_cpu_ns(sample),
        .command_cpu_ns = process_cpu_ns(pauses->context->command.pid),
        .throttled_ns = MAX(sample->throttled_ns, 0),
        .sampler_wait_ns = MAX(proc_read_cpu_wait_ns("/proc/thread-self"), 0),
        .sampler_major_faults = own.ru_majflt,
    };
    read_process_group(pauses, &tick);
    return tick;
}

/* A traced process stops for a moment at each event, so it must be seen not to have run at all. */
static bool stayed_stopped(const Tick *before, const Tick *now)
{
    return before->stopped && now->stopped && before->command_cpu_ns == now->command_cpu_ns &&
           (double)llabs(now->session_cpu_ns - before->session_cpu_ns) <
               IDLE_CORES * (double)(now->time_ns - before->time_ns);
}

/* For how long the sampler and the build were both stopped, up to this tick. A tick also comes late
 * for want of a core, of quota or of memory. */
static int64_t frozen_ns(const Pauses *pauses, const Tick *now, int64_t late_ns)
{
    const Tick *before = &pauses->previous;
    late_ns -= MAX(now->sampler_wait_ns - before->sampler_wait_ns, 0);
    if (late_ns < SHORTEST_PAUSE_NS || now->sampler_major_faults > before->sampler_major_faults ||
        now->throttled_ns - before->throttled_ns > late_ns / 2)
        return 0;
    double awake_ns = (double)(now->time_ns - before->time_ns - late_ns);
    double cores = (double)MAX(pauses->context->host.allowed_cpus, 1);
    double most_cpu_ns = cores * awake_ns + IDLE_CORES * (double)late_ns;
    return (double)(now->cpu_ns - before->cpu_ns) <= most_cpu_ns ? late_ns : 0;
}

/* A pause starts and ends between ticks. The CPU time used tells for how much of that the build
 * ran, if it was using any. */
static int64_t running_ns(const Pauses *pauses, const Tick *now, int64_t most_ns)
{
    if (pauses->used_cores < IDLE_CORES)
        return most_ns / 2;
    double ran_ns = (double)(now->cpu_ns - pauses->previous.cpu_ns) / pauses->used_cores;
    return (int64_t)CLAMP(ran_ns, 0, (double)most_ns);
}

static void add_row(Pauses *pauses)
{
    Pause row = {MAX(pauses->start_ns, pauses->recorded_ns), pauses->end_ns};
    if (pauses->start_ns == UNKNOWN || pauses->end_ns - pauses->start_ns < SHORTEST_PAUSE_NS ||
        row.time_ns <= row.start_ns)
        return;
    recorder_add(pauses->context->recorder, TABLE_PAUSE, &row);
    pauses->recorded_ns = row.time_ns;
}

static void end_pause(Pauses *pauses)
{
    add_row(pauses);
    pauses->start_ns = pauses->end_ns = UNKNOWN;
}

static void collect_pauses(void *state, Sample *sample)
{
    Pauses *pauses = state;
    const Tick *before = &pauses->previous, now = observe_tick(pauses, sample);
    int64_t interval_ns = now.time_ns - before->time_ns;
    int64_t frozen = frozen_ns(pauses, &now, sample->late_ns);
    if (stayed_stopped(before, &now)) {
        pauses->end_ns = now.time_ns;
    } else if (frozen > 0) {
        if (!before->stopped)
            pauses->start_ns = before->time_ns + running_ns(pauses, &now, interval_ns - frozen);
        pauses->end_ns = now.time_ns;
        if (!now.stopped)
            end_pause(pauses);
    } else {
        int64_t ran_ns = running_ns(pauses, &now, interval_ns);
        if (pauses->end_ns != UNKNOWN && !now.stopped)
            pauses->end_ns = now.time_ns - ran_ns;
        end_pause(pauses);
        if (now.stopped)
            pauses->start_ns = before->time_ns + ran_ns;
        else if (!before->stopped)
            pauses->used_cores =
                (double)(now.cpu_ns - before->cpu_ns) / (double)MAX(interval_ns, 1);
    }
    pauses->previous = now;
}

/* So that a report made during the pause leaves it out too. */
static void record_pauses(void *state, const Sample *, bool)
{
    add_row(state);
}

static void *open_pauses(CollectorContext *context, GError **)
{
    Pauses pauses = {.context = context, .start_ns = UNKNOWN, .end_ns = UNKNOWN};
    return g_memdup2(&pauses, sizeof pauses);
}

const CollectorOps PAUSE_COLLECTOR = {
    .open = open_pauses, .collect = collect_pauses, .record = record_pauses};
