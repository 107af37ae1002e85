/* The writes that the whole build cancelled. wait4 does not tell of them, but the kernel adds a
 * child's to those of whoever reaps it. This covers processes that the capture misses, and the
 * unlinked files that one closes after its last stop under ptrace. */
#include "collectors/collector.h"
#include "collectors/kernel_text.h"
#include "collectors/process_files.h"

typedef struct {
    ProcDirectory command;
    pid_t reaper;          /* the command's parent */
    int64_t earlier_bytes; /* what that had reaped before the build */
} Cancelled;

static int64_t reaped_bytes(pid_t pid)
{
    Usage with_children = USAGE_UNKNOWN;
    ProcDirectory directory = process_directory(pid);
    thread_read_io(&directory, &with_children);
    return with_children.cancelled_write_bytes - process_read_usage(pid).cancelled_write_bytes;
}

static void *open_cancelled(const Build *build, Recorder *, Host *)
{
    char status[1024];
    Cancelled cancelled = {.command = process_directory(build->pid)};
    kernel_read(cancelled.command.path, "status", status, sizeof status);
    cancelled.reaper = (pid_t)kernel_field(status, "PPid");
    if (process_read_usage(cancelled.reaper).cancelled_write_bytes == UNKNOWN)
        return nullptr;
    cancelled.earlier_bytes = reaped_bytes(cancelled.reaper);
    return g_memdup2(&cancelled, sizeof cancelled);
}

static void collect_cancelled(void *state, Sample *sample)
{
    Cancelled *cancelled = state;
    Usage tree = USAGE_UNKNOWN;
    thread_read_io(&cancelled->command, &tree);
    sample->cancelled_write_bytes =
        tree.cancelled_write_bytes != UNKNOWN
            ? tree.cancelled_write_bytes
            : MAX(reaped_bytes(cancelled->reaper) - cancelled->earlier_bytes, 0);
}

const CollectorOps CANCELLED_WRITE_COLLECTOR = {open_cancelled, collect_cancelled, nullptr, g_free};
