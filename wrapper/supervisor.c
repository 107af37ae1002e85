/* This runs in the process that the caller waits on, which is the command's parent. From the
 * command's start to its own end, it only waits and relays signals. All other work is its
 * children's, so that the OOM killer has no reason to pick it. */
#include "wrapper/supervisor.h"

#include <sys/wait.h>
#include <unistd.h>

#include "wrapper/oom_score.h"
#include "wrapper/pending_signals.h"
#include "wrapper/recorder_process.h"
#include "wrapper/signal_probe.h"

static void run_command(const Child *command, Child *recorder, const Child *probe,
                        RunOutcome *outcome)
{
    Relay *relay = relay_new(command->pid, recorder, probe);
    launch_close_inherited();
    child_send(command, "", 1); /* lets it exec */
    /* The command can be signalled, and even stopped, before its exec. */
    relay_until(relay, command->socket);
    child_receive(command, &outcome->exec_errno, sizeof outcome->exec_errno);
    close(command->socket);
    child_send(recorder, &outcome->exec_errno, sizeof outcome->exec_errno);
    oom_score_lower();
    CommandEnd end = relay_finish(relay);
    outcome->wait_status = end.wait_status;
    child_send(recorder, &end, sizeof end);
    child_await(recorder, (sigset_t){});
}

/* The signals that would end us, unless the caller ignores them. Any that are pending were meant
 * for the build. */
static sigset_t ending_signals(void)
{
    static const int ENDING[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0};
    sigset_t signals = signal_set(ENDING);
    discard_pending(&signals);
    for (const int *signal = ENDING; *signal != 0; signal++) {
        struct sigaction callers;
        if (sigaction(*signal, nullptr, &callers) == 0 && callers.sa_handler == SIG_IGN)
            sigdelset(&signals, *signal);
    }
    return signals;
}

static void summarise(const RunRequest *request, const Child *recorder)
{
    g_autoptr(GError) trouble = nullptr;
    g_autofree char *path = recorder_process_result(recorder, &trouble);
    request->summarise(request->data, path, trouble);
}

/* A child removes the cgroups and prints the summary, and its wait status is returned. If no child
 * can be started, we do that ourselves. */
static int finish(const RunRequest *request, const Child *recorder, Placement *placement)
{
    sigset_t signals = ending_signals();
    /* If the OOM killer took the recorder, which is far larger, it may take us next. */
    if (recorder->wait_status != 0)
        oom_score_lower();
    Child child = {.pid = child_fork()};
    if (child.pid < 0) {
        placement_clear(placement);
        summarise(request, recorder);
        return 0;
    }
    if (child.pid == 0) {
        oom_score_raise();
        placement_clear(placement);
        sigprocmask(SIG_UNBLOCK, &signals, nullptr);
        summarise(request, recorder);
        exit(EXIT_SUCCESS);
    }
    child_await(&child, signals);
    bool cut_short =
        WIFSIGNALED(child.wait_status) && sigismember(&signals, WTERMSIG(child.wait_status));
    return cut_short ? 0 : child.wait_status;
}

/* Runs the command that has been forked, unless it cannot be placed or recorded. */
static bool supervise(const RunRequest *request, const Child *command, Placement *placement,
                      Child *recorder, RunOutcome *outcome, GError **error)
{
    Child probe = signal_probe_start(request->argv);
    bool ready = placement_complete(placement, error) &&
                 recorder_process_start(recorder, request, command, placement, error);
    if (ready)
        run_command(command, recorder, &probe, outcome);
    else
        child_stop(command);
    child_stop(&probe);
    return ready;
}

bool supervisor_run(const RunRequest *request, RunOutcome *outcome, GError **error)
{
    *outcome = (RunOutcome){};
    Placement placement = {.requested = request->limits};
    Child command;
    Child recorder;
    bool started = launch_prepare(error) &&
                   launch_fork(&command, request->argv, &placement, error) &&
                   supervise(request, &command, &placement, &recorder, outcome, error);
    if (started && outcome->exec_errno == 0)
        outcome->summary_status = finish(request, &recorder, &placement);
    else
        placement_clear(&placement);
    return started;
}
