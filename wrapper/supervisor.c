/* This runs in the process that the caller waits on, which is the command's parent. From the
 * command's start to its own end, it only waits and relays signals. All other work is its
 * children's, so that the OOM killer has no reason to pick it. */
#include "wrapper/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "wrapper/oom_score.h"
#include "wrapper/pending_signals.h"
#include "wrapper/recorder_process.h"

static void run_command(Launch *launch, RecorderProcess *recorder, SignalProbe *probe,
                        Outcome *outcome)
{
    if (recorder->needs_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    Relay *relay = relay_new(launch->pid, &recorder->child, probe);
    launch_release(launch);
    /* The command can be signalled, and even stopped, before its exec. */
    relay_until(relay, launch->socket);
    outcome->exec_errno = launch_result(launch);
    recorder_process_announce(recorder, outcome->exec_errno);
    oom_score_lower();
    CommandEnd end = relay_finish(relay);
    outcome->wait_status = end.wait_status;
    recorder_process_finish(recorder, &end);
}

/* Those that would end us. Any that are pending were meant for the build. */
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

/* Returns the wait status of the child that did it. Where none can be had, we do it ourselves. */
static int conclude(const Session *session, const RecorderProcess *recorder, Placement *placement)
{
    sigset_t signals = ending_signals();
    /* Being far larger, the recorder is the first of us that the OOM killer takes. */
    if (recorder->child.wait_status != 0)
        oom_score_lower();
    Child child = {.pid = child_fork()};
    if (child.pid == 0)
        oom_score_raise();
    if (child.pid > 0) {
        child_await(&child, signals);
        bool cut_short =
            WIFSIGNALED(child.wait_status) && sigismember(&signals, WTERMSIG(child.wait_status));
        return cut_short ? 0 : child.wait_status;
    }
    placement_clear(placement);
    if (child.pid == 0)
        sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    g_autoptr(GError) trouble = nullptr;
    g_autofree char *path = recorder_process_result(recorder, &trouble);
    session->conclude(session->data, path, trouble);
    if (child.pid == 0)
        exit(EXIT_SUCCESS);
    return 0;
}

bool session_run(const Session *session, Outcome *outcome, GError **error)
{
    *outcome = (Outcome){};
    if (!launch_prepare(error))
        return false;
    Placement placement = {.requested = session->requested};
    Launch launch;
    if (!launch_fork(&launch, session->argv, &placement, error)) {
        placement_clear(&placement);
        return false;
    }
    SignalProbe probe = signal_probe_start(session->argv);
    RecorderProcess recorder;
    bool prepared = placement_complete(&placement, error) &&
                    recorder_process_start(&recorder, session, &launch, &placement, error);
    if (prepared)
        run_command(&launch, &recorder, &probe, outcome);
    else
        launch_abort(&launch);
    signal_probe_stop(&probe);
    if (prepared && outcome->exec_errno == 0)
        outcome->conclusion_status = conclude(session, &recorder, &placement);
    else
        placement_clear(&placement);
    return prepared;
}
