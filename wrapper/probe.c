#include "wrapper/probe.h"

#include <signal.h>
#include <unistd.h>

#include "recording/error.h"
#include "wrapper/watch.h"

bool capture_is_available(const CaptureOps *method, GError **error)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid < 0)
        return fail_errno(error, "cannot start a process");
    while (pid == 0)
        pause();
    Recorder *recorder = recorder_create(NULL, NULL);
    Watch watch;
    bool available = watch_start(&watch, pid, method, recorder, error);
    kill(pid, SIGKILL);
    watch_finish(&watch);
    recorder_close(recorder, NULL, NULL);
    return available;
}
