#include "wrapper/recorder_process.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/proc/usage.h"
#include "wrapper/children.h"
#include "wrapper/pending_signals.h"

/* What the recorder tells its parent. It is told the result of the exec, and then a CommandEnd. */
typedef struct {
    enum { NOTICE_NONE, NOTICE_READY, NOTICE_PUBLISHED, NOTICE_FAILED } kind;
    bool needs_subreaper;
    char text[2 * PATH_MAX]; /* the recording's path, or the error */
} Notice;

typedef struct {
    const Session *session;
    const Placement *placement;
    int socket;
    char *path;
    Recorder *recorder;
    Capture capture;
} Work;

static void tell(int socket, const void *message, size_t size)
{
    send(socket, message, size, MSG_NOSIGNAL);
}

static bool hear(int socket, void *message, size_t size)
{
    /* A peer that died with messages unread is reported once, ahead of those that it sent. */
    ssize_t length;
    while ((length = recv(socket, message, size, 0)) < 0 && (errno == EINTR || errno == ECONNRESET))
        continue;
    return length > 0;
}

static void notify(const Work *work, int kind, const char *text)
{
    const CollectorOps *method = work->capture.method;
    Notice notice = {.kind = kind, .needs_subreaper = method != nullptr && method->needs_subreaper};
    g_strlcpy(notice.text, text, sizeof notice.text);
    tell(work->socket, &notice, offsetof(Notice, text) + strlen(notice.text) + 1);
}

static void note_outcome(Run *run, const CommandEnd *end, Recorder *recorder)
{
    Usage reaped = usage_from_rusage(&end->usage);
    run->wall_ns = recorder_time_ns(recorder, end->time_ns);
    run->wait_status = end->wait_status;
    run->reaped_cpu_ns = reaped.cpu_ns;
    run->reaped_read_bytes = reaped.read_bytes;
    run->reaped_write_bytes = reaped.write_bytes;
    run->reaped_major_faults = reaped.major_faults;

    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    run->recorder_peak_rss_bytes = usage_from_rusage(&own).peak_rss_bytes;
}

static void record(Work *work, GError **error)
{
    const Session *session = work->session;
    Recorder *recorder = work->recorder;
    g_autofree char *directory = getcwd(nullptr, 0);
    Run run;
    row_clear(TABLE_RUN, &run);
    run.version = BUILDSTAT_VERSION;
    run.directory = directory;
    run.method = work->capture.method != nullptr ? work->capture.method->name : nullptr;
    run.cgroup = placement_version(work->placement);
    run.started_unix_s = time(nullptr);

    Sampler *sampler = sampler_open(&work->capture.context, session->listener, session->data);
    recorder_begin(recorder, &run, session->argv);
    notify(work, NOTICE_READY, "");
    /* Out of the job's group, so that what stops the job leaves the tracer running. Not sooner: a
     * stop that comes just before the move is undone only by a parent that watches for it. */
    setpgid(0, 0);

    int exec_errno;
    if (hear(work->socket, &exec_errno, sizeof exec_errno) && exec_errno == 0) {
        recorder_publish(recorder);
        notify(work, NOTICE_PUBLISHED, work->path);
        sampler_start(sampler);
        session->started(session->data);
    }
    CommandEnd end;
    if (!hear(work->socket, &end, sizeof end))
        _exit(EXIT_FAILURE); /* the parent was killed, and the recording stays incomplete */
    capture_stop(&work->capture);
    sampler_close(sampler);
    capture_close(&work->capture);
    note_outcome(&run, &end, recorder);
    recorder_close(recorder, &run, error);
    session->ended(session->data);
}

static void run_recorder(Work *work, Launch *launch)
{
    const Session *session = work->session;
    g_autoptr(GError) error = nullptr;
    work->recorder = session->create_recorder(session->data, &work->path, &error);
    launch_disown(launch);
    if (work->recorder == nullptr && error == nullptr)
        notify(work, NOTICE_READY, "");
    else if (error == nullptr && capture_open(&work->capture, session->method,
                                              &work->placement->build, work->recorder, &error))
        record(work, &error);
    else if (work->recorder != nullptr)
        recorder_close(work->recorder, nullptr, nullptr);
    if (error != nullptr)
        notify(work, NOTICE_FAILED, error->message);
    g_free(work->path);
}

static void explain_end(const RecorderProcess *process, const Notice *last, GError **error)
{
    int status = process->child.wait_status;
    if (last->kind == NOTICE_FAILED)
        fail(error, "%s", last->text);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        fail(error, "the recorder was killed, as happens when memory runs out");
    else if (status != 0)
        fail(error, "the recorder crashed");
}

bool recorder_process_start(RecorderProcess *process, const Session *session, Launch *launch,
                            const Placement *placement, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start the recorder");
    pid_t pid = child_fork();
    if (pid == 0) {
        close(ends[0]);
        run_recorder(&(Work){.session = session, .placement = placement, .socket = ends[1]},
                     launch);
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail_errno(error, "cannot start a process");
    }
    Notice notice = {.kind = NOTICE_NONE};
    hear(ends[0], &notice, sizeof notice);
    *process = (RecorderProcess){{.pid = pid}, ends[0], notice.needs_subreaper};
    if (notice.kind == NOTICE_READY)
        return true;
    child_await(&process->child, signal_set((int[]){}));
    close(process->socket);
    explain_end(process, &notice, error);
    return false;
}

void recorder_process_announce(const RecorderProcess *process, int exec_errno)
{
    tell(process->socket, &exec_errno, sizeof exec_errno);
}

void recorder_process_finish(RecorderProcess *process, const CommandEnd *end)
{
    tell(process->socket, end, sizeof *end);
    child_await(&process->child, signal_set((int[]){}));
}

char *recorder_process_result(const RecorderProcess *process, GError **error)
{
    char *path = nullptr;
    Notice notice = {.kind = NOTICE_NONE};
    while (hear(process->socket, &notice, sizeof notice)) {
        if (notice.kind == NOTICE_PUBLISHED && path == nullptr)
            path = g_strdup(notice.text);
    }
    explain_end(process, &notice, error);
    return path;
}
