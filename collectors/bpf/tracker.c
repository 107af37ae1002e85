#include "collectors/bpf/tracker.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/capture.h"

enum {
    /* A task is reaped a moment before its last switch reports it. So many pauses are allowed for
     * that at the end, and until then the time between two searches for lost exits. */
    LAST_SWITCH_PAUSES = 500,
    SEARCH_INTERVAL_NS = NS_PER_S,
    PIECE_KINDS = EVENT_EXEC - EVENT_ROOT,
};

typedef struct {
    uint64_t key;
    int64_t id;
    pid_t pid;
    pid_t parent_pid;
    int64_t first_ns;
    int64_t last_ns; /* its latest sign of life */
    int64_t exec_ns; /* of its latest */
    bool has_past;   /* a fork or an exec of it has been seen */
    bool found_dead;
    uint64_t inherited_rss_pages;
    Usage usage;                  /* of the threads that have ended */
    GString *pieces[PIECE_KINDS]; /* of an exec that is arriving */
} Member;

struct Tracker {
    const KernelOps *kernel;
    const RecordOps *record;
    void *context;
    bool io_wait_measured;
    GHashTable *members; /* by key */
    bool command_seen;
    bool closing; /* no more processes are added */
    uint32_t lost;
    uint32_t lost_at_search;
    int64_t search_ns;
};

static void drop_pieces(Member *member)
{
    for (int i = 0; i < PIECE_KINDS; i++) {
        if (member->pieces[i] != nullptr)
            g_string_free(g_steal_pointer(&member->pieces[i]), true);
    }
}

static void member_free(void *member)
{
    drop_pieces(member);
    g_free(member);
}

Tracker *tracker_new(const KernelOps *kernel, const RecordOps *record, void *context,
                     bool io_wait_measured)
{
    Tracker tracker = {
        .kernel = kernel,
        .record = record,
        .context = context,
        .io_wait_measured = io_wait_measured,
        .members = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, member_free),
    };
    return g_memdup2(&tracker, sizeof tracker);
}

/* A process is recorded at its first event, which is its fork unless that was lost. An exit is too
 * late, because it may be of one that has already been given up. */
static Member *add_member(Tracker *tracker, const struct event *event)
{
    bool is_command = event->process == COMMAND_KEY;
    if (is_command ? tracker->command_seen : tracker->closing || event->type > EVENT_EXEC)
        return nullptr;
    tracker->command_seen |= is_command;
    const Member *parent =
        event->type == EVENT_FORK
            ? g_hash_table_lookup(tracker->members, &((const struct fork_event *)event)->parent)
            : nullptr;
    Member *member = g_new(Member, 1);
    *member = (Member){.key = event->process,
                       .id = ROOT_PROCESS,
                       .pid = (pid_t)event->pid,
                       .parent_pid = parent != nullptr ? parent->pid : 0,
                       .first_ns = (int64_t)event->time_ns,
                       .has_past = event->type == EVENT_FORK,
                       .usage = USAGE_UNKNOWN};
    if (!is_command)
        member->id = tracker->record->fork(tracker->context, parent ? parent->id : ROOT_PROCESS,
                                           member->pid, member->first_ns);
    g_hash_table_insert(tracker->members, &member->key, member);
    return member;
}

static Strings pieces_of(const Member *member, enum event_type type)
{
    const GString *text = member->pieces[type - EVENT_ROOT];
    return text != nullptr ? (Strings){text->str, text->len} : (Strings){};
}

static GString *join_path(Strings names)
{
    if (names.data == nullptr)
        return g_string_new("");
    GString *path = g_string_new(names.size == 0 ? "/" : "");
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
        g_string_prepend_c(g_string_prepend(path, names.data + at), '/');
    return path;
}

static void on_exec(Tracker *tracker, Member *member, const struct exec_event *event)
{
    g_autoptr(GString) directory = join_path(pieces_of(member, EVENT_DIRECTORY));
    g_autoptr(GString) root = join_path(pieces_of(member, EVENT_ROOT));
    RawExec exec = {.process = member->id,
                    .time_ns = (int64_t)event->event.time_ns,
                    .directory = {directory->str, directory->len},
                    .arguments = pieces_of(member, EVENT_ARGUMENTS),
                    .environment = pieces_of(member, EVENT_ENVIRONMENT)};
    exec.truncated = exec.arguments.size < event->argument_bytes;
    if (member->has_past) {
        bool risen = event->inherited_rss_pages > member->inherited_rss_pages;
        exec.prior_peak_rss_bytes = risen ? (int64_t)event->inherited_rss_pages * getpagesize()
                                          : member->usage.peak_rss_bytes;
        exec.prior_cpu_ns = (int64_t)event->cpu_ns + MAX(member->usage.cpu_ns, 0);
    }
    member->has_past = true;
    member->inherited_rss_pages = event->inherited_rss_pages;
    member->usage.peak_rss_bytes = UNKNOWN;
    member->exec_ns = exec.time_ns;
    tracker->record->exec(tracker->context, exec,
                          &(ExecRoot){event->root, root->str, member->pid, member->parent_pid});
    drop_pieces(member);
}

static void on_exec_part(Tracker *tracker, Member *member, const struct event *event, size_t size)
{
    /* Any that are here belong to an exec whose end was lost. */
    if (event->part == 0)
        drop_pieces(member);
    if (event->type == EVENT_EXEC) {
        on_exec(tracker, member, (const struct exec_event *)event);
        return;
    }
    GString **text = &member->pieces[event->type - EVENT_ROOT];
    *text = g_string_append_len(*text ?: g_string_sized_new(size), (const char *)(event + 1),
                                (gssize)(size - sizeof *event));
}

static void on_thread_exit(const Tracker *tracker, Member *member,
                           const struct thread_exit_event *exit)
{
    uint64_t pages = exit->max_rss_pages > member->inherited_rss_pages ? exit->max_rss_pages
                                                                       : exit->peak_rss_pages;
    /* A thread that an exec killed may report after that exec. */
    if ((int64_t)exit->event.time_ns < member->exec_ns)
        pages = 0;
    double ticks = (double)(exit->user_ticks + exit->system_ticks);
    Usage usage = USAGE_UNKNOWN;
    usage.cpu_ns = exit->cpu_ns;
    usage.system_ns = ticks > 0 ? (double)exit->cpu_ns * ((double)exit->system_ticks / ticks) : 0;
    usage.cpu_wait_ns = exit->cpu_wait_ns;
    usage.io_wait_ns = tracker->io_wait_measured ? (int64_t)exit->io_wait_ns : UNKNOWN;
    usage.peak_rss_bytes = pages > 0 ? (int64_t)pages * getpagesize() : UNKNOWN;
    usage.read_bytes = exit->read_bytes;
    usage.write_bytes = exit->write_bytes;
    usage.cancelled_write_bytes = exit->cancelled_write_bytes;
    usage.major_faults = exit->major_faults;
    usage.minor_faults = exit->minor_faults;
    usage.voluntary_switches = exit->voluntary_switches;
    usage.involuntary_switches = exit->involuntary_switches;
    usage_fold(&member->usage, &usage);
}

static void record_end(Tracker *tracker, const Member *member, int64_t wait_status)
{
    tracker->record->exit(tracker->context, member->id, member->last_ns, wait_status,
                          &member->usage);
}

void tracker_handle(Tracker *tracker, const struct event *event, size_t size)
{
    /* Another CPU's event, with an older count, may come after this one. */
    if (event->lost > tracker->lost) {
        tracker->record->lose_events(tracker->context, event->lost - tracker->lost);
        tracker->lost = event->lost;
    }
    if (event->type == EVENT_LOSS)
        return;
    Member *member =
        g_hash_table_lookup(tracker->members, &event->process) ?: add_member(tracker, event);
    if (member == nullptr)
        return;
    member->last_ns = MAX(member->last_ns, (int64_t)event->time_ns);
    if (event->type == EVENT_EXIT) {
        record_end(tracker, member, ((const struct exit_event *)event)->wait_status & 0xffff);
        g_hash_table_remove(tracker->members, &event->process);
    } else if (event->type == EVENT_THREAD_EXIT) {
        on_thread_exit(tracker, member, (const struct thread_exit_event *)event);
    } else if (event->type != EVENT_FORK) {
        on_exec_part(tracker, member, event, size);
    }
}

static bool is_running(const Tracker *tracker, const Member *member)
{
    return tracker->kernel->is_running(tracker->context, member->pid, member->first_ns);
}

/* One that was dead at the last search has had time enough to report. */
static gboolean end_if_exit_was_lost(void *, void *value, void *data)
{
    Tracker *tracker = data;
    Member *member = value;
    if (member->found_dead) {
        record_end(tracker, member, UNKNOWN);
        return true;
    }
    member->found_dead = tracker->lost > tracker->lost_at_search && !is_running(tracker, member);
    return false;
}

void tracker_poll(Tracker *tracker)
{
    int64_t now_ns = tracker->kernel->now_ns(tracker->context);
    tracker->kernel->read_events(tracker->context, tracker);
    if (tracker->lost == 0 || now_ns - tracker->search_ns < SEARCH_INTERVAL_NS)
        return;
    g_hash_table_foreach_remove(tracker->members, end_if_exit_was_lost, tracker);
    tracker->lost_at_search = tracker->lost;
    tracker->search_ns = tracker->kernel->now_ns(tracker->context);
}

/* Charges a process that outlives the command with its use so far. One that has no memory left is
 * exiting, and its last switch will tell more. */
static gboolean end_survivor(void *, void *value, void *data)
{
    Tracker *tracker = data;
    Member *member = value;
    Usage usage = tracker->kernel->read_usage(tracker->context, member->pid);
    /* Asked afterwards, to be sure that the figures were its own. */
    if (usage.cpu_ns == UNKNOWN || usage.peak_rss_bytes == UNKNOWN || !is_running(tracker, member))
        return false;
    member->usage = usage;
    member->last_ns = tracker->kernel->now_ns(tracker->context);
    record_end(tracker, member, UNKNOWN);
    return true;
}

static void give_up(void *, void *value, void *data)
{
    Tracker *tracker = data;
    Member *member = value;
    bool running = is_running(tracker, member);
    if (running || member->id == ROOT_PROCESS)
        member->last_ns = tracker->kernel->now_ns(tracker->context);
    if (!running && tracker->lost == 0)
        tracker->record->lose_events(tracker->context, 1);
    record_end(tracker, member, UNKNOWN);
}

void tracker_close(Tracker *tracker)
{
    tracker->kernel->read_events(tracker->context, tracker);
    tracker->closing = true;
    int pauses = 0;
    do {
        g_hash_table_foreach_remove(tracker->members, end_survivor, tracker);
        tracker->kernel->pause(tracker->context);
        tracker->kernel->read_events(tracker->context, tracker);
    } while (g_hash_table_size(tracker->members) > 0 && ++pauses < LAST_SWITCH_PAUSES);
    g_hash_table_foreach(tracker->members, give_up, tracker);
    g_hash_table_unref(tracker->members);
    g_free(tracker);
}
