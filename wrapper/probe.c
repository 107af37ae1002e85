#include "wrapper/probe.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "wrapper/children.h"
#include "wrapper/placement.h"

bool capture_is_available(const CollectorOps *method, GError **error)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = child_idle(fork(), error);
    if (pid < 0)
        return false;
    Recorder *recorder = recorder_create(nullptr, nullptr);
    Build build = {.pid = pid};
    Capture capture;
    bool available = capture_open(&capture, method, &build, recorder, error);
    kill(pid, SIGKILL);
    if (available) {
        capture_stop(&capture);
        capture_close(&capture);
    }
    waitpid(pid, nullptr, 0);
    recorder_close(recorder, nullptr, nullptr);
    return available;
}

bool placement_is_possible(const RequestedLimits *requested, GError **error)
{
    g_auto(Placement) placement = {.requested = *requested};
    pid_t pid = child_idle(placement_fork(&placement), error);
    bool placed = pid > 0 && placement_complete(&placement, error);
    child_kill(pid);
    const char *const *obstacles = placement.obstacles;
    return placed &&
           (placement_version(&placement) != nullptr ||
            fail(error, "%s", obstacles[HIERARCHY_MEMORY] ?: obstacles[HIERARCHY_UNIFIED]));
}
