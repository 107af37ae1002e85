/* Capture through eBPF: has the programs attached, and runs the tracker. Nothing is ever stopped.
 */
#include "collectors/capture.h"

#include <stdatomic.h>

#include "collectors/bpf/events.h"
#include "collectors/bpf/privilege.h"
#include "collectors/bpf/tracker.h"
#include "collectors/proc/exec_reader.h"

enum { POLL_MS = 40 };
static_assert(MAX_ARGUMENT_BYTES / PIECE_BYTES == ARGUMENT_PIECES);

typedef struct {
    const CollectorContext *context;
    Programs programs;
    Ring *ring;
    atomic_bool closing;
    GThread *thread;
} Listener;

static void *listen_until_closed(void *state)
{
    Listener *listener = state;
    Tracker *tracker =
        tracker_new(listener->context, listener->ring, listener->programs.clock_offset_ns);
    for (ring_wait(listener->ring, POLL_MS); !listener->closing; ring_wait(listener->ring, POLL_MS))
        tracker_poll(tracker);
    tracker_close(tracker);
    return nullptr;
}

static void bpf_close(void *state)
{
    Listener *listener = state;
    if (listener->thread != nullptr) {
        listener->closing = true;
        ring_interrupt(listener->ring);
        g_thread_join(listener->thread);
    }
    ring_free(listener->ring);
    programs_detach(&listener->programs);
    g_free(listener);
}

static void *bpf_open(CollectorContext *context, GError **error)
{
    Programs programs;
    if (!obtain_programs(context->command.pid, &programs, context->recorder, error))
        return nullptr;
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){.context = context,
                           .programs = programs,
                           .ring = ring_open(programs.fds[0], programs.ring_bytes, error)};
    if (listener->ring != nullptr)
        listener->thread = g_thread_try_new("bpf", listen_until_closed, listener, error);
    if (listener->thread == nullptr)
        g_clear_pointer(&listener, bpf_close);
    return listener;
}

const CollectorOps BPF_CAPTURE = {.name = "bpf", .open = bpf_open, .close = bpf_close};
