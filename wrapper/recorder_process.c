#include "wrapper/recorder_process.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "collectors/capture.h"
#include "collectors/proc/usage.h"
#include "wrapper/governor/governor.h"
#include "wrapper/missing_program.h"

/* What the recorder tells its parent. */
typedef struct {
    enum { NOTICE_NONE, NOTICE_READY, NOTICE_PUBLISHED, NOTICE_FAILED } kind;
    bool needs_subreaper;
    char text[2 * PATH_MAX]; /* the recording's path, or the error */
} Notice;

typedef struct {
    const RunRequest *request;
    const Placement *placement;
    const Child *self;
    char *path;
    Recorder *recorder;
    Governor *governor; /* or null */
    Capture capture;
} RecorderState;

static void notify(const RecorderState *state, int kind, const char *text)
{
    const CollectorOps *method = state->capture.method;
    Notice notice = {.kind = kind, .needs_subreaper = method != nullptr && method->needs_subreaper};
    g_strlcpy(notice.text, text, sizeof notice.text);
    child_send(state->self, &notice, offsetof(Notice, text) + strlen(notice.text) + 1);
}

static void note_outcome(Run *run, const CommandEnd *end, Recorder *recorder)
{
    Usage reaped = usage_from_rusage(&end->usage);
    run->wall_ns = recorder_time_ns(recorder, end->time_ns);
    run->started_unix_us = unix_ns_at(recorder, 0) / NS_PER_US;
    run->wait_status = end->wait_status;
    run->reaped_cpu_ns = reaped.cpu_ns;
    run->reaped_read_bytes = reaped.read_bytes;
    run->reaped_write_bytes = reaped.write_bytes;
    run->reaped_major_faults = reaped.major_faults;

    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    run->recorder_peak_rss_bytes = usage_from_rusage(&own).peak_rss_bytes;
}

static void record(RecorderState *state, GError **error)
{
    const RunRequest *request = state->request;
    Recorder *recorder = state->recorder;
    g_autofree char *directory = getcwd(nullptr, 0);
    Run run;
    row_clear(TABLE_RUN, &run);
    run.version = BUILDSTAT_VERSION;
    run.directory = directory;
    run.method = state->capture.method != nullptr ? state->capture.method->name : nullptr;
    run.cgroup = placement_version(state->placement);
    run.is_governed = state->governor != nullptr;
    run.started_unix_s = time(nullptr);
    run.started_unix_us = g_get_real_time(); /* until the clock has started */

    Sampler *sampler = sampler_open(&state->capture.context, request->listener);
    daemons_attach(state->capture.daemons, (pid_t *)request->attached->data,
                   request->attached->len);
    run.files = state->capture.context.files;
    recorder_begin(recorder, &run, request->argv);
    notify(state, NOTICE_READY, "");
    /* Leave the build's process group, so that Ctrl-Z does not stop the tracer. If we were stopped
     * just before leaving, only our parent could continue us, and until now it was not watching. */
    setpgid(0, 0);

    int exec_errno;
    if (child_receive(state->self, &exec_errno, sizeof exec_errno) && exec_errno == 0) {
        recorder_publish(recorder);
        notify(state, NOTICE_PUBLISHED, state->path);
        sampler_start(sampler);
        request->started(request->data);
    }
    CommandEnd end;
    if (!child_receive(state->self, &end, sizeof end))
        _exit(EXIT_FAILURE); /* the parent was killed, and the recording stays incomplete */
    capture_stop(&state->capture);
    g_clear_pointer(&state->governor, governor_free);
    sampler_stop(sampler);
    capture_close(&state->capture);
    note_outcome(&run, &end, recorder);
    run.stopped_ns = state->capture.context.traced.stopped_ns;
    run.shed = state->capture.context.traced.shed;
    CollectorContext context = {.recorder = recorder, .files_wanted = request->files};
    g_autofree char *missing =
        end.wait_status != 0 ? missing_program_find(&context, request->argv, run.directory ?: "")
                             : nullptr;
    run.missing_program = missing;
    recorder_close(recorder, &run, error);
    request->ended();
}

static bool open_capture(RecorderState *state, GError **error)
{
    const RunRequest *request = state->request;
    const Holder *holder = state->governor != nullptr ? governor_holder(state->governor) : nullptr;
    return capture_open(&state->capture, request->method, request->files, holder,
                        &state->placement->build, state->recorder, error);
}

static void run_recorder(RecorderState *state)
{
    const RunRequest *request = state->request;
    g_autoptr(GError) error = nullptr;
    Plan *plan =
        request->make_plan != nullptr ? request->make_plan(request->data, &error) : nullptr;
    if (error == nullptr)
        state->recorder = request->create_recorder(request->data, &state->path, &error);
    launch_close_inherited();
    /* Not sooner: libproc2's descriptors stay open on exec, and would pass for inherited. */
    if (plan != nullptr)
        state->governor = governor_new(plan, &state->placement->build, &state->capture.context);
    if (state->recorder == nullptr && error == nullptr)
        notify(state, NOTICE_READY, "");
    else if (error == nullptr && open_capture(state, &error))
        record(state, &error);
    else if (state->recorder != nullptr)
        recorder_close(state->recorder, nullptr, nullptr);
    if (error != nullptr)
        notify(state, NOTICE_FAILED, error->message);
    g_clear_pointer(&state->governor, governor_free);
    g_free(state->path);
}

static void explain_end(const Child *process, const Notice *last, GError **error)
{
    int status = process->wait_status;
    if (last->kind == NOTICE_FAILED)
        fail(error, "%s", last->text);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        fail(error, "the recorder was killed, as happens when memory runs out");
    else if (status != 0)
        fail(error, "the recorder crashed");
}

bool recorder_process_start(Child *process, const RunRequest *request, const Child *command,
                            const Placement *placement, GError **error)
{
    if (!child_start(process, error))
        return false;
    if (process->pid == 0) {
        close(command->socket);
        run_recorder(&(RecorderState){.request = request, .placement = placement, .self = process});
        exit(EXIT_SUCCESS);
    }
    Notice notice = {.kind = NOTICE_NONE};
    child_receive(process, &notice, sizeof notice);
    if (notice.kind == NOTICE_READY) {
        if (notice.needs_subreaper)
            prctl(PR_SET_CHILD_SUBREAPER, 1);
        return true;
    }
    child_await(process, (sigset_t){});
    close(process->socket);
    explain_end(process, &notice, error);
    return false;
}

char *recorder_process_result(const Child *process, GError **error)
{
    char *path = nullptr;
    Notice notice = {.kind = NOTICE_NONE};
    while (child_receive(process, &notice, sizeof notice)) {
        if (notice.kind == NOTICE_PUBLISHED)
            path = g_strdup(notice.text);
    }
    explain_end(process, &notice, error);
    return path;
}
