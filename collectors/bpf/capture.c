/* Capture through eBPF: turns the ring buffer's events into records. Nothing is ever stopped. */
#include "collectors/capture.h"

#include <bpf/libbpf.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "collectors/bpf/clock_offset.h"
#include "collectors/bpf/events.h"
#include "collectors/bpf/privilege.h"
#include "collectors/process_files.h"
#include "collectors/response_files.h"
#include "recording/error.h"

enum {
    POLL_MS = 40,
    /* A task is reaped a moment before its last switch reports it. */
    LAST_SWITCH_PAUSE_US = 200,
    LAST_SWITCH_TRIES = 500,
    PIECE_KINDS = EVENT_EXEC - EVENT_DIRECTORY,
};
G_STATIC_ASSERT(MAX_ARGUMENT_BYTES / PIECE_BYTES == ARGUMENT_PIECES);

typedef struct {
    uint64_t key;
    int64_t id;
    pid_t pid;
    int threads;
    uint64_t inherited_rss_pages;
    int64_t exec_ns; /* of its latest */
    int64_t end_ns;
    Usage usage;                  /* of the threads that have ended */
    GString *pieces[PIECE_KINDS]; /* of an exec that is arriving */
} Member;

typedef struct {
    Recorder *recorder;
    pid_t root_pid;
    bool root_seen;
    bool draining; /* only the exits of known processes still matter */
    Programs programs;
    struct ring_buffer *ring;
    GHashTable *members; /* by key */
    int64_t clock_offset_ns;
    uint32_t lost;
    int closing_fd;
    GThread *thread;
} Listener;

static void drop_pieces(Member *member)
{
    for (int i = 0; i < PIECE_KINDS; i++) {
        if (member->pieces[i] != NULL)
            g_string_free(g_steal_pointer(&member->pieces[i]), true);
    }
}

static void member_free(void *member)
{
    drop_pieces(member);
    g_free(member);
}

static int64_t time_of(const Listener *listener, const struct event *event)
{
    return recorder_time_ns(listener->recorder,
                            (int64_t)event->time_ns + listener->clock_offset_ns);
}

static Member *add_member(Listener *listener, uint64_t key)
{
    Member member = {.key = key, .id = NONE, .threads = 1, .usage = USAGE_UNKNOWN};
    Member *kept = g_memdup2(&member, sizeof member);
    g_hash_table_replace(listener->members, &kept->key, kept);
    return kept;
}

static void on_fork(Listener *listener, const struct fork_event *fork)
{
    const Member *parent = g_hash_table_lookup(listener->members, &fork->parent);
    int64_t parent_id = parent != NULL ? MAX(parent->id, ROOT_PROCESS) : ROOT_PROCESS;
    Member *member = add_member(listener, fork->event.process);
    member->pid = (pid_t)fork->pid;
    member->id =
        recorder_fork(listener->recorder, parent_id, member->pid, time_of(listener, &fork->event));
}

static void on_piece(Member *member, const struct piece_event *piece, size_t size)
{
    GString **text = &member->pieces[piece->event.type - EVENT_DIRECTORY];
    *text = g_string_append_len(*text ?: g_string_sized_new(size), piece->data,
                                (gssize)(size - sizeof piece->event));
}

static Strings pieces_of(const Member *member, enum event_type type)
{
    const GString *text = member->pieces[type - EVENT_DIRECTORY];
    return text != NULL ? (Strings){text->str, text->len} : (Strings){0};
}

static GString *join_directory(Strings names)
{
    if (names.data == NULL)
        return g_string_new("");
    GString *path = g_string_new(names.size == 0 ? "/" : "");
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
        g_string_prepend_c(g_string_prepend(path, names.data + at), '/');
    return path;
}

static void on_exec(Listener *listener, Member *member, const struct exec_event *event)
{
    int64_t time_ns = time_of(listener, &event->event);
    /* No fork was seen: this is the command, or that event was lost. */
    bool has_past = member->id != NONE;
    if (!has_past) {
        member->pid = (pid_t)event->pid;
        bool is_root = !listener->root_seen && member->pid == listener->root_pid;
        listener->root_seen |= is_root;
        member->id = is_root
                         ? ROOT_PROCESS
                         : recorder_fork(listener->recorder, ROOT_PROCESS, member->pid, time_ns);
    }
    g_autoptr(GString) directory = join_directory(pieces_of(member, EVENT_DIRECTORY));
    RawExec exec = {.process = member->id,
                    .time_ns = time_ns,
                    .directory = {directory->str, directory->len},
                    .arguments = pieces_of(member, EVENT_ARGUMENTS),
                    .environment = pieces_of(member, EVENT_ENVIRONMENT)};
    if (has_past) {
        bool risen = event->inherited_rss_pages > member->inherited_rss_pages;
        exec.prior_peak_rss_bytes = risen ? (int64_t)event->inherited_rss_pages * getpagesize()
                                          : member->usage.peak_rss_bytes;
        exec.prior_cpu_ns = (int64_t)event->cpu_ns + MAX(member->usage.cpu_ns, 0);
    }
    member->inherited_rss_pages = event->inherited_rss_pages;
    member->usage.peak_rss_bytes = UNKNOWN;
    member->exec_ns = time_ns;
    exec.truncated = exec.arguments.size < event->argument_bytes;
    record_exec_with_response_files(listener->recorder, exec);
    drop_pieces(member);
}

static Usage usage_of(const Member *member, const struct exit_event *exit)
{
    uint64_t pages = exit->max_rss_pages > member->inherited_rss_pages ? exit->max_rss_pages
                                                                       : exit->peak_rss_pages;
    double ticks = (double)(exit->user_ticks + exit->system_ticks);
    Usage usage = USAGE_UNKNOWN;
    usage.cpu_ns = exit->cpu_ns;
    usage.system_ns = ticks > 0 ? (double)exit->cpu_ns * ((double)exit->system_ticks / ticks) : 0;
    usage.cpu_wait_ns = exit->cpu_wait_ns;
    usage.io_wait_ns = io_wait_is_measured() ? (int64_t)exit->io_wait_ns : UNKNOWN;
    usage.peak_rss_bytes = pages > 0 ? (int64_t)pages * getpagesize() : UNKNOWN;
    usage.read_bytes = exit->read_bytes;
    usage.write_bytes = exit->write_bytes;
    usage.cancelled_write_bytes = exit->cancelled_write_bytes;
    usage.major_faults = exit->major_faults;
    usage.minor_faults = exit->minor_faults;
    usage.voluntary_switches = exit->voluntary_switches;
    usage.involuntary_switches = exit->involuntary_switches;
    return usage;
}

static void on_thread_exit(Listener *listener, Member *member, const struct exit_event *exit)
{
    Usage thread = usage_of(member, exit);
    /* A thread that an exec killed may report after that exec. */
    if (time_of(listener, &exit->event) < member->exec_ns)
        thread.peak_rss_bytes = UNKNOWN;
    usage_fold(&member->usage, &thread);
    member->end_ns = MAX(member->end_ns, time_of(listener, &exit->event));
    if (--member->threads > 0)
        return;
    recorder_exit(listener->recorder, member->id, member->end_ns, exit->wait_status & 0xffff,
                  &member->usage);
    g_hash_table_remove(listener->members, &exit->event.process);
}

static int on_event(void *state, void *data, size_t size)
{
    Listener *listener = state;
    const struct event *event = data;
    if (event->lost > listener->lost) {
        recorder_lose_events(listener->recorder, event->lost - listener->lost);
        listener->lost = event->lost;
    }
    if (listener->draining &&
        (event->type == EVENT_FORK || !g_hash_table_contains(listener->members, &event->process)))
        return 0;
    if (event->type == EVENT_FORK) {
        on_fork(listener, data);
        return 0;
    }
    Member *member = g_hash_table_lookup(listener->members, &event->process)
                         ?: add_member(listener, event->process);
    if (event->type == EVENT_THREAD)
        member->threads++;
    else if (event->type == EVENT_EXEC)
        on_exec(listener, member, data);
    else if (event->type == EVENT_THREAD_EXIT)
        on_thread_exit(listener, member, data);
    else
        on_piece(member, data, size);
    return 0;
}

static void *listen_until_closed(void *state)
{
    Listener *listener = state;
    /* The ring's own descriptor is ready whenever it holds data; the inner epoll, on wake-ups. */
    struct pollfd ready[] = {{.fd = listener->closing_fd, .events = POLLIN},
                             {.fd = ring_buffer__epoll_fd(listener->ring), .events = POLLIN}};
    while (ready[0].revents == 0) {
        poll(ready, G_N_ELEMENTS(ready), POLL_MS);
        ring_buffer__consume(listener->ring);
    }
    return NULL;
}

/* Charges a process that outlives the command with its use so far. One that has no memory left is
 * exiting, and its last switch will tell more. */
static gboolean end_survivor(G_GNUC_UNUSED void *key, void *value, void *recorder)
{
    const Member *member = value;
    Usage usage = process_read_usage(member->pid);
    if (usage.cpu_ns == UNKNOWN || usage.peak_rss_bytes == UNKNOWN)
        return false;
    recorder_exit(recorder, member->id, recorder_now_ns(recorder), UNKNOWN, &usage);
    return true;
}

static gboolean is_gone(G_GNUC_UNUSED void *key, void *member, G_GNUC_UNUSED void *unused)
{
    return ((Member *)member)->id != NONE && process_cpu_ns(((Member *)member)->pid) == UNKNOWN;
}

static void drain(Listener *listener)
{
    eventfd_write(listener->closing_fd, 1);
    g_thread_join(listener->thread);
    for (int tries = 0; tries < LAST_SWITCH_TRIES; tries++) {
        ring_buffer__consume(listener->ring);
        listener->draining = true;
        g_hash_table_foreach_remove(listener->members, end_survivor, listener->recorder);
        if (g_hash_table_size(listener->members) == 0)
            return;
        g_usleep(LAST_SWITCH_PAUSE_US);
    }
    /* Drops are reported by the next event that gets through, and here there was none. */
    guint unreported = g_hash_table_foreach_remove(listener->members, is_gone, NULL);
    if (listener->lost == 0)
        recorder_lose_events(listener->recorder, unreported);
}

static void bpf_close(void *state)
{
    Listener *listener = state;
    if (listener->thread != NULL)
        drain(listener);
    ring_buffer__free(listener->ring);
    programs_detach(&listener->programs);
    close(listener->closing_fd);
    g_hash_table_unref(listener->members);
    g_free(listener);
}

static void *bpf_open(pid_t pid, Recorder *recorder, GError **error)
{
    Programs programs;
    if (!obtain_programs(pid, &programs, error))
        return NULL;
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){
        .recorder = recorder,
        .root_pid = pid,
        .programs = programs,
        .members = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, member_free),
        .clock_offset_ns = monotonic_offset_ns(),
        .closing_fd = eventfd(0, EFD_CLOEXEC),
    };
    libbpf_set_print(NULL);
    listener->ring = ring_buffer__new(programs.fds[0], on_event, listener, NULL);
    if (listener->ring == NULL || listener->closing_fd < 0)
        fail_errno(error, "cannot read the programs' events");
    else
        listener->thread = g_thread_try_new("bpf", listen_until_closed, listener, error);
    if (listener->thread == NULL)
        g_clear_pointer(&listener, bpf_close);
    return listener;
}

const CaptureOps BPF_CAPTURE = {.name = "bpf", .open = bpf_open, .close = bpf_close};
