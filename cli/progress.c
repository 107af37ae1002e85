#include "cli/progress.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "report/format/terminal.h"

static void *redraw_each_second(void *data)
{
    Progress *progress = data;
    int room = terminal_of(stderr).width - 1, shown = 0;
    for (int seconds = 1; worker_sleep(&progress->worker, NS_PER_S); seconds++) {
        g_autofree char *line =
            g_strdup_printf("buildstat: %s... %ds", progress->activity, seconds);
        shown = MIN(MAX(shown, (int)strlen(line)), room);
        fprintf(stderr, "\r%-*.*s", shown, shown, line);
    }
    if (shown > 0)
        fprintf(stderr, "\r%*s\r", shown, "");
    return nullptr;
}

void progress_show(Progress *progress, const char *activity)
{
    progress->activity = activity;
    Worker *worker = &progress->worker;
    if (worker->thread == nullptr && tcgetpgrp(STDERR_FILENO) == getpgrp())
        worker->thread = g_thread_try_new("progress", redraw_each_second, progress, nullptr);
    errno = 0; /* or a thread that could not start would later pass for a failed allocation */
}

void progress_clear(Progress *progress)
{
    worker_stop(&progress->worker);
}
