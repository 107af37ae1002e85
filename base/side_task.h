/* Work on a second core, for the steps that take long on a large recording. */
#pragma once

#include <glib.h>

typedef struct SideTask SideTask;

/* Where no thread can be had, the work is done at once. So it must not wait for its caller. */
SideTask *side_task_start(void (*work)(void *data), void *data);
void side_task_wait(SideTask *task);
/* Waits and frees, as leaving the scope of a g_autoptr(SideTask) does. */
void side_task_finish(SideTask *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideTask, side_task_finish)

/* Does the work on each of a few items of an array, all at the same time. */
void run_side_by_side(void (*work)(void *item), void *items, size_t count, size_t item_size);
/* Does the work on the indices below `count`, the two halves at the same time. */
void run_in_halves(void (*work)(void *data, size_t first, size_t end), void *data, size_t count);
