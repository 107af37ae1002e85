/* Finds the times for which the whole build was stopped from outside: by Ctrl-Z, SIGTTIN or SIGSTOP
 * to its process group, which the recorder sees, or by a freezer, which stops the recorder too. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/collector.h"
#include "collectors/kernel_text.h"
#include "collectors/process_files.h"

/* A tracer that is kept from a core stops the build for less than this. */
constexpr int64_t SHORTEST_PAUSE_NS = 400 * NS_PER_MS;
/* Less than this is no work. */
constexpr double IDLE_CORES = 0.1;

/* Columns of /proc/PID/stat, counted from the state. See proc(5). */
enum { STAT_GROUP = 2, STAT_SESSION = 3, STAT_USER = 11, STAT_REAPED_SYSTEM = 14 };

typedef struct {
    char state; /* 0 once it is gone */
    int64_t group;
    int64_t session;
    int64_t cpu_ns; /* with that of the children that it has reaped */
} Stat;

/* The build and the sampler's thread, at one tick. */
typedef struct {
    int64_t time_ns;
    int64_t cpu_ns; /* of the whole build */
    int64_t command_cpu_ns;
    bool stopped;           /* the command's process group */
    int64_t session_cpu_ns; /* only where it is stopped */
    int64_t throttled_ns;
    Usage sampler;
} Reading;

typedef struct {
    Recorder *recorder;
    pid_t pid;
    double cores;
    Reading previous;
    double used_cores;   /* between the last two ticks at which the build ran */
    int64_t start_ns;    /* of the pause that may be under way, or UNKNOWN */
    int64_t end_ns;      /* how far it is known to reach */
    int64_t recorded_ns; /* how far the rows reach */
} Pauses;

static Stat read_stat(pid_t pid)
{
    char text[1024];
    kernel_read(process_directory(pid).path, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')');
    if (name_end == nullptr || name_end[1] == '\0')
        return (Stat){};
    const char *columns = name_end + 2;
    Stat stat = {columns[0], kernel_column(columns, STAT_GROUP),
                 kernel_column(columns, STAT_SESSION), 0};
    for (int i = STAT_USER; i <= STAT_REAPED_SYSTEM; i++)
        stat.cpu_ns += kernel_column(columns, i) * (NS_PER_S / sysconf(_SC_CLK_TCK));
    return stat;
}

static bool is_stopped(char state)
{
    return state == 'T' || state == 't';
}

/* A parent in vfork cannot stop while its child is stopped, and shows as blocked. Other groups of
 * the session, such as Ninja's jobs, run on until they end. Daemons have sessions of their own. */
static void read_job(const Pauses *pauses, Reading *reading)
{
    Stat command = read_stat(pauses->pid);
    bool stuck = command.state == 'D' && reading->command_cpu_ns == pauses->previous.command_cpu_ns;
    if (!is_stopped(command.state) && !stuck)
        return;
    g_autoptr(GArray) live = recorder_live_processes(pauses->recorder);
    bool any_stopped = false;
    for (guint i = 0; i < live->len; i++) {
        Stat stat = read_stat(g_array_index(live, LiveProcess, i).pid);
        if (stat.state == 0 || stat.session != command.session)
            continue;
        reading->session_cpu_ns += stat.cpu_ns;
        if (stat.group != command.group)
            continue;
        if (stat.state == 'R' || stat.state == 'S')
            return;
        any_stopped |= is_stopped(stat.state);
    }
    reading->stopped = any_stopped;
}

static Reading take_reading(const Pauses *pauses, const Sample *sample)
{
    struct rusage own;
    getrusage(RUSAGE_THREAD, &own);
    Reading reading = {
        .time_ns = sample->time_ns,
        .cpu_ns = sample->cpu_ns != UNKNOWN ? sample->cpu_ns : sample->process_cpu_ns,
        .command_cpu_ns = process_cpu_ns(pauses->pid),
        .throttled_ns = MAX(sample->throttled_ns, 0),
        .sampler = usage_from_rusage(&own),
    };
    thread_read_schedstat(&(ProcDirectory){"/proc/thread-self"}, &reading.sampler);
    read_job(pauses, &reading);
    return reading;
}

/* A traced process stops for a moment at each event, so it must be seen not to have run at all. */
static bool stayed_stopped(const Reading *before, const Reading *now)
{
    return before->stopped && now->stopped && before->command_cpu_ns == now->command_cpu_ns &&
           (double)llabs(now->session_cpu_ns - before->session_cpu_ns) <
               IDLE_CORES * (double)(now->time_ns - before->time_ns);
}

/* For how long the sampler and the build were both stopped, up to this tick. A tick also comes late
 * for want of a core, of quota or of memory. */
static int64_t frozen_ns(const Pauses *pauses, const Reading *now, int64_t late_ns)
{
    const Reading *before = &pauses->previous;
    late_ns -= MAX(now->sampler.cpu_wait_ns - MAX(before->sampler.cpu_wait_ns, 0), 0);
    if (late_ns < SHORTEST_PAUSE_NS || now->sampler.major_faults > before->sampler.major_faults ||
        now->throttled_ns - before->throttled_ns > late_ns / 2)
        return 0;
    double awake_ns = (double)(now->time_ns - before->time_ns - late_ns);
    double most_cpu_ns = pauses->cores * awake_ns + IDLE_CORES * (double)late_ns;
    return (double)(now->cpu_ns - before->cpu_ns) <= most_cpu_ns ? late_ns : 0;
}

/* A pause starts and ends between ticks. The CPU time used tells for how much of that the build
 * ran, if it was using any. */
static int64_t running_ns(const Pauses *pauses, const Reading *now, int64_t most_ns)
{
    if (pauses->used_cores < IDLE_CORES)
        return most_ns / 2;
    double ran_ns = (double)(now->cpu_ns - pauses->previous.cpu_ns) / pauses->used_cores;
    return (int64_t)CLAMP(ran_ns, 0, (double)most_ns);
}

static bool is_under_way(const Pauses *pauses)
{
    return pauses->start_ns != UNKNOWN && pauses->end_ns != UNKNOWN;
}

static void add_row(Pauses *pauses)
{
    Pause row = {MAX(pauses->start_ns, pauses->recorded_ns), pauses->end_ns};
    if (!is_under_way(pauses) || pauses->end_ns - pauses->start_ns < SHORTEST_PAUSE_NS ||
        row.time_ns <= row.start_ns)
        return;
    recorder_add(pauses->recorder, TABLE_PAUSE, &row);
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
    const Reading *before = &pauses->previous, now = take_reading(pauses, sample);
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
        if (is_under_way(pauses) && !now.stopped)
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

static void *open_pauses(const Build *build, Recorder *recorder, Host *host)
{
    Pauses pauses = {.recorder = recorder,
                     .pid = build->pid,
                     .cores = (double)MAX(host->allowed_cpus, 1),
                     .start_ns = UNKNOWN,
                     .end_ns = UNKNOWN};
    return g_memdup2(&pauses, sizeof pauses);
}

const CollectorOps PAUSE_COLLECTOR = {open_pauses, collect_pauses, record_pauses, g_free};
