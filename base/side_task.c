#include "base/side_task.h"

#include <errno.h>

struct SideTask {
    void (*work)(void *data);
    void *data;
    GThread *thread;
};

static void *run(void *data)
{
    const SideTask *task = data;
    task->work(task->data);
    return nullptr;
}

SideTask *side_task_start(void (*work)(void *data), void *data)
{
    SideTask *task = g_memdup2(&(SideTask){work, data, nullptr}, sizeof *task);
    task->thread = g_thread_try_new("side task", run, task, nullptr);
    if (task->thread == nullptr) {
        errno = 0; /* or the want of a stack would be taken for a failed allocation */
        work(data);
    }
    return task;
}

void side_task_wait(SideTask *task)
{
    g_clear_pointer(&task->thread, g_thread_join);
}

void side_task_finish(SideTask *task)
{
    side_task_wait(task);
    g_free(task);
}

void run_side_by_side(void (*work)(void *item), void *items, size_t count, size_t item_size)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)side_task_finish);
    for (size_t i = 1; i < count; i++)
        g_ptr_array_add(others, side_task_start(work, (char *)items + i * item_size));
    work(items);
}

typedef struct {
    void (*work)(void *data, size_t first, size_t end);
    void *data;
    size_t count;
} Halves;

static void run_second_half(void *data)
{
    const Halves *halves = data;
    halves->work(halves->data, halves->count / 2, halves->count);
}

void run_in_halves(void (*work)(void *data, size_t first, size_t end), void *data, size_t count)
{
    Halves halves = {work, data, count};
    g_autoptr(SideTask) second = side_task_start(run_second_half, &halves);
    work(data, 0, count / 2);
}
