#include "collectors/daemons/tree.h"

#include <string.h>

#include "collectors/daemons/ancestry.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/listing.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/proc/usage.h"
#include "collectors/timed/memory_shares.h"

/* A fork that has used this much is not just about to exec, so it gets its row at once. */
constexpr int64_t WORKING_FORK_NS = 20 * NS_PER_MS;

/* What the kernel adds to a parent's figures when it reaps a child. */
#define TALLIED_FIELDS(X) X(cpu_ns) X(read_bytes) X(write_bytes) X(cancelled_write_bytes)

static TreeMember *member_at(const Tree *tree, guint index)
{
    return tree->members->pdata[index];
}

TreeMember *tree_find(const Tree *tree, pid_t pid)
{
    for (guint i = tree->members->len; i-- > 0;) {
        if (member_at(tree, i)->snapshot.pid == pid)
            return member_at(tree, i);
    }
    return nullptr;
}

static TreeMember *parent_of(const Tree *tree, const TreeMember *member)
{
    for (guint i = 0; i < tree->members->len; i++) {
        if (member_at(tree, i)->snapshot.id == member->snapshot.parent)
            return member_at(tree, i);
    }
    return nullptr;
}

static bool is_apart(const Tree *tree, pid_t pid)
{
    bool any = false;
    for (guint i = 0; i < tree->apart->len; i++)
        any |= g_array_index(tree->apart, pid_t, i) == pid;
    return any;
}

static TreeMember *add_member(Tree *tree, const TreeMember *parent, const ProcStat *stat, Side side)
{
    const Recorder *recorder = tree->context->recorder;
    int64_t start_ns = recorder_time_ns(recorder, proc_started_ns(stat));
    bool is_older = parent == nullptr || (parent->is_older && start_ns == 0);
    ProcSnapshot snapshot = proc_snapshot_new(&(LiveProcess){
        tree->rows->len, parent ? parent->snapshot.id : NONE, .pid = pid_from_proc(stat->pid)});
    snapshot.stat = *stat;
    bool is_left_out = is_apart(tree, snapshot.pid) || (is_older && tree->workers == WORKERS_NONE);
    bool is_leftover = is_older && side == SIDE_RESIDENT && !is_left_out &&
                       tree->workers == WORKERS_FORKS && stat->has_execed;
    if (parent != nullptr && (is_left_out || is_leftover))
        side = SIDE_OTHERS;
    TreeMember *member =
        member_new(snapshot, side, is_older ? recorder_now_ns(recorder) : start_ns, is_older);
    member->is_leftover = parent != nullptr && (is_leftover || parent->is_leftover);
    g_ptr_array_add(tree->members, member);
    g_array_append_val(tree->rows, member->row);
    return member;
}

void tree_open(Tree *tree, const CollectorContext *context, pid_t pid, Workers workers)
{
    *tree = (Tree){.context = context,
                   .workers = workers,
                   .apart = g_array_new(false, false, sizeof(pid_t)),
                   .members = g_ptr_array_new_with_free_func(member_free),
                   .rows = g_array_new(false, false, sizeof(int64_t)),
                   .listed = g_hash_table_new(nullptr, nullptr),
                   .reader = exec_reader_new(),
                   .measuring = allowance_new(FAMILIES_ONE_PART_IN),
                   .tally = USAGE_UNKNOWN,
                   .ended_others = USAGE_UNKNOWN,
                   .total = USAGE_UNKNOWN};
    ProcStat stat = proc_read_stat(process_directory(pid).path);
    stat.pid = pid_in_proc(pid);
    add_member(tree, nullptr, &stat, SIDE_RESIDENT);
}

void tree_clear(Tree *tree)
{
    g_ptr_array_unref(tree->members);
    g_array_unref(tree->rows);
    g_hash_table_unref(tree->listed);
    g_array_unref(tree->apart);
    exec_reader_free(tree->reader);
}

void tree_set_apart(Tree *tree, pid_t pid)
{
    g_array_append_val(tree->apart, pid);
    /* The tally has its brief children too. */
    tree->has_hidden_others = true;
    for (guint i = 1; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        member->is_leftover = member->is_leftover && !is_beneath(member->snapshot.pid, pid);
    }
}

GArray *tree_list(const Tree *tree, bool only_servers)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    for (guint i = 0; i < tree->members->len; i++) {
        const ProcSnapshot *each = &member_at(tree, i)->snapshot;
        if (!each->gone && (!only_servers || i == 0 || !each->stat.has_execed))
            g_array_append_val(pids, each->pid);
    }
    return pids;
}

/* Whether it is left to polling to find this one's children. */
static bool has_polled_children(const Tree *tree, const TreeMember *member)
{
    return !member->snapshot.gone && !member->is_tracked &&
           (member != tree_root(tree) || !tree->is_tracked);
}

/* Saves the listing while the host has started no process. */
static bool may_have_new_children(Tree *tree)
{
    enum { LAST_PID_COLUMN = 4 };
    bool any = false;
    for (guint i = 0; i < tree->members->len; i++)
        any |= has_polled_children(tree, member_at(tree, i));
    char text[128];
    if (!any || !kernel_read("/proc", "loadavg", text, sizeof text))
        return any;
    int64_t before = tree->last_pid;
    tree->last_pid = kernel_column(text, LAST_PID_COLUMN);
    return tree->last_pid != before || before <= 0;
}

static void find_polled(Tree *tree)
{
    if (!may_have_new_children(tree))
        return;
    g_autoptr(GArray) stats = proc_list_new(&tree->listed);
    for (guint i = 0; i < stats->len; i++) {
        const ProcStat *stat = &g_array_index(stats, ProcStat, i);
        const TreeMember *parent = tree_find(tree, pid_from_proc(stat->parent));
        if (parent != nullptr && has_polled_children(tree, parent))
            add_member(tree, parent, stat, parent->side);
    }
}

/* The tracker has given them their rows, and ends those. They are read only for the samples. */
static void find_tracked(Tree *tree)
{
    g_autoptr(GArray) live = process_table_list(tree->context->processes);
    g_autoptr(GHashTable) rows = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < live->len; i++)
        g_hash_table_add(rows, GSIZE_TO_POINTER(g_array_index(live, LiveProcess, i).id));
    for (guint i = tree->members->len; i-- > 0;) {
        const TreeMember *member = member_at(tree, i);
        if (!g_hash_table_remove(rows, GSIZE_TO_POINTER(member->row)) && member->is_tracked)
            g_ptr_array_remove_index(tree->members, i);
    }
    for (guint i = 0; i < live->len; i++) {
        const LiveProcess *process = &g_array_index(live, LiveProcess, i);
        if (!g_hash_table_contains(rows, GSIZE_TO_POINTER(process->id)))
            continue;
        ProcStat stat = process_table_read_stat(tree->context->processes, process);
        if (stat.state == 0)
            continue;
        TreeMember *member =
            add_member(tree, tree_find(tree, pid_from_proc(stat.parent)) ?: tree_root(tree), &stat,
                       SIDE_BUILD);
        member->is_tracked = true;
        member->row = process->id;
    }
}

void tree_poll(Tree *tree, int64_t now_ns, bool in_full)
{
    find_polled(tree);
    if (tree->is_tracked && in_full)
        find_tracked(tree);
    for (guint i = 0; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        bool was_there = !member->snapshot.gone;
        if (in_full || !member->is_tracked)
            member_poll(member, tree->reader, now_ns, in_full);
        if (was_there && member->snapshot.gone)
            member->seen_ns = (member->seen_ns + now_ns) / 2;
    }
}

void tree_judge(Tree *tree, Judge *judge, void *data)
{
    for (guint i = 1; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        const TreeMember *parent = member->side != SIDE_BUILD && member->side != SIDE_OTHERS
                                       ? parent_of(tree, member)
                                       : nullptr;
        /* It may have been found before its parent's exec was. */
        if (parent != nullptr && parent->side != SIDE_RESIDENT) {
            member->side = parent->side;
            member->is_leftover = parent->is_leftover;
            member->is_request = false;
        } else if (member->side == SIDE_UNDECIDED && member->is_request) {
            const RawExec *exec = member->execs->pdata[member->execs->len - 1];
            Request request = {member->start_ns, exec->directory.data, exec->arguments,
                               .client = NONE};
            member->side = judge(data, &request);
            member->client = request.client;
            member->is_leftover = request.is_leftover;
        }
    }
}

int64_t tree_take_leftover_cpu_ns(Tree *tree)
{
    int64_t sum_ns = 0;
    for (guint i = 1; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        if (!member->is_leftover)
            continue;
        int64_t before_ns = member->leftover_cpu_ns;
        member->leftover_cpu_ns = member->cpu_ns + member->snapshot.stat.reaped_cpu_ns;
        sum_ns += before_ns != UNKNOWN ? member->leftover_cpu_ns - before_ns : 0;
    }
    return sum_ns;
}

static bool is_builds(const TreeMember *member)
{
    return member->side == SIDE_RESIDENT || member->side == SIDE_BUILD;
}

static void settle_memory(Tree *tree, int64_t now_ns)
{
    g_autoptr(GArray) snapshots = g_array_new(false, false, sizeof(ProcSnapshot));
    for (guint i = 0; i < tree->members->len; i++) {
        if (is_builds(member_at(tree, i)))
            g_array_append_val(snapshots, member_at(tree, i)->snapshot);
    }
    ProcSnapshot *next = (ProcSnapshot *)snapshots->data;
    tree->memory_bytes = memory_shares_update(next, snapshots->len, &tree->measuring, now_ns);
    for (guint i = 0; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        if (!is_builds(member))
            continue;
        member->snapshot = *next++;
        MemorySample row;
        if (!member->snapshot.gone && memory_share_take_row(&member->snapshot, now_ns, &row))
            g_array_append_val(member->memory_samples, row);
    }
}

static Usage read_tally(const Tree *tree)
{
    Usage tally = {};
    for (guint i = 0; i < tree->members->len; i++) {
        const TreeMember *member = member_at(tree, i);
        if (member->snapshot.gone)
            continue;
        Usage own = proc_read_io(process_directory(member->snapshot.pid).path);
        own.cpu_ns = member->cpu_ns + member->snapshot.stat.reaped_cpu_ns;
        usage_fold(&tally, &own);
    }
    return tally;
}

void tree_settle(Tree *tree, int64_t now_ns, bool was_shared)
{
    Usage seen = process_table_ended_usage(tree->context->processes), others = tree->ended_others;
    Usage tally = read_tally(tree);
    int64_t residents_ns = 0;
    tree->running_threads = tree->blocked_threads = 0;
    for (guint i = 0; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        residents_ns += member_settle(member, !was_shared);
        usage_fold(is_builds(member) ? &seen : &others, &member->usage);
        if (member->side == SIDE_BUILD || (member->side == SIDE_RESIDENT && !was_shared)) {
            tree->running_threads += member->threads.running_count;
            tree->blocked_threads += member->threads.blocked_count;
        }
    }
    bool is_first = tree->tally.cpu_ns == UNKNOWN;
    bool goes_by_tally = !is_first && !was_shared && !tree_root(tree)->snapshot.gone;
#define GROWTH(sum, field) (MAX((sum).field, 0) - MAX(tree->sum.field, 0))
#define X(field)           \
    tree->tallied.field += \
        goes_by_tally ? GROWTH(tally, field) - GROWTH(others, field) : GROWTH(seen, field);
    TALLIED_FIELDS(X)
#undef X
    tree->ran_ns = is_first ? 0 : MAX(GROWTH(tally, cpu_ns), residents_ns);
    tree->unsure_ns = !was_shared                     ? 0
                      : tree->workers != WORKERS_NONE ? MAX(tree->ran_ns - GROWTH(seen, cpu_ns), 0)
                                                      : residents_ns;
#undef GROWTH
    tree->tally = tally;
    tree->seen = seen;
    tree->others = others;
    usage_raise(&tree->total, &seen);
    /* Others' children are not polled beside eBPF, so nothing tells their part of the tally. */
    tree->has_hidden_others |= was_shared && tree->is_tracked;
#define X(field) tree->total.field = MAX(tree->total.field, tree->tallied.field);
    if (!tree->has_hidden_others) {
        TALLIED_FIELDS(X)
    }
#undef X
    settle_memory(tree, now_ns);
}

static int64_t *row_of(const Tree *tree, int64_t id)
{
    return &g_array_index(tree->rows, int64_t, id);
}

/* A resident that has done nothing for the build gets no row, and its children go by the daemon. */
static void give_row(Tree *tree, TreeMember *member)
{
    int64_t parent = *row_of(tree, member->snapshot.parent);
    const CollectorContext *context = tree->context;
    member->row = *row_of(tree, member->snapshot.id) =
        process_table_add(context->processes, parent != NONE ? parent : tree_root(tree)->row,
                          member->snapshot.pid, member->start_ns)
            .id;
    if (member->is_request && !tree->is_tracked && strcmp(context->files, FILES_ALL) == 0)
        recorder_lose_file_events(context->recorder, 1);
    if (member->client != NONE)
        recorder_add(context->recorder, TABLE_SERVED, &(Served){member->row, member->client});
}

void tree_record(Tree *tree)
{
    *row_of(tree, 0) = tree_root(tree)->row;
    for (guint i = 0; i < tree->members->len; i++) {
        TreeMember *member = member_at(tree, i);
        bool has_worked = member->usage.cpu_ns >= (member->snapshot.gone ? 1 : WORKING_FORK_NS);
        if (member->row == NONE &&
            (member->side == SIDE_BUILD || (member->side == SIDE_RESIDENT && has_worked)))
            give_row(tree, member);
        if (member->row != NONE && is_builds(member))
            member_record(member, tree->context);
    }
}

void tree_drop_ended(Tree *tree, bool is_recorded)
{
    for (guint i = tree->members->len; i-- > 1;) {
        const TreeMember *member = member_at(tree, i);
        if (!member->snapshot.gone || member->is_tracked || member->side == SIDE_UNDECIDED ||
            (is_builds(member) && !is_recorded))
            continue;
        if (member->row != NONE)
            member_record_end(member, tree->context);
        else if (!is_builds(member))
            usage_fold(&tree->ended_others, &member->usage);
        g_ptr_array_remove_index(tree->members, i);
    }
}

void tree_record_end(Tree *tree)
{
    for (guint i = 0; i < tree->members->len; i++) {
        const TreeMember *member = member_at(tree, i);
        if (member->row != NONE && !member->is_tracked)
            member_record_end(member, tree->context);
    }
}
