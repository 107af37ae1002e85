#include "collectors/daemons/bpf_tracking.h"

#include <string.h>
#include <sys/stat.h>

#include "collectors/bpf/events.h"
#include "collectors/bpf/file_events.h"
#include "collectors/bpf/programs.h"
#include "collectors/bpf/tracker.h"

/* A child that has not run a program by this age is judged without one. */
constexpr int64_t LONGEST_PLAIN_FORK_NS = 100 * NS_PER_MS;

struct Tracking {
    const Tree *tree;
    Judge *judge;
    void *data;
    Programs programs;
    Ring ring;
    Tracker *tracker;
    GQueue held;      /* of GBytes: events, in order, from the fork of a child not judged yet */
    GHashTable *ours; /* the keys of the live processes that are the build's */
    bool with_its_files;
};

static const struct event *event_in(const GList *link)
{
    return g_bytes_get_data(link->data, nullptr);
}

/* Judges the child whose fork is the first event held, by its first exec. */
static Side judge_child(const Tracking *tracking, Request *request)
{
    const Recorder *recorder = tracking->tree->context->recorder;
    const struct event *fork = event_in(tracking->held.head);
    /* Polling found it just as the programs were attached. */
    const TreeMember *polled = tree_find(tracking->tree, (pid_t)fork->pid);
    if (polled != nullptr && !polled->is_tracked)
        return SIDE_OTHERS;
    g_autoptr(GString) directory = g_string_new(nullptr), arguments = g_string_new(nullptr);
    request->start_ns = recorder_time_ns(recorder, (int64_t)fork->time_ns);
    bool is_told = recorder_now_ns(recorder) - request->start_ns > LONGEST_PLAIN_FORK_NS;
    for (const GList *link = tracking->held.head; link != nullptr; link = link->next) {
        const struct event *event = event_in(link);
        Strings text = {(const char *)(event + 1), g_bytes_get_size(link->data) - sizeof *event};
        if (event->process != fork->process)
            continue;
        if (event->type == EVENT_DIRECTORY)
            path_from_names(directory, text);
        else if (event->type == EVENT_ARGUMENTS)
            g_string_append_len(arguments, text.data, (gssize)text.size);
        if (event->type == EVENT_EXEC || event->type == EVENT_EXIT) {
            is_told = true;
            break;
        }
    }
    request->directory = directory->str;
    request->arguments = (Strings){arguments->str, arguments->len};
    return is_told ? tracking->judge(tracking->data, request) : SIDE_UNDECIDED;
}

/* False if the first event held has to wait. */
static bool pass_on_first(Tracking *tracking)
{
    const CollectorContext *context = tracking->tree->context;
    const struct event *event = event_in(tracking->held.head);
    Request request = {.client = NONE};
    if (event->type == EVENT_FORK) {
        const __u64 *parent = &((const struct fork_event *)event)->parent;
        Side side = *parent == COMMAND_KEY ? judge_child(tracking, &request)
                    : g_hash_table_contains(tracking->ours, parent) ? SIDE_BUILD
                                                                    : SIDE_OTHERS;
        if (side == SIDE_UNDECIDED)
            return false;
        if (side == SIDE_BUILD)
            g_hash_table_add(tracking->ours, g_memdup2(&event->process, sizeof event->process));
    }
    size_t size = g_bytes_get_size(tracking->held.head->data);
    bool is_own_file =
        event->process == COMMAND_KEY && event->type == EVENT_FILE && tracking->with_its_files;
    if (is_own_file || event->type == EVENT_LOSS ||
        g_hash_table_contains(tracking->ours, &event->process))
        tracker_take(tracking->tracker, event, size);
    if (event->type == EVENT_EXIT)
        g_hash_table_remove(tracking->ours, &event->process);
    int64_t row = request.client != NONE
                      ? process_table_find(context->processes, (pid_t)event->pid).id
                      : NONE;
    if (row != NONE)
        recorder_add(context->recorder, TABLE_SERVED, &(Served){row, request.client});
    return true;
}

static void pass_on(Tracking *tracking)
{
    while (tracking->held.length > 0 && pass_on_first(tracking))
        g_bytes_unref(g_queue_pop_head(&tracking->held));
}

static void on_event(void *data, const void *record, size_t size)
{
    Tracking *tracking = data;
    g_queue_push_tail(&tracking->held, g_bytes_new(record, size));
    if (tracking->held.length == 1)
        pass_on(tracking);
}

/* The programs take the daemon's pids and paths for buildstat's own. */
static bool has_our_view(pid_t pid)
{
    static const char *const LINKS[] = {"root", "ns/mnt", "ns/pid"};
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++) {
        struct stat own, theirs;
        if (stat(proc_file("/proc/self", LINKS[i]).path, &own) != 0 ||
            stat(proc_file(process_directory(pid).path, LINKS[i]).path, &theirs) != 0 ||
            own.st_dev != theirs.st_dev || own.st_ino != theirs.st_ino)
            return false;
    }
    return true;
}

Tracking *tracking_new(const Tree *tree, Judge *judge, void *data)
{
    const CollectorContext *context = tree->context;
    Target target = {tree_root(tree)->snapshot.pid, clock_now_ns(),
                     strcmp(context->files, FILES_ALL) == 0, .is_running = true};
    if (!context->loads_bpf || !has_our_view(target.pid))
        return nullptr;
    Programs programs = programs_attach(target, false);
    if (programs.error_number != 0)
        return nullptr;
    Tracking *tracking = g_new(Tracking, 1);
    *tracking = (Tracking){tree, judge, data, .programs = programs};
    if (!ring_open(&tracking->ring, programs.fds[0], programs.ring_bytes)) {
        ring_close(&tracking->ring);
        programs_detach(&programs);
        g_free(tracking);
        return nullptr;
    }
    tracking->ours = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    tracking->tracker = tracker_new(context, &tracking->ring);
    tracker_set_filter(tracking->tracker, on_event, tracking);
    return tracking;
}

void tracking_poll(Tracking *tracking, bool with_its_files)
{
    tracking->with_its_files = with_its_files;
    tracker_poll(tracking->tracker);
    pass_on(tracking);
}

void tracking_free(Tracking *tracking)
{
    tracking->with_its_files = false;
    /* The tracker would wait for the exit of a daemon that has died, and count it as lost. */
    struct exit_event exit = {.event = {COMMAND_KEY, .type = EVENT_EXIT}};
    tracker_take(tracking->tracker, &exit, sizeof exit);
    tracker_close(tracking->tracker);
    ring_close(&tracking->ring);
    programs_detach(&tracking->programs);
    g_queue_clear_full(&tracking->held, (GDestroyNotify)g_bytes_unref);
    g_hash_table_unref(tracking->ours);
    g_free(tracking);
}
