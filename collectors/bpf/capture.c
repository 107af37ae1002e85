/* Capture through eBPF: connects the tracker to the kernel and the recorder. Nothing is ever
 * stopped. */
#include "collectors/capture.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "collectors/bpf/clock_offset.h"
#include "collectors/bpf/exec_root.h"
#include "collectors/bpf/privilege.h"
#include "collectors/bpf/ring.h"
#include "collectors/bpf/tracker.h"
#include "collectors/process_files.h"
#include "collectors/response_files.h"

enum { POLL_MS = 40, PAUSE_US = 200 };
static_assert(MAX_ARGUMENT_BYTES / PIECE_BYTES == ARGUMENT_PIECES);

typedef struct {
    Recorder *recorder;
    Programs programs;
    Ring *ring;
    int64_t clock_offset_ns;
    atomic_bool closing;
    GThread *thread;
} Listener;

static void handle_event(void *tracker, const void *event, size_t size)
{
    tracker_handle(tracker, event, size);
}

static void read_events(void *listener, Tracker *tracker)
{
    ring_read(((Listener *)listener)->ring, handle_event, tracker);
}

static void pause_briefly(void *)
{
    g_usleep(PAUSE_US);
}

static int64_t now_ns(void *listener)
{
    return clock_now_ns() - ((Listener *)listener)->clock_offset_ns;
}

static bool is_running(void *listener, pid_t pid, int64_t started_by_ns)
{
    return process_is_running(pid, now_ns(listener) - started_by_ns);
}

static Usage read_usage(void *, pid_t pid)
{
    return process_read_usage(pid);
}

static const KernelOps KERNEL = {read_events, pause_briefly, now_ns, is_running, read_usage};

static int64_t build_time_ns(const Listener *listener, int64_t kernel_ns)
{
    return recorder_time_ns(listener->recorder, kernel_ns + listener->clock_offset_ns);
}

static int64_t record_fork(void *context, int64_t parent, pid_t pid, int64_t time_ns)
{
    const Listener *listener = context;
    return recorder_fork(listener->recorder, parent, pid, build_time_ns(listener, time_ns));
}

static void record_exec(void *context, RawExec exec, const ExecRoot *root)
{
    const Listener *listener = context;
    exec.time_ns = build_time_ns(listener, exec.time_ns);
    g_autoptr(GString) expanded = nullptr;
    if (names_response_files(&exec))
        read_response_files(&exec, exec_root_open(root), expanded = g_string_new(nullptr));
    recorder_exec(listener->recorder, &exec);
}

static void record_exit(void *context, int64_t process, int64_t time_ns, int64_t wait_status,
                        const Usage *usage)
{
    const Listener *listener = context;
    recorder_exit(listener->recorder, process, build_time_ns(listener, time_ns), wait_status,
                  usage);
}

static void lose_events(void *listener, int64_t count)
{
    recorder_lose_events(((Listener *)listener)->recorder, count);
}

static const RecordOps RECORD = {record_fork, record_exec, record_exit, lose_events};

static void *listen_until_closed(void *state)
{
    Listener *listener = state;
    Tracker *tracker = tracker_new(&KERNEL, &RECORD, listener, io_wait_is_measured());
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

static void *bpf_open(pid_t pid, Recorder *recorder, GError **error)
{
    Programs programs;
    g_autoptr(GError) refusal = nullptr;
    bool surprising = false;
    if (!obtain_programs(pid, &programs, &surprising, &refusal)) {
        if (surprising)
            recorder_blind_spot(recorder, "eBPF was not used: %s.", refusal->message);
        g_propagate_error(error, g_steal_pointer(&refusal));
        return nullptr;
    }
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){.recorder = recorder,
                           .programs = programs,
                           .ring = ring_open(programs.fds[0], programs.ring_bytes, error),
                           .clock_offset_ns = monotonic_offset_ns()};
    if (listener->ring != nullptr)
        listener->thread = g_thread_try_new("bpf", listen_until_closed, listener, error);
    if (listener->thread == nullptr)
        g_clear_pointer(&listener, bpf_close);
    return listener;
}

const CaptureOps BPF_CAPTURE = {.name = "bpf", .open = bpf_open, .close = bpf_close};
