/* How the host's cores were used, by anybody. */
#include <libproc2/misc.h>
#include <libproc2/stat.h>

#include "base/clock.h"
#include "collectors/collector.h"

/* libproc2's own sum of busy time counts steal, and counts guests twice. */
enum { ID, USER, SYSTEM, IDLE, IOWAIT, STEAL, ITEM_COUNT };
static enum stat_item items[ITEM_COUNT] = {STAT_TIC_ID,         STAT_TIC_SUM_USER,
                                           STAT_TIC_SUM_SYSTEM, STAT_TIC_SUM_IDLE,
                                           STAT_TIC_IOWAIT,     STAT_TIC_STOLEN};

/* A row for each core is much, so on a host with more cores than this they come less often. */
enum { CORES_AT_FULL_RATE = 4 };

typedef struct {
    bool seen;
    int64_t start_ns[ITEM_COUNT];
    int64_t spent_ns[ITEM_COUNT];
} Core;

typedef struct {
    struct stat_info *info;
    Recorder *recorder;
    cpu_set_t allowed;
    int64_t tick_ns;
    int64_t recorded_ns;
    GArray *cores; /* by number */
} Cores;

static bool read_cores(Cores *cores)
{
    struct stat_reaped *reaped =
        procps_stat_reap(cores->info, STAT_REAP_CPUS_ONLY, items, ITEM_COUNT);
    for (int i = 0; reaped != nullptr && i < reaped->cpus->total; i++) {
        const struct stat_result *results = reaped->cpus->stacks[i]->head;
        guint id = results[ID].result.s_int;
        g_array_set_size(cores->cores, MAX(cores->cores->len, id + 1));
        Core *core = &g_array_index(cores->cores, Core, id);
        for (int item = USER; item < ITEM_COUNT; item++) {
            int64_t ns = (int64_t)results[item].result.ull_int * cores->tick_ns;
            if (!core->seen)
                core->start_ns[item] = ns;
            /* The kernel's count of iowait can step back. */
            core->spent_ns[item] = MAX(core->spent_ns[item], ns - core->start_ns[item]);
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
    Cores *cores = g_new(Cores, 1);
    *cores = (Cores){
        .info = info,
        .recorder = context->recorder,
        .allowed = context->build->limits.affinity,
        .tick_ns = NS_PER_S / procps_hertz_get(),
        .cores = g_array_new(false, true, sizeof(Core)),
    };
    read_cores(cores);
    return cores;
}

static void collect_cores(void *state, Sample *sample)
{
    Cores *cores = state;
    if (!read_cores(cores))
        return;
    int64_t total_ns[ITEM_COUNT] = {};
    for (guint id = 0; id < cores->cores->len; id++) {
        for (int item = USER; item < ITEM_COUNT && CPU_ISSET(id, &cores->allowed); item++)
            total_ns[item] += g_array_index(cores->cores, Core, id).spent_ns[item];
    }
    sample->cores_busy_ns = total_ns[USER] + total_ns[SYSTEM];
    sample->cores_idle_ns = total_ns[IDLE];
    sample->cores_iowait_ns = total_ns[IOWAIT];
    sample->cores_steal_ns = total_ns[STEAL];
}

static void record_cores(void *state, const Sample *sample, bool last)
{
    Cores *cores = state;
    int64_t interval_ns =
        sample->time_ns / SAMPLES_PER_AGE * CPU_COUNT(&cores->allowed) / CORES_AT_FULL_RATE;
    if (!last && sample->time_ns - cores->recorded_ns < interval_ns)
        return;
    cores->recorded_ns = sample->time_ns;
    for (guint id = 0; id < cores->cores->len; id++) {
        const Core *core = &g_array_index(cores->cores, Core, id);
        CoreSample row = {sample->time_ns, id, core->spent_ns[USER] + core->spent_ns[SYSTEM]};
        if (core->seen && CPU_ISSET(id, &cores->allowed))
            recorder_add(cores->recorder, TABLE_CORE_SAMPLE, &row);
    }
}

static void close_cores(void *state)
{
    Cores *cores = state;
    procps_stat_unref(&cores->info);
    g_array_unref(cores->cores);
    g_free(cores);
}

const CollectorOps CORE_COLLECTOR = {
    .open = open_cores, .collect = collect_cores, .record = record_cores, .close = close_cores};
