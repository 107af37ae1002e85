#include "collectors/process_table.h"

#include "base/locks.h"
#include "base/order.h"
#include "collectors/proc/usage.h"

struct ProcessTable {
    Recorder *recorder;
    pthread_mutex_t lock; /* guards the rest */
    GHashTable *live;     /* LiveProcess by id */
    int64_t next_id;
    Usage ended;
};

ProcessTable *process_table_new(Recorder *recorder)
{
    ProcessTable table = {
        .recorder = recorder,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .live = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, g_free),
        .ended = USAGE_UNKNOWN,
    };
    return g_memdup2(&table, sizeof table);
}

void process_table_free(ProcessTable *table)
{
    g_hash_table_unref(table->live);
    g_free(table);
}

LiveProcess process_table_add(ProcessTable *table, int64_t parent, pid_t pid, int64_t start_ns)
{
    LiveProcess *process = g_new(LiveProcess, 1);
    /* Held while the row is queued, so that a recording that is cut short has no gap in its ids. */
    LOCK_FOR_SCOPE(&table->lock);
    *process = (LiveProcess){.id = table->next_id++,
                             .parent = parent,
                             .pid = pid,
                             .start_ns = start_ns,
                             .seen_ns = start_ns,
                             .usage = USAGE_UNKNOWN};
    g_hash_table_insert(table->live, &process->id, process);
    recorder_add(table->recorder, TABLE_PROCESS,
                 &(Process){.id = process->id, .parent = parent, .pid = pid, .start_ns = start_ns});
    return *process;
}

void process_table_update(ProcessTable *table, const LiveProcess *process)
{
    LOCK_FOR_SCOPE(&table->lock);
    LiveProcess *stored = g_hash_table_lookup(table->live, &process->id);
    if (stored != nullptr)
        *stored = *process;
}

void process_table_end(ProcessTable *table, int64_t id, int64_t end_ns, int64_t wait_status,
                       const Usage *usage)
{
    LOCK_FOR_SCOPE(&table->lock);
    const LiveProcess *process = g_hash_table_lookup(table->live, &id);
    if (process == nullptr)
        return;
    end_ns = MAX(end_ns, process->start_ns);
    Process row = {.id = id, .end_ns = end_ns, .wait_status = wait_status, .usage = *usage};
    recorder_add(table->recorder, TABLE_EXIT, &row);
    usage_fold(&table->ended, usage);
    g_hash_table_remove(table->live, &id);
}

static void append_copy(void *, void *process, void *processes)
{
    g_array_append_vals(processes, process, 1);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const LiveProcess *)a)->id, ((const LiveProcess *)b)->id);
}

GArray *process_table_list(ProcessTable *table)
{
    GArray *processes = g_array_new(false, false, sizeof(LiveProcess));
    pthread_mutex_lock(&table->lock);
    g_hash_table_foreach(table->live, append_copy, processes);
    pthread_mutex_unlock(&table->lock);
    g_array_sort(processes, compare_ids);
    return processes;
}

static gboolean has_pid(void *, void *process, void *pid)
{
    return ((LiveProcess *)process)->pid == *(pid_t *)pid;
}

LiveProcess process_table_find(ProcessTable *table, pid_t pid)
{
    LOCK_FOR_SCOPE(&table->lock);
    const LiveProcess *process = g_hash_table_find(table->live, has_pid, &pid);
    return process != nullptr ? *process : (LiveProcess){.id = NONE};
}

Usage process_table_ended_usage(ProcessTable *table)
{
    LOCK_FOR_SCOPE(&table->lock);
    return table->ended;
}

ProcStat process_table_read_stat(const ProcessTable *table, const LiveProcess *process)
{
    int64_t age_ns = recorder_now_ns(table->recorder) - process->start_ns;
    ProcStat stat = proc_read_stat(process_directory(process->pid).path);
    /* /proc may hide a process that has become another user's. */
    if (stat.state == 0 && process_cpu_ns(process->pid) != UNKNOWN)
        return (ProcStat){.state = '?', .is_running = true};
    return proc_age_ns(&stat) >= age_ns ? stat : (ProcStat){};
}

bool process_table_measure_survivor(ProcessTable *table, LiveProcess *process)
{
    Usage usage = process_read_usage(process->pid);
    /* Read afterwards, to be sure that the figures were the process's own. */
    ProcStat stat = process_table_read_stat(table, process);
    if (stat.state != 0)
        usage_raise(&process->usage, &usage);
    process_table_update(table, process);
    /* A process gives up its memory as it exits, and its peak with it. */
    return stat.is_running && usage.peak_rss_bytes != UNKNOWN;
}

void process_table_end_survivors(ProcessTable *table)
{
    g_autoptr(GArray) survivors = process_table_list(table);
    for (guint i = 0; i < survivors->len; i++) {
        LiveProcess *process = &g_array_index(survivors, LiveProcess, i);
        /* Any other has just been measured by the capture method. */
        if (process->usage.peak_rss_bytes == UNKNOWN)
            process_table_measure_survivor(table, process);
        process_table_end(table, process->id, recorder_now_ns(table->recorder), UNKNOWN,
                          &process->usage);
    }
}
