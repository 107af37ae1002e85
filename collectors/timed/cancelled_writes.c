/* The writes that the whole build cancelled. wait4 does not tell of them, but the kernel adds a
 * child's to those of whoever reaps it. This covers processes that the capture misses, and the
 * unlinked files that one closes after its last stop under ptrace. */
#include <unistd.h>

#include "collectors/collector.h"
#include "collectors/proc/usage.h"

typedef struct {
    ProcPath command;
    int64_t earlier_bytes; /* what the command's parent had reaped before the build */
} Cancelled;

/* Of the children that the command's parent, which is also ours, has reaped. */
static int64_t reaped_bytes(void)
{
    int64_t all_bytes = proc_read_io(process_directory(getppid()).path).cancelled_write_bytes;
    int64_t own_bytes = process_read_usage(getppid()).cancelled_write_bytes;
    return own_bytes != UNKNOWN ? all_bytes - own_bytes : UNKNOWN;
}

static void *open_cancelled(CollectorContext *context, GError **)
{
    Cancelled cancelled = {process_directory(context->command.pid), reaped_bytes()};
    return cancelled.earlier_bytes != UNKNOWN ? g_memdup2(&cancelled, sizeof cancelled) : nullptr;
}

static void collect_cancelled(void *state, Sample *sample)
{
    Cancelled *cancelled = state;
    sample->cancelled_write_bytes = proc_read_io(cancelled->command.path).cancelled_write_bytes;
    if (sample->cancelled_write_bytes == UNKNOWN)
        sample->cancelled_write_bytes = MAX(reaped_bytes() - cancelled->earlier_bytes, 0);
}

const CollectorOps CANCELLED_WRITE_COLLECTOR = {.open = open_cancelled,
                                                .collect = collect_cancelled};
