#include "collectors/process_table.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/order.h"
#include "collectors/proc/usage.h"

/* A process that has not been added by then was missed. */
constexpr int64_t LONGEST_CAPTURE_LAG_NS = NS_PER_S;

typedef struct {
    pid_t pid;
    Hold hold;
} EarlyHold;

struct ProcessTable {
    Recorder *recorder;
    ProcessTable *first;     /* whose ids it shares, or null */
    pthread_mutex_t id_lock; /* guards next_id and early_holds, and is taken before the next */
    pthread_mutex_t lock;    /* guards the rest */
    GTree *live;             /* LiveProcess by id */
    int64_t next_id;
    Usage ended;
    GQueue early_holds; /* of EarlyHold, the oldest first */
};

static int compare_ids(const void *a, const void *b, void *)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

ProcessTable *process_table_new(Recorder *recorder)
{
    ProcessTable table = {
        .recorder = recorder,
        .id_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .live = g_tree_new_full(compare_ids, nullptr, nullptr, g_free),
        .ended = USAGE_UNKNOWN,
    };
    return g_memdup2(&table, sizeof table);
}

ProcessTable *process_table_new_beside(ProcessTable *first)
{
    ProcessTable *table = process_table_new(first->recorder);
    table->first = first;
    return table;
}

void process_table_free(ProcessTable *table)
{
    g_tree_unref(table->live);
    g_queue_clear_full(&table->early_holds, g_free);
    g_free(table);
}

static void record_early_holds(ProcessTable *table, const LiveProcess *process)
{
    for (GList *link = table->early_holds.head, *next; link != nullptr; link = next) {
        EarlyHold *early = link->data;
        next = link->next;
        if (early->pid != process->pid || early->hold.time_ns < process->start_ns)
            continue;
        early->hold.process = process->id;
        recorder_add(table->recorder, TABLE_HOLD, &early->hold);
        g_free(early);
        g_queue_delete_link(&table->early_holds, link);
    }
}

LiveProcess process_table_add(ProcessTable *table, int64_t parent, pid_t pid, int64_t start_ns)
{
    LiveProcess *process = g_new(LiveProcess, 1);
    ProcessTable *first = table->first ?: table;
    /* Held while the row is queued, so that a recording that is cut short has no gap in its ids. */
    LOCK_FOR_SCOPE(&first->id_lock);
    *process = (LiveProcess){.id = first->next_id++,
                             .parent = parent,
                             .pid = pid,
                             .start_ns = start_ns,
                             .seen_ns = start_ns,
                             .usage = USAGE_UNKNOWN};
    recorder_add(table->recorder, TABLE_PROCESS,
                 &(Process){.id = process->id, .parent = parent, .pid = pid, .start_ns = start_ns});
    record_early_holds(table, process);
    LiveProcess added = *process;
    pthread_mutex_lock(&table->lock);
    g_tree_insert(table->live, &process->id, process);
    pthread_mutex_unlock(&table->lock);
    return added;
}

void process_table_update(ProcessTable *table, const LiveProcess *process)
{
    LOCK_FOR_SCOPE(&table->lock);
    LiveProcess *stored = g_tree_lookup(table->live, &process->id);
    if (stored != nullptr)
        *stored = *process;
}

void process_table_end(ProcessTable *table, int64_t id, int64_t end_ns, int64_t wait_status,
                       const Usage *usage)
{
    LOCK_FOR_SCOPE(&table->lock);
    const LiveProcess *process = g_tree_lookup(table->live, &id);
    if (process == nullptr)
        return;
    end_ns = MAX(end_ns, process->start_ns);
    Process row = {.id = id, .end_ns = end_ns, .wait_status = wait_status, .usage = *usage};
    recorder_add(table->recorder, TABLE_EXIT, &row);
    usage_fold(&table->ended, usage);
    g_tree_remove(table->live, &id);
}

void process_table_add_hold(ProcessTable *table, pid_t pid, Hold hold)
{
    LOCK_FOR_SCOPE(&table->id_lock);
    hold.process = process_table_find(table, pid).id;
    if (hold.process != NONE) {
        recorder_add(table->recorder, TABLE_HOLD, &hold);
        return;
    }
    GQueue *early = &table->early_holds;
    g_queue_push_tail(early, g_memdup2(&(EarlyHold){pid, hold}, sizeof(EarlyHold)));
    while (((EarlyHold *)early->head->data)->hold.time_ns < hold.time_ns - LONGEST_CAPTURE_LAG_NS)
        g_free(g_queue_pop_head(early));
}

GArray *process_table_list(ProcessTable *table)
{
    GArray *processes = g_array_new(false, false, sizeof(LiveProcess));
    LOCK_FOR_SCOPE(&table->lock);
    for (GTreeNode *at = g_tree_node_first(table->live); at != nullptr; at = g_tree_node_next(at))
        g_array_append_vals(processes, g_tree_node_value(at), 1);
    return processes;
}

LiveProcess process_table_find(ProcessTable *table, pid_t pid)
{
    LOCK_FOR_SCOPE(&table->lock);
    for (GTreeNode *at = g_tree_node_last(table->live); at != nullptr;
         at = g_tree_node_previous(at)) {
        const LiveProcess *process = g_tree_node_value(at);
        if (process->pid == pid)
            return *process;
    }
    return (LiveProcess){.id = NONE};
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
