#include "collectors/bpf/tracker.h"

#include <unistd.h>

#include "base/clock.h"
#include "collectors/bpf/events.h"
#include "collectors/bpf/file_events.h"
#include "collectors/execs.h"
#include "collectors/proc/response_files.h"
#include "collectors/proc/usage.h"
#include "toolchains/caches.h"

/* A task is reaped a moment before its last context switch reports it. At the end, we wait this
 * many pauses for that; until then, we wait from one search for lost exits to the next. */
enum { LAST_SWITCH_PAUSES = 500 };
constexpr int64_t LOST_EXIT_SEARCH_NS = NS_PER_S;

enum { CHUNK_KINDS = EVENT_EXEC - EVENT_ROOT };

/* A live process, and what has arrived of it so far. */
typedef struct {
    uint64_t key;
    LiveProcess process;
    pid_t parent_pid;
    int64_t exec_ns;        /* of its latest */
    bool has_prior_program; /* a fork or an exec of it has been seen */
    bool found_dead;        /* by the last search for lost exits */
    uint64_t inherited_rss_pages;
    Usage ended_threads;
    GString *chunks[CHUNK_KINDS]; /* of an exec that is arriving */
    FileTracker *file_tracker;
    ProcessFiles files;
} TrackedProcess;

struct Tracker {
    const CollectorContext *context;
    Ring *ring;
    RingHandler *handle;
    void *handler_data;
    GHashTable *by_key; /* of TrackedProcess */
    FileTracker *files;
    GString *expanded; /* of the exec that is being recorded */
    GString *path;     /* of the file that is, like the next */
    GString *named;
    bool command_seen;
    bool closing; /* no more processes are added */
    uint32_t lost;
    uint32_t lost_files;
    uint32_t lost_at_search;
    int64_t search_ns;
};

static void drop_chunks(TrackedProcess *tracked)
{
    for (int i = 0; i < CHUNK_KINDS; i++) {
        if (tracked->chunks[i] != nullptr)
            g_string_free(g_steal_pointer(&tracked->chunks[i]), true);
    }
}

static void tracked_free(void *data)
{
    TrackedProcess *tracked = data;
    file_tracker_end_process(tracked->file_tracker, &tracked->files);
    drop_chunks(tracked);
    g_free(tracked);
}

Tracker *tracker_new(const CollectorContext *context, Ring *ring)
{
    Tracker tracker = {
        .context = context,
        .ring = ring,
        .files = file_tracker_new(context),
        .expanded = g_string_new(nullptr),
        .path = g_string_new(nullptr),
        .named = g_string_new(nullptr),
        .by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, tracked_free),
    };
    Tracker *kept = g_memdup2(&tracker, sizeof tracker);
    tracker_set_filter(kept, tracker_take, kept);
    return kept;
}

void tracker_set_filter(Tracker *tracker, RingHandler *filter, void *data)
{
    tracker->handle = filter;
    tracker->handler_data = data;
}

static int64_t time_of(const Tracker *tracker, const struct event *event)
{
    return recorder_time_ns(tracker->context->recorder, (int64_t)event->time_ns);
}

/* A process is recorded at its first event, which is its fork unless that was lost. An exit or a
 * file does not count, because its process may already have been ended as lost. */
static TrackedProcess *add_process(Tracker *tracker, const struct event *event)
{
    bool is_command = event->process == COMMAND_KEY;
    if (is_command ? tracker->command_seen : tracker->closing || event->type > EVENT_EXEC)
        return nullptr;
    tracker->command_seen |= is_command;
    const TrackedProcess *parent =
        event->type == EVENT_FORK
            ? g_hash_table_lookup(tracker->by_key, &((const struct fork_event *)event)->parent)
            : nullptr;
    TrackedProcess *tracked = g_new(TrackedProcess, 1);
    *tracked = (TrackedProcess){.key = event->process,
                                .process = tracker->context->command,
                                .parent_pid = parent != nullptr ? parent->process.pid : 0,
                                .has_prior_program = event->type == EVENT_FORK,
                                .ended_threads = USAGE_UNKNOWN,
                                .file_tracker = tracker->files,
                                .files = parent != nullptr ? process_files_fork(&parent->files)
                                                           : (ProcessFiles){}};
    if (!is_command)
        tracked->process =
            process_table_add(tracker->context->processes,
                              parent != nullptr ? parent->process.id : tracker->context->command.id,
                              (pid_t)event->pid, time_of(tracker, event));
    g_hash_table_insert(tracker->by_key, &tracked->key, tracked);
    return tracked;
}

static Strings chunks_of(const TrackedProcess *tracked, enum event_type type)
{
    const GString *text = tracked->chunks[type - EVENT_ROOT];
    return text != nullptr ? (Strings){text->str, text->len} : (Strings){};
}

static GString *join_path(Strings names)
{
    GString *path = g_string_new("");
    if (names.data != nullptr)
        path_from_names(path, names);
    return path;
}

static void on_exec(Tracker *tracker, TrackedProcess *tracked, const struct exec_event *event)
{
    g_autoptr(GString) directory = join_path(chunks_of(tracked, EVENT_DIRECTORY));
    g_autoptr(GString) root_path = join_path(chunks_of(tracked, EVENT_ROOT));
    RawExec exec = {.process = tracked->process.id,
                    .time_ns = time_of(tracker, &event->event),
                    .directory = {directory->str, directory->len},
                    .arguments = chunks_of(tracked, EVENT_ARGUMENTS),
                    .environment = chunks_of(tracked, EVENT_ENVIRONMENT)};
    exec.truncated = exec.arguments.size < event->argument_bytes;
    exec.cache = masquerading_cache(exec.arguments.data ?: "", event->file_name);
    if (tracked->has_prior_program) {
        bool risen = event->inherited_rss_pages > tracked->inherited_rss_pages;
        exec.prior_peak_rss_bytes = risen ? (int64_t)event->inherited_rss_pages * getpagesize()
                                          : tracked->ended_threads.peak_rss_bytes;
        exec.prior_cpu_ns = (int64_t)event->cpu_ns + MAX(tracked->ended_threads.cpu_ns, 0);
    }
    tracked->has_prior_program = true;
    tracked->inherited_rss_pages = event->inherited_rss_pages;
    tracked->ended_threads.peak_rss_bytes = tracked->ended_threads.file_rss_bytes = UNKNOWN;
    tracked->exec_ns = exec.time_ns;
    RootQuery root = {.pid = tracked->process.pid,
                      .path = root_path->str,
                      .parent_pid = tracked->parent_pid,
                      .mount_id = event->root_mount_id,
                      .inode = event->root_inode,
                      .is_ours = event->root_is_ours,
                      .user = {event->uid, event->gid}};
    process_files_exec(&tracked->files, exec.arguments, &root);
    expand_response_files(&exec, &root, tracker->expanded);
    exec_report(tracker->context, &tracked->process, &exec, &root, true);
    drop_chunks(tracked);
}

static void on_exec_part(Tracker *tracker, TrackedProcess *tracked, const struct event *event,
                         size_t size)
{
    /* Any that are here belong to an exec whose end was lost. */
    if (event->part == 0)
        drop_chunks(tracked);
    if (event->type == EVENT_EXEC) {
        on_exec(tracker, tracked, (const struct exec_event *)event);
        return;
    }
    GString **text = &tracked->chunks[event->type - EVENT_ROOT];
    *text = g_string_append_len(*text ?: g_string_sized_new(size), (const char *)(event + 1),
                                (gssize)(size - sizeof *event));
}

static void on_file(Tracker *tracker, TrackedProcess *tracked, const struct file_event *event,
                    size_t size)
{
    FileEvent decoded = file_event_decode(event, size, tracker->path, tracker->named);
    decoded.process = tracked->process.id;
    decoded.time_ns = time_of(tracker, &event->event);
    file_tracker_add(tracker->files, &tracked->files, &decoded);
}

static void on_thread_exit(const Tracker *tracker, TrackedProcess *tracked,
                           const struct thread_exit_event *exit)
{
    uint64_t pages = exit->max_rss_pages > tracked->inherited_rss_pages ? exit->max_rss_pages
                                                                        : exit->peak_rss_pages;
    /* A thread that an exec killed may report after that exec. */
    if (time_of(tracker, &exit->event) < tracked->exec_ns)
        pages = 0;
    double ticks = (double)(exit->user_ticks + exit->system_ticks);
    Usage usage = exit->usage;
    usage.system_ns = ticks > 0 ? (double)usage.cpu_ns * ((double)exit->system_ticks / ticks) : 0;
    usage.peak_rss_bytes = pages > 0 ? (int64_t)pages * getpagesize() : UNKNOWN;
    usage.file_rss_bytes = pages > 0 ? (int64_t)exit->file_rss_pages * getpagesize() : UNKNOWN;
    if (!io_wait_is_measured())
        usage.io_wait_ns = UNKNOWN;
    usage_fold(&tracked->ended_threads, &usage);
}

static void record_end(Tracker *tracker, const TrackedProcess *tracked, int64_t wait_status)
{
    process_table_end(tracker->context->processes, tracked->process.id, tracked->process.seen_ns,
                      wait_status, &tracked->ended_threads);
}

void tracker_take(void *data, const void *record, size_t size)
{
    Tracker *tracker = data;
    const struct event *event = record;
    /* Another CPU's event, with an older count, may come after this one. */
    if (event->lost > tracker->lost) {
        recorder_lose_events(tracker->context->recorder, event->lost - tracker->lost);
        tracker->lost = event->lost;
    }
    if (event->lost_files > tracker->lost_files) {
        recorder_lose_file_events(tracker->context->recorder,
                                  event->lost_files - tracker->lost_files);
        tracker->lost_files = event->lost_files;
    }
    if (event->type == EVENT_LOSS)
        return;
    TrackedProcess *tracked =
        g_hash_table_lookup(tracker->by_key, &event->process) ?: add_process(tracker, event);
    if (tracked == nullptr) {
        if (event->type == EVENT_FILE && !tracker->closing)
            recorder_lose_file_events(tracker->context->recorder, 1);
        return;
    }
    tracked->process.seen_ns = MAX(tracked->process.seen_ns, time_of(tracker, event));
    if (event->type == EVENT_EXIT) {
        record_end(tracker, tracked, ((const struct exit_event *)event)->wait_status & 0xffff);
        g_hash_table_remove(tracker->by_key, &event->process);
    } else if (event->type == EVENT_THREAD_EXIT) {
        on_thread_exit(tracker, tracked, (const struct thread_exit_event *)event);
    } else if (event->type == EVENT_FILE) {
        on_file(tracker, tracked, record, size);
    } else if (event->type != EVENT_FORK) {
        on_exec_part(tracker, tracked, event, size);
    }
}

static bool is_running(const Tracker *tracker, const TrackedProcess *tracked)
{
    return process_table_read_stat(tracker->context->processes, &tracked->process).is_running;
}

/* One that was dead at the last search has had time enough to report. */
static gboolean end_if_exit_was_lost(void *, void *value, void *data)
{
    Tracker *tracker = data;
    TrackedProcess *tracked = value;
    if (tracked->found_dead) {
        record_end(tracker, tracked, UNKNOWN);
        return true;
    }
    tracked->found_dead = tracker->lost > tracker->lost_at_search && !is_running(tracker, tracked);
    return false;
}

void tracker_poll(Tracker *tracker)
{
    int64_t now_ns = recorder_now_ns(tracker->context->recorder);
    ring_read(tracker->ring, tracker->handle, tracker->handler_data);
    file_tracker_flush(tracker->files);
    if (tracker->lost == 0 || now_ns - tracker->search_ns < LOST_EXIT_SEARCH_NS)
        return;
    g_hash_table_foreach_remove(tracker->by_key, end_if_exit_was_lost, tracker);
    tracker->lost_at_search = tracker->lost;
    tracker->search_ns = recorder_now_ns(tracker->context->recorder);
}

/* One that is exiting is kept, because its last switch will tell more. */
static gboolean drop_if_survivor(void *, void *tracked, void *tracker)
{
    return process_table_measure_survivor(((Tracker *)tracker)->context->processes,
                                          &((TrackedProcess *)tracked)->process);
}

static void end_if_dead(void *, void *value, void *data)
{
    Tracker *tracker = data;
    TrackedProcess *tracked = value;
    if (is_running(tracker, tracked))
        return;
    if (tracked->process.id == ROOT_PROCESS)
        tracked->process.seen_ns = recorder_now_ns(tracker->context->recorder);
    if (tracker->lost == 0)
        recorder_lose_events(tracker->context->recorder, 1);
    record_end(tracker, tracked, UNKNOWN);
}

void tracker_close(Tracker *tracker)
{
    ring_read(tracker->ring, tracker->handle, tracker->handler_data);
    tracker->closing = true;
    int pauses = 0;
    do {
        g_hash_table_foreach_remove(tracker->by_key, drop_if_survivor, tracker);
        ring_pause(tracker->ring);
        ring_read(tracker->ring, tracker->handle, tracker->handler_data);
    } while (g_hash_table_size(tracker->by_key) > 0 && ++pauses < LAST_SWITCH_PAUSES);
    g_hash_table_foreach(tracker->by_key, end_if_dead, tracker);
    g_hash_table_unref(tracker->by_key);
    file_tracker_free(tracker->files);
    g_string_free(tracker->expanded, true);
    g_string_free(tracker->path, true);
    g_string_free(tracker->named, true);
    g_free(tracker);
}
