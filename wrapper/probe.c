#include "wrapper/probe.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "wrapper/placement.h"

/* Takes the result of a fork. The child never returns, and waits to be killed. */
static bool idle_in_child(pid_t pid, GError **error)
{
    if (pid != 0)
        return pid > 0 || fail_errno(error, "cannot start a process");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;)
        pause();
}

bool capture_is_available(const CaptureOps *method, GError **error)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (!idle_in_child(pid, error))
        return false;
    Recorder *recorder = recorder_create(nullptr, nullptr);
    Capture capture;
    bool available = capture_open(&capture, method, pid, recorder, error);
    kill(pid, SIGKILL);
    capture_close(&capture);
    waitpid(pid, nullptr, 0);
    recorder_close(recorder, nullptr, nullptr);
    return available;
}

bool placement_is_possible(const Rehearsal *rehearsal, GError **error)
{
    g_autoptr(Placement) placement = placement_new(rehearsal);
    pid_t pid = placement_fork(placement);
    if (!idle_in_child(pid, error))
        return false;
    bool placed = placement_complete(placement, error);
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    const char *obstacle = placed ? placement_obstacle(placement) : nullptr;
    return placed && (obstacle == nullptr || fail(error, "%s", obstacle));
}
