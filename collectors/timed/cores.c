/* How the host's cores were used, by anybody. */
#include <libproc2/stat.h>

#include "collectors/collector.h"
#include "collectors/proc/files.h"

/* libproc2's own sum of busy time counts steal, and counts guests twice. */
enum { ID, USER, SYSTEM, IDLE, IOWAIT, STEAL, ITEM_COUNT };
static enum stat_item items[ITEM_COUNT] = {STAT_TIC_ID,         STAT_TIC_SUM_USER,
                                           STAT_TIC_SUM_SYSTEM, STAT_TIC_SUM_IDLE,
                                           STAT_TIC_IOWAIT,     STAT_TIC_STOLEN};

/* A row for each core is much, so on a host with more cores than this they come less often. */
constexpr int CORES_AT_FULL_RATE = 4;

typedef struct {
    bool seen;
    int64_t highest_ns[ITEM_COUNT]; /* the kernel's count of iowait can step back */
    int64_t busy_ns;
} CoreTimes;

typedef struct {
    const CollectorContext *context;
    struct stat_info *info;
    int64_t recorded_ns;
    int64_t total_ns[ITEM_COUNT];
    CoreTimes by_number[CPU_SETSIZE];
} Cores;

static bool read_cores(Cores *cores)
{
    struct stat_reaped *reaped =
        procps_stat_reap(cores->info, STAT_REAP_CPUS_ONLY, items, ITEM_COUNT);
    int64_t tick_ns = proc_tick_ns();
    for (int i = 0; reaped != nullptr && i < reaped->cpus->total; i++) {
        const struct stat_result *results = reaped->cpus->stacks[i]->head;
        int id = results[ID].result.s_int;
        if (!CPU_ISSET(id, &cores->context->build->limits.affinity))
            continue;
        CoreTimes *core = &cores->by_number[id];
        for (int item = USER; item < ITEM_COUNT; item++) {
            int64_t ns =
                MAX((int64_t)results[item].result.ull_int * tick_ns, core->highest_ns[item]);
            int64_t growth_ns = core->seen ? ns - core->highest_ns[item] : 0;
            core->highest_ns[item] = ns;
            core->busy_ns += item == USER || item == SYSTEM ? growth_ns : 0;
            cores->total_ns[item] += growth_ns;
        }
        core->seen = true;
    }
    return reaped != nullptr;
}

static void *open_cores(CollectorContext *context, GError **)
{
    struct stat_info *info = nullptr;
    if (procps_stat_new(&info) < 0)
        return nullptr;
    Cores *cores = g_new0(Cores, 1);
    cores->context = context;
    cores->info = info;
    read_cores(cores);
    return cores;
}

static void collect_cores(void *state, Sample *sample)
{
    Cores *cores = state;
    if (!read_cores(cores))
        return;
    sample->cores_busy_ns = cores->total_ns[USER] + cores->total_ns[SYSTEM];
    sample->cores_idle_ns = cores->total_ns[IDLE];
    sample->cores_iowait_ns = cores->total_ns[IOWAIT];
    sample->cores_steal_ns = cores->total_ns[STEAL];
}

static void record_cores(void *state, const Sample *sample, bool last)
{
    Cores *cores = state;
    int64_t interval_ns =
        sample->time_ns / SAMPLES_PER_AGE * cores->context->host.allowed_cpus / CORES_AT_FULL_RATE;
    if (!last && sample->time_ns - cores->recorded_ns < interval_ns)
        return;
    cores->recorded_ns = sample->time_ns;
    for (int id = 0; id < CPU_SETSIZE; id++) {
        const CoreTimes *core = &cores->by_number[id];
        if (core->seen)
            recorder_add(cores->context->recorder, TABLE_CORE_SAMPLE,
                         &(CoreSample){sample->time_ns, id, core->busy_ns});
    }
}

static void close_cores(void *state)
{
    procps_stat_unref(&((Cores *)state)->info);
    g_free(state);
}

const CollectorOps CORE_COLLECTOR = {
    .open = open_cores, .collect = collect_cores, .record = record_cores, .close = close_cores};
