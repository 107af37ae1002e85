#include "collectors/daemons/rows.h"

void followed_take_sample(Followed *followed, int64_t now_ns)
{
    const Tree *tree = &followed->tree;
    DaemonSample *sample = &followed->sample;
    bool is_peak = tree->memory_bytes > sample->memory_bytes + sample->memory_bytes / 16;
    if (now_ns - followed->kept_ns < now_ns / SAMPLES_PER_AGE && !is_peak &&
        sample->memory_bytes > 0 && !followed->is_stopped)
        return;
    followed->kept_ns = sample->time_ns = now_ns;
#define X(name) sample->name = tree->total.name;
    DAEMON_USE(X)
#undef X
    if (sample->cpu_wait_ns != UNKNOWN)
        sample->cpu_wait_ns += followed->queued_ns;
    sample->memory_bytes = tree->memory_bytes;
    sample->running_threads = tree->running_threads;
    sample->blocked_threads = tree->blocked_threads;
    daemon_limits_read(&followed->limits, sample);
    g_array_append_vals(followed->samples, sample, 1);
}

void followed_adopt(Followed *followed)
{
    TreeMember *root = tree_root(&followed->tree);
    if (root->row != NONE)
        return;
    for (guint i = 0; i < followed->tree.members->len; i++) {
        const TreeMember *member = followed->tree.members->pdata[i];
        if (member->side != SIDE_OTHERS)
            root->start_ns = MIN(root->start_ns, member->start_ns);
    }
    for (guint i = 0; i < root->execs->len; i++)
        ((RawExec *)root->execs->pdata[i])->time_ns = root->start_ns;
    followed->context.command =
        process_table_add(followed->context.processes, MAX(followed->first_client, ROOT_PROCESS),
                          root->snapshot.pid, root->start_ns);
    followed->row.process = root->row = followed->context.command.id;
    member_record(root, &followed->context);
}

/* What was found at the first look had been used since the daemon's row began. */
static void add_opening_sample(Followed *followed)
{
    DaemonSample opening = g_array_index(followed->samples, DaemonSample, 0);
    opening.time_ns = MIN(opening.time_ns, tree_root(&followed->tree)->start_ns);
#define X(name) opening.name = MIN(opening.name, 0);
    DAEMON_USE(X)
#undef X
    g_array_prepend_val(followed->samples, opening);
}

void followed_record_daemon(Followed *followed)
{
    followed_adopt(followed);
    followed->row.name = followed->peer.name;
    followed->row.program = g_intern_string(tree_root(&followed->tree)->snapshot.stat.name);
    daemon_limits_describe(&followed->limits, &followed->row);
    recorder_add(followed->context.recorder, TABLE_DAEMON, &followed->row);
    add_opening_sample(followed);
}

void followed_record_work(Followed *followed)
{
    tree_record(&followed->tree);
    for (guint i = 0; i < followed->samples->len; i++) {
        DaemonSample *sample = &g_array_index(followed->samples, DaemonSample, i);
        sample->process = followed->row.process;
        recorder_add(followed->context.recorder, TABLE_DAEMON_SAMPLE, sample);
    }
    g_array_set_size(followed->samples, 0);
}
