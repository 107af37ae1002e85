#include "cli/progress.h"

#include <string.h>
#include <unistd.h>

#include "report/format/terminal.h"

#define TICK_US G_USEC_PER_SEC

struct Progress {
    GThread *thread; /* NULL where nobody is watching */
    GMutex mutex;
    GCond changed;
    const char *activity; /* NULL once stopped */
};

static void *show_progress(void *data)
{
    Progress *progress = data;
    int room = terminal_of(stderr).width - 1, shown = 0;
    int64_t start_us = g_get_monotonic_time();
    g_mutex_lock(&progress->mutex);
    for (int ticks = 1; progress->activity != NULL;) {
        if (g_cond_wait_until(&progress->changed, &progress->mutex, start_us + ticks * TICK_US) ||
            progress->activity == NULL)
            continue;
        g_autofree char *line =
            g_strdup_printf("buildstat: %s... %ds", progress->activity, ticks++);
        shown = MIN(MAX(shown, (int)strlen(line)), room);
        fprintf(stderr, "\r%-*.*s", shown, shown, line);
    }
    g_mutex_unlock(&progress->mutex);
    if (shown > 0)
        fprintf(stderr, "\r%*s\r", shown, "");
    return NULL;
}

Progress *progress_start(const char *activity)
{
    Progress *progress = g_new0(Progress, 1);
    progress->activity = activity;
    g_mutex_init(&progress->mutex);
    g_cond_init(&progress->changed);
    if (tcgetpgrp(STDERR_FILENO) == getpgrp())
        progress->thread = g_thread_try_new("progress", show_progress, progress, NULL);
    return progress;
}

void progress_set(Progress *progress, const char *activity)
{
    g_mutex_lock(&progress->mutex);
    progress->activity = activity;
    g_cond_signal(&progress->changed);
    g_mutex_unlock(&progress->mutex);
}

void progress_stop(Progress *progress)
{
    progress_set(progress, NULL);
    if (progress->thread != NULL)
        g_thread_join(progress->thread);
    g_cond_clear(&progress->changed);
    g_mutex_clear(&progress->mutex);
    g_free(progress);
}
