/* This runs in the process that the caller waits on, which is the command's parent. While the build
 * runs, it only waits and relays signals. */
#include "wrapper/session.h"

#include <sys/prctl.h>

#include "wrapper/footprint.h"
#include "wrapper/recorder_process.h"

static void run_command(Launch *launch, RecorderProcess *recorder, Witness *witness,
                        Outcome *outcome)
{
    if (recorder->needs_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    Relay *relay = relay_new(launch->pid, &recorder->child, witness);
    launch_release(launch);
    /* The command can be signalled, and even stopped, before its exec. */
    relay_until(relay, launch->socket);
    outcome->exec_errno = launch_result(launch);
    recorder_process_announce(recorder, outcome->exec_errno);
    footprint_shrink();
    CommandEnd end = relay_finish(relay);
    outcome->wait_status = end.wait_status;
    recorder_process_finish(recorder, &end, outcome);
}

bool session_run(const Session *session, Outcome *outcome, GError **error)
{
    *outcome = (Outcome){0};
    if (!launch_prepare(error))
        return false;
    g_autoptr(Placement) placement = placement_new(&session->rehearsal);
    Launch launch;
    if (!launch_fork(&launch, session->argv, placement, error))
        return false;
    Witness witness = witness_start(session->argv);
    RecorderProcess recorder;
    bool prepared = placement_complete(placement, error) &&
                    recorder_process_start(&recorder, session, &launch, placement, error);
    if (prepared)
        run_command(&launch, &recorder, &witness, outcome);
    else
        launch_abort(&launch);
    witness_dismiss(&witness);
    return prepared;
}
