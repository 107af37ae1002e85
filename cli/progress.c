#include "cli/progress.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/locks.h"
#include "report/format/terminal.h"

struct Progress {
    GThread *thread; /* Null where nobody is watching */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    const char *activity; /* Null once stopped */
};

static void *show_progress(void *data)
{
    Progress *progress = data;
    int room = terminal_of(stderr).width - 1, shown = 0;
    int64_t start_ns = clock_now_ns();
    pthread_mutex_lock(&progress->mutex);
    for (int ticks = 1; progress->activity != nullptr;) {
        if (cond_wait_until(&progress->changed, &progress->mutex, start_ns + ticks * NS_PER_S) ||
            progress->activity == nullptr)
            continue;
        g_autofree char *line =
            g_strdup_printf("buildstat: %s... %ds", progress->activity, ticks++);
        shown = MIN(MAX(shown, (int)strlen(line)), room);
        fprintf(stderr, "\r%-*.*s", shown, shown, line);
    }
    pthread_mutex_unlock(&progress->mutex);
    if (shown > 0)
        fprintf(stderr, "\r%*s\r", shown, "");
    return nullptr;
}

Progress *progress_start(const char *activity)
{
    Progress *progress = g_new0(Progress, 1);
    progress->activity = activity;
    pthread_mutex_init(&progress->mutex, nullptr);
    pthread_cond_init(&progress->changed, nullptr);
    if (tcgetpgrp(STDERR_FILENO) == getpgrp())
        progress->thread = g_thread_try_new("progress", show_progress, progress, nullptr);
    errno = 0; /* or the want of a stack would be taken for a failed allocation */
    return progress;
}

void progress_set(Progress *progress, const char *activity)
{
    pthread_mutex_lock(&progress->mutex);
    progress->activity = activity;
    pthread_cond_signal(&progress->changed);
    pthread_mutex_unlock(&progress->mutex);
}

void progress_stop(Progress *progress)
{
    progress_set(progress, nullptr);
    if (progress->thread != nullptr)
        g_thread_join(progress->thread);
    pthread_cond_destroy(&progress->changed);
    pthread_mutex_destroy(&progress->mutex);
    g_free(progress);
}
