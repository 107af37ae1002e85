#include "report/analysis/rebuild/tasks.h"

#include "base/clock.h"

void tasks_add_list(Tasks *tasks, int32_t *first, FileSet versions)
{
    g_array_append_vals(tasks->lists, &(VersionList){versions, *first}, 1);
    *first = (int32_t)tasks->lists->len - 1;
}

static void add_single(Tasks *tasks, int32_t *first, size_t version)
{
    uint32_t *bounds = &tasks->single_bounds[2 * version];
    bounds[0] = bounds[1] = (uint32_t)version;
    tasks_add_list(tasks, first, (FileSet){bounds, 2});
}

void task_add_read(Tasks *tasks, Task *task, size_t version)
{
    add_single(tasks, &task->reads, version);
}

void task_add_write(Tasks *tasks, Task *task, size_t version)
{
    add_single(tasks, &task->writes, version);
}

bool task_ran_at(const Tasks *tasks, const Task *task, int64_t unix_us, int64_t lag_us)
{
    const Invocation *top = &tasks->invocations->items[task->invocation];
    int64_t time_us = unix_us - recording_start_unix_us(tasks->invocations->recording);
    return time_us >= top->start_ns / NS_PER_US - lag_us && time_us <= top->end_ns / NS_PER_US;
}

void tasks_free(Tasks *tasks)
{
    g_free(tasks->items);
    g_free(tasks->of_invocation);
    g_free(tasks->versions);
    g_array_unref(tasks->lists);
    g_free(tasks->single_bounds);
    g_free(tasks->contents);
    g_hash_table_unref(tasks->diffs);
    g_hash_table_unref(tasks->added_names);
    g_free(tasks);
}
