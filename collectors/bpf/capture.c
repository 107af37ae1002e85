/* Capture through eBPF, which stops nothing: has the programs attached, and runs the tracker. */
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/bpf/events.h"
#include "collectors/bpf/privilege.h"
#include "collectors/bpf/tracker.h"
#include "collectors/proc/exec_reader.h"

/* The programs wake us sooner if the ring is filling, or if a response file may need reading. */
enum { POLL_MS = 40 };
static_assert(MAX_ARGUMENT_BYTES / CHUNK_BYTES == ARGUMENT_CHUNKS);

typedef struct {
    const CollectorContext *context;
    Programs programs;
    Ring ring;
    int stop_fd;
    GThread *thread;
} TrackerThread;

static void *track_until_stopped(void *state)
{
    TrackerThread *self = state;
    Tracker *tracker = tracker_new(self->context, &self->ring);
    struct pollfd awaited[] = {{self->stop_fd, POLLIN, 0}, {self->programs.fds[0], POLLIN, 0}};
    while (poll(awaited, G_N_ELEMENTS(awaited), POLL_MS) <= 0 || awaited[0].revents == 0)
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
    ring_close(&self->ring);
    programs_detach(&self->programs);
    g_free(self);
}

static void *bpf_open(CollectorContext *context, GError **error)
{
    Programs programs;
    if (!obtain_programs(context->command.pid, &programs, context->recorder, error))
        return nullptr;
    TrackerThread *self = g_new(TrackerThread, 1);
    *self = (TrackerThread){
        .context = context, .programs = programs, .stop_fd = eventfd(0, EFD_CLOEXEC)};
    if (ring_open(&self->ring, programs.fds[0], programs.ring_bytes) && self->stop_fd >= 0)
        self->thread = g_thread_try_new("bpf", track_until_stopped, self, error);
    else
        fail_errno(error, "cannot read the programs' events");
    if (self->thread == nullptr)
        g_clear_pointer(&self, bpf_close);
    return self;
}

const CollectorOps BPF_CAPTURE = {.name = "bpf", .open = bpf_open, .close = bpf_close};
