#include "wrapper/watch.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recording/clock.h"
#include "recording/error.h"

const CaptureOps *const CAPTURE_METHODS[] = {&BPF_CAPTURE, &PTRACE_CAPTURE, &SAMPLE_CAPTURE, NULL};

static const CaptureOps *open_capture(Watch *watch, void **state)
{
    g_autoptr(GError) refusal = NULL;
    for (const CaptureOps *const *method = CAPTURE_METHODS; *method != NULL; method++) {
        if (watch->recorder == NULL || (watch->wanted != NULL && *method != watch->wanted))
            continue;
        g_autoptr(GError) previous = g_steal_pointer(&refusal);
        *state = (*method)->open(watch->pid, watch->recorder, &refusal);
        if (*state != NULL && *method == &SAMPLE_CAPTURE)
            recorder_blind_spot(watch->recorder,
                                "Processes were sampled, so short ones were missed%s%s. "
                                "`buildstat doctor` says how to see them all.",
                                previous != NULL ? ": " : "",
                                previous != NULL ? previous->message : "");
        if (*state != NULL)
            return *method;
    }
    if (watch->wanted != NULL && refusal != NULL)
        fail(&watch->error, "%s capture is not available: %s", watch->wanted->name,
             refusal->message);
    return NULL;
}

static void announce(Watch *watch, CommandState state)
{
    watch->state = state;
    eventfd_write(watch->changed_fd, 1);
}

static void wait_for_command(Watch *watch, const CaptureOps *capture, void *state)
{
    for (;;) {
        int status;
        pid_t pid = wait4(-1, &status, __WALL | WUNTRACED | WCONTINUED, &watch->usage);
        if (pid < 0 && errno == EINTR)
            continue;
        g_assert(pid > 0); /* the command is our child until we have seen it end */
        bool artefact = capture != NULL && capture->child_changed != NULL &&
                        capture->child_changed(state, pid, status, &watch->usage);
        if (pid != watch->pid || artefact)
            continue;
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            watch->end_ns = clock_now_ns();
            watch->wait_status = status;
            announce(watch, COMMAND_ENDED);
            return;
        }
        if (WIFSTOPPED(status))
            announce(watch, WSTOPSIG(status) == SIGTSTP ? COMMAND_SUSPENDED : COMMAND_STOPPED);
        else
            announce(watch, COMMAND_RUNNING);
    }
}

static void *capture_until_ended(void *data)
{
    Watch *watch = data;
    void *state = NULL;
    const CaptureOps *capture = open_capture(watch, &state);
    watch->method = capture != NULL ? capture->name : NULL;
    g_async_queue_push(watch->ready, watch);
    wait_for_command(watch, capture, state);
    if (capture != NULL)
        capture->close(state);
    return NULL;
}

bool watch_start(Watch *watch, pid_t pid, const CaptureOps *wanted, Recorder *recorder,
                 GError **error)
{
    *watch = (Watch){.pid = pid,
                     .changed_fd = eventfd(0, EFD_CLOEXEC),
                     .wanted = wanted,
                     .recorder = recorder,
                     .ready = g_async_queue_new()};
    if (watch->changed_fd < 0)
        return fail_errno(error, "cannot watch the build");
    watch->thread = g_thread_try_new("watch", capture_until_ended, watch, error);
    if (watch->thread == NULL)
        return false;
    g_async_queue_pop(watch->ready);
    if (watch->error == NULL)
        return true;
    g_propagate_error(error, watch->error);
    return false;
}

void watch_finish(Watch *watch)
{
    if (watch->thread != NULL)
        g_thread_join(watch->thread);
    else
        waitpid(watch->pid, NULL, 0);
    g_async_queue_unref(watch->ready);
    close(watch->changed_fd);
}
