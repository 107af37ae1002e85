#include "wrapper/session.h"

#include <sys/wait.h>
#include <unistd.h>

#include "collectors/process_files.h"
#include "recording/error.h"
#include "wrapper/launch.h"
#include "wrapper/signals.h"

/* Daemons and forgotten children are charged with what they have used so far. */
static void end_survivors(Recorder *recorder, int64_t end_ns)
{
    g_autoptr(GArray) survivors = recorder_live_processes(recorder);
    for (guint i = 0; i < survivors->len; i++) {
        const LiveProcess *survivor = &g_array_index(survivors, LiveProcess, i);
        Usage usage = process_read_usage(survivor->pid);
        recorder_exit(recorder, survivor->id, end_ns, UNKNOWN, &usage);
    }
}

static void note_outcome(Run *run, const Watch *watch, Recorder *recorder)
{
    Usage reaped = usage_from_rusage(&watch->usage);
    run->wall_ns = recorder_time_ns(recorder, watch->end_ns);
    run->wait_status = watch->wait_status;
    run->reaped_cpu_ns = reaped.cpu_ns;
    run->reaped_read_bytes = reaped.read_bytes;
    run->reaped_write_bytes = reaped.write_bytes;
    run->reaped_major_faults = reaped.major_faults;

    /* rusage would give the peak of whatever started buildstat, where that is higher. */
    Usage own = USAGE_UNKNOWN;
    ProcDirectory self = process_directory(getpid());
    thread_read_status(&self, &own);
    run->recorder_peak_rss_bytes = own.peak_rss_bytes;
}

typedef struct {
    const Session *session;
    Launch launch;
    Witness witness;
    Watch watch;
    Placement *placement;
    Recorder *recorder; /* or NULL */
    Run run;
} Running;

/* The command can be signalled, and even stopped, before its exec. */
static int start_command(Running *running, Relay *relay)
{
    launch_release(&running->launch);
    relay_until(relay, running->launch.socket);
    return launch_result(&running->launch);
}

static void run_unrecorded(Running *running, Outcome *outcome)
{
    g_autoptr(Relay) relay = relay_new(&running->watch, &running->witness);
    outcome->exec_errno = start_command(running, relay);
    relay_until(relay, -1);
    watch_finish(&running->watch);
}

static void run_recorded(Running *running, Outcome *outcome)
{
    const Session *session = running->session;
    Recorder *recorder = running->recorder;
    g_autofree char *directory = getcwd(NULL, 0);
    Run *run = &running->run;
    row_clear(TABLE_RUN, run);
    run->version = BUILDSTAT_VERSION;
    run->directory = directory;
    run->method = running->watch.method;
    run->cgroup = placement_version(running->placement);
    run->started_unix_s = time(NULL);

    Sampler *sampler = sampler_open(placement_build(running->placement), recorder,
                                    session->listener, session->data);
    g_autoptr(Relay) relay = relay_new(&running->watch, &running->witness);
    recorder_begin(recorder, run, session->argv, running->launch.pid);
    outcome->exec_errno = start_command(running, relay);
    if (outcome->exec_errno == 0) {
        recorder_publish(recorder);
        sampler_start(sampler);
        session->started(session->data);
    }
    relay_until(relay, -1);
    watch_finish(&running->watch);
    sampler_close(sampler);
    note_outcome(run, &running->watch, recorder);
    end_survivors(recorder, run->wall_ns);
    recorder_close(g_steal_pointer(&running->recorder), run, &outcome->recording_error);
}

static bool prepare(Running *running, GError **error)
{
    const Session *session = running->session;
    pid_t pid = running->launch.pid;
    running->recorder = session->create_recorder(session->data, error);
    bool placed = *error == NULL && placement_complete(running->placement, error);
    if (placed && watch_start(&running->watch, pid, session->method, running->recorder, error))
        return true;
    launch_abort(&running->launch);
    if (placed)
        watch_finish(&running->watch);
    else
        waitpid(pid, NULL, 0);
    return false;
}

bool session_run(const Session *session, Outcome *outcome, GError **error)
{
    *outcome = (Outcome){0};
    if (!launch_prepare(error))
        return false;
    g_autoptr(Placement) placement = placement_new(&session->rehearsal);
    Running running = {.session = session, .placement = placement};
    if (!launch_fork(&running.launch, session->argv, placement, error))
        return false;
    running.witness = witness_start(session->argv);
    bool prepared = prepare(&running, error);
    if (prepared && running.recorder != NULL)
        run_recorded(&running, outcome);
    else if (prepared)
        run_unrecorded(&running, outcome);
    else if (running.recorder != NULL)
        recorder_close(running.recorder, NULL, NULL);
    outcome->wait_status = running.watch.wait_status;
    witness_dismiss(&running.witness);
    return prepared;
}
