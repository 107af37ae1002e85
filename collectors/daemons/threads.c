#include "collectors/daemons/threads.h"

#include "collectors/kernel_text.h"
#include "collectors/proc/listing.h"
#include "collectors/proc/usage.h"

/* Of more threads than this, those that have not run are taken to be asleep still. */
enum { FEW_THREADS = 8 };

typedef struct {
    int64_t cpu_ns;
    char state;
    Usage usage;
} Thread;

static Usage growth_of(const Usage *before, const Usage *now)
{
    Usage growth = *now;
#define X(field, name, unit, fold, ...)              \
    if ((fold) == FOLD_SUM && now->field != UNKNOWN) \
        growth.field = MAX(now->field - MAX(before->field, 0), 0);
    USAGE_FIELDS(X)
#undef X
    return growth;
}

static Usage refresh(Thread *thread, const char *directory, bool is_one_of_many)
{
    char text[96];
    kernel_read(directory, "schedstat", text, sizeof text);
    int64_t cpu_ns = kernel_number(text);
    if (is_one_of_many && cpu_ns == thread->cpu_ns && cpu_ns > 0 && thread->state == 'S')
        return USAGE_UNKNOWN;
    ProcStat stat = proc_read_stat(directory);
    Usage now = thread_read_counters(directory, &stat);
    thread_read_status(directory, &now);
    Usage growth = growth_of(&thread->usage, &now);
    usage_raise(&thread->usage, &now);
    thread->cpu_ns = cpu_ns;
    thread->state = stat.state;
    return growth;
}

Usage threads_read(Threads *threads, pid_t pid)
{
    ProcPath tasks = proc_file(process_directory(pid).path, "task");
    g_autoptr(GArray) ids = proc_list(tasks.path);
    g_autoptr(GHashTable) before = threads->by_id;
    *threads = (Threads){.by_id = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
    Usage total = USAGE_UNKNOWN;
    for (guint i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        const Thread *old = before ? g_hash_table_lookup(before, GSIZE_TO_POINTER(id)) : nullptr;
        Thread thread = old != nullptr ? *old : (Thread){.usage = USAGE_UNKNOWN};
        Usage growth = refresh(&thread, proc_numbered(tasks.path, id).path, ids->len > FEW_THREADS);
        usage_fold(&total, &growth);
        threads->running_count += thread.state == 'R';
        threads->blocked_count += thread.state == 'D';
        g_hash_table_insert(threads->by_id, GSIZE_TO_POINTER(id),
                            g_memdup2(&thread, sizeof thread));
    }
    return total;
}

YoungThreads threads_find_young(pid_t pid, int64_t monotonic_ns)
{
    ProcPath tasks = proc_file(process_directory(pid).path, "task");
    g_autoptr(GArray) ids = proc_list(tasks.path);
    YoungThreads young = {.start_ns = INT64_MAX};
    /* The first is as old as the process. */
    for (guint i = 1; i < ids->len; i++) {
        ProcPath thread = proc_numbered(tasks.path, g_array_index(ids, int64_t, i));
        ProcStat stat = proc_read_stat(thread.path);
        if (stat.state == 0 || proc_started_ns(&stat) + proc_tick_ns() / 2 < monotonic_ns)
            continue;
        young.cpu_ns += MAX(kernel_read_number(thread.path, "schedstat"), 0);
        young.start_ns = MIN(young.start_ns, proc_started_ns(&stat));
    }
    return young;
}

void threads_clear(Threads *threads)
{
    g_clear_pointer(&threads->by_id, g_hash_table_unref);
}
