#include "cli/progress.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "report/format/terminal.h"

struct Progress {
    GThread *thread; /* null where nobody is watching */
    const char *_Atomic activity;
    sem_t stopped;
};

static void *show_progress(void *data)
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

Progress *progress_start(const char *activity)
{
    Progress *progress = g_new0(Progress, 1);
    progress->activity = activity;
    sem_init(&progress->stopped, 0, 0);
    if (tcgetpgrp(STDERR_FILENO) == getpgrp())
        progress->thread = g_thread_try_new("progress", show_progress, progress, nullptr);
    errno = 0; /* or a thread that could not start would later pass for a failed allocation */
    return progress;
}

void progress_set(Progress *progress, const char *activity)
{
    progress->activity = activity;
}

void progress_stop(Progress *progress)
{
    sem_post(&progress->stopped);
    if (progress->thread != nullptr)
        g_thread_join(progress->thread);
    sem_destroy(&progress->stopped);
    g_free(progress);
}
