/* The kernel reports a count by its pid, a tick after the capture may have forgotten that process.
 * So the two are matched here. */
#include "recording/read/corrections.h"

#include "base/order.h"

static int by_pid_then_start(const void *left, const void *right)
{
    const Process *a = *(Process *const *)left, *b = *(Process *const *)right;
    return COMPARE(a->pid, b->pid) ?: COMPARE(a->start_ns, b->start_ns);
}

/* The last to have had the row's pid by then, or null. */
static Process *owner_of(const GPtrArray *sorted, const HardwareCount *row)
{
    const Process *key = &(Process){.pid = row->pid, .start_ns = row->time_ns};
    size_t low = 0, high = sorted->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_pid_then_start(&sorted->pdata[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    Process *process = low > 0 ? sorted->pdata[low - 1] : nullptr;
    return process != nullptr && process->pid == row->pid ? process : nullptr;
}

/* Moves `count` from what is `left` of the total to a process's own. */
static void take(int64_t *own, int64_t *left, int64_t count)
{
    if (count < 0 || count > *left)
        return;
    *own = MAX(*own, 0) + count;
    *left -= count;
}

static void share_out(Recording *recording, HardwareCount left)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new((guint)recording->process_count);
    for (size_t i = 0; i < recording->process_count; i++)
        g_ptr_array_add(sorted, &recording->processes[i]);
    g_ptr_array_sort(sorted, by_pid_then_start);
    for (size_t i = 0; i + 1 < recording->counter_row_count; i++) {
        const HardwareCount *row = &recording->counter_rows[i];
        Process *owner = owner_of(sorted, row);
        if (owner != nullptr) {
            take(&owner->usage.instructions, &left.instructions, row->instructions);
            take(&owner->usage.cycles, &left.cycles, row->cycles);
        }
    }
    /* The rest is the command's own, and that of any process that was missed. */
    Usage *command = &recording->processes[0].usage;
    take(&command->instructions, &left.instructions, left.instructions);
    take(&command->cycles, &left.cycles, left.cycles);
}

void hardware_counts_merge(Recording *recording)
{
    size_t count = recording->counter_row_count;
    /* The totals come last. Without them, the rest may be only a part. */
    if (count > 0 && recording->counter_rows[count - 1].pid == UNKNOWN)
        share_out(recording, recording->counter_rows[count - 1]);
    g_clear_pointer(&recording->counter_rows, g_free);
    recording->counter_row_count = 0;
}
