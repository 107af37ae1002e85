#include "cli/progress.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "report/format/terminal.h"

static void *redraw_each_second(void *data)
{
    Progress *progress = data;
    int room = terminal_of(stderr).width - 1, shown = 0;
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec++;
    for (int seconds = 1; sem_clockwait(&progress->stopped, CLOCK_MONOTONIC, &due) != 0;
         due.tv_sec++) {
        g_autofree char *line =
            g_strdup_printf("buildstat: %s... %ds", progress->activity, seconds++);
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
    if (progress->thread == nullptr && tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        sem_init(&progress->stopped, 0, 0);
        progress->thread = g_thread_try_new("progress", redraw_each_second, progress, nullptr);
    }
    errno = 0; /* or a thread that could not start would later pass for a failed allocation */
}

void progress_clear(Progress *progress)
{
    if (progress->thread != nullptr) {
        sem_post(&progress->stopped);
        g_thread_join(progress->thread);
    }
}
