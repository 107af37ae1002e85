#include "collectors/bpf/capture.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "collectors/bpf/events.h"
#include "collectors/bpf/handover.h"
#include "collectors/bpf/tracker.h"
#include "collectors/capabilities.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/proc/pid_namespace.h"

/* The programs wake us sooner if the ring is filling, or if a file may need a prompt look. */
enum { POLL_MS = 40 };
static_assert(MAX_ARGUMENT_BYTES / CHUNK_BYTES == ARGUMENT_CHUNKS);

typedef struct {
    const CollectorContext *context;
    Programs programs;
    Ring ring;
    int stop_fd;
    int epoll_fd;
    GThread *thread;
} TrackerThread;

char *bpf_helper_path(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *folder = g_path_get_dirname(self ?: "/");
    return g_build_filename(folder, "buildstat-bpf", nullptr);
}

/* A failure is noted as a blind spot if the helper has been set up, and would work at another time
 * or once it is upgraded. */
static bool ask_helper(Target target, Programs *programs, Recorder *recorder, GError **error)
{
    g_autofree char *helper = bpf_helper_path();
    if (getxattr(helper, "security.capability", nullptr, 0) <= 0)
        return fail(error, "the helper %s %s", helper,
                    errno == ENOENT ? "is not installed" : "has not been given its capabilities");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot talk to %s", helper);
    g_autofree char *pid = g_strdup_printf("%d", pid_in_proc(target.pid));
    char *argv[] = {helper, pid, target.wants_files ? nullptr : HELPER_NO_FILES, nullptr};
    GPid child;
    bool started = g_spawn_async_with_fds(nullptr, argv, (char *[]){nullptr},
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                          nullptr, nullptr, &child, ends[1], -1, -1, error);
    close(ends[1]);
    const char *fault = handover_receive(ends[0], programs);
    close(ends[0]);
    if (!started)
        return false;
    waitpid(child, nullptr, 0);
    g_autoptr(GError) cause = nullptr;
    if (fault != nullptr)
        fail(&cause, "the helper %s %s", helper, fault);
    else if (programs->error_number == EDQUOT)
        fail(&cause, "this user already has %d eBPF recordings running", MAX_RINGS_PER_USER);
    else if (programs->error_number == EUSERS)
        fail(&cause, "this host already has %d eBPF recordings running", MAX_RINGS);
    else
        return true;
    recorder_blind_spot(recorder, "eBPF was not used: %s.", cause->message);
    return fail(error, "%s", cause->message);
}

static bool may_load(void)
{
    return has_capability(CAP_SYS_ADMIN) ||
           (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

/* Directly if we may, or else through the helper. The target is our child or our sibling, and has
 * yet to exec. */
static bool obtain_programs(Target target, Programs *programs, Recorder *recorder, GError **error)
{
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        return fail(error, "this kernel has no BTF");
    if (may_load())
        *programs = programs_attach(target, false);
    else if (!ask_helper(target, programs, recorder, error))
        return false;
    errno = programs->error_number;
    return errno == 0 || fail_errno(error, "cannot %s", programs->failed_step);
}

/* Edge-triggered, or a build that always has an event in the ring would never let us sleep. */
static bool await(int epoll_fd, int fd)
{
    struct epoll_event event = {EPOLLIN | EPOLLET, {.fd = fd}};
    return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void *track_until_stopped(void *state)
{
    TrackerThread *self = state;
    Tracker *tracker = tracker_new(self->context, &self->ring);
    struct epoll_event ready;
    while (epoll_wait(self->epoll_fd, &ready, 1, POLL_MS) <= 0 || ready.data.fd != self->stop_fd)
        tracker_poll(tracker);
    tracker_close(tracker);
    return nullptr;
}

static void bpf_close(void *state)
{
    TrackerThread *self = state;
    eventfd_write(self->stop_fd, 1);
    g_clear_pointer(&self->thread, g_thread_join);
    close(self->stop_fd);
    close(self->epoll_fd);
    ring_close(&self->ring);
    programs_detach(&self->programs);
    g_free(self);
}

static void *bpf_open(CollectorContext *context, GError **error)
{
    Programs programs;
    Target target = {context->command.pid, clock_now_ns(),
                     .wants_files = context->files_wanted != WANT_FILES_NONE};
    if (!obtain_programs(target, &programs, context->recorder, error))
        return nullptr;
    TrackerThread *self = g_new(TrackerThread, 1);
    *self = (TrackerThread){.context = context,
                            .programs = programs,
                            .stop_fd = eventfd(0, EFD_CLOEXEC),
                            .epoll_fd = epoll_create1(EPOLL_CLOEXEC)};
    if (ring_open(&self->ring, programs.fds[0], programs.ring_bytes) &&
        await(self->epoll_fd, self->stop_fd) && await(self->epoll_fd, programs.fds[0]))
        self->thread = g_thread_try_new("bpf", track_until_stopped, self, error);
    else
        fail_errno(error, "cannot read the programs' events");
    if (self->thread == nullptr)
        g_clear_pointer(&self, bpf_close);
    else if (programs.has_files)
        context->files = FILES_ALL;
    else if (target.wants_files)
        recorder_blind_spot(
            context->recorder,
            "Files were not recorded: the eBPF program for them does not load on this host.");
    context->loads_bpf = self != nullptr && may_load();
    return self;
}

const CollectorOps BPF_CAPTURE = {.name = "bpf", .open = bpf_open, .close = bpf_close};
