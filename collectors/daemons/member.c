#include "collectors/daemons/member.h"

#include <string.h>

#include "collectors/proc/usage.h"

static void copy_text(Strings *text)
{
    char *copy = g_malloc0(text->size + 1);
    text->data = memcpy(copy, text->data ?: "", text->size);
}

static void free_exec(void *data)
{
    RawExec *exec = data;
    g_free((char *)exec->directory.data);
    g_free((char *)exec->arguments.data);
    g_free((char *)exec->expanded.data);
    g_free((char *)exec->environment.data);
    g_free(exec);
}

TreeMember *member_new(ProcSnapshot snapshot, Side side, int64_t start_ns, bool is_older)
{
    TreeMember *member = g_new(TreeMember, 1);
    *member = (TreeMember){.snapshot = snapshot,
                           .side = side,
                           .is_older = is_older,
                           .row = NONE,
                           .client = NONE,
                           .start_ns = start_ns,
                           .seen_ns = start_ns,
                           .leftover_cpu_ns = UNKNOWN,
                           .usage = USAGE_UNKNOWN,
                           .unsettled = USAGE_UNKNOWN,
                           .execs = g_ptr_array_new_with_free_func(free_exec),
                           .memory_samples = g_array_new(false, false, sizeof(MemorySample))};
    if (is_older) {
        member->cpu_ns = MAX(process_cpu_ns(snapshot.pid), 0);
        Usage before = threads_read(&member->threads, snapshot.pid);
        member->usage = usage_none_of(&before);
    }
    member->usage.cpu_ns = 0;
    return member;
}

void member_free(void *data)
{
    TreeMember *member = data;
    threads_clear(&member->threads);
    g_ptr_array_unref(member->execs);
    g_array_unref(member->memory_samples);
    g_free(member);
}

static void note_any_exec(TreeMember *member, ExecReader *reader)
{
    const ProcStat *stat = &member->snapshot.stat;
    bool is_first = member->name_hash == 0;
    if (member->is_tracked || member->side == SIDE_OTHERS || !stat->has_execed ||
        g_str_hash(stat->name) == member->name_hash || (member->is_older && !is_first))
        return;
    RawExec exec = {.time_ns = is_first ? member->start_ns : member->seen_ns,
                    .prior_peak_rss_bytes = is_first ? 0 : member->usage.peak_rss_bytes,
                    .prior_cpu_ns = is_first ? 0 : member->usage.cpu_ns};
    exec_reader_read(reader, member->snapshot.pid, &exec);
    if (exec.arguments.size == 0)
        return;
    member->name_hash = g_str_hash(stat->name);
    member->usage.peak_rss_bytes = member->usage.file_rss_bytes = UNKNOWN;
    member->unsettled.peak_rss_bytes = member->unsettled.file_rss_bytes = UNKNOWN;
    copy_text(&exec.directory);
    copy_text(&exec.arguments);
    copy_text(&exec.expanded);
    copy_text(&exec.environment);
    g_ptr_array_add(member->execs, g_memdup2(&exec, sizeof exec));
    if (member->side == SIDE_RESIDENT && !member->is_older) {
        member->side = SIDE_UNDECIDED;
        member->is_request = true;
    }
}

void member_poll(TreeMember *member, ExecReader *reader, int64_t now_ns, bool in_full)
{
    ProcSnapshot *snapshot = &member->snapshot;
    int64_t cpu_ns = snapshot->gone ? UNKNOWN : process_cpu_ns(snapshot->pid);
    snapshot->ran = cpu_ns > member->cpu_ns;
    bool is_brief = !in_full && member->is_older && member->name_hash != 0;
    if (cpu_ns != UNKNOWN && !is_brief) {
        ProcStat stat = proc_read_stat(process_directory(snapshot->pid).path);
        /* One that has become a daemon by forking has no parent to share its memory with. */
        stat.has_execed |= snapshot->parent == NONE;
        if (stat.state == 0 || stat.start_ns != snapshot->stat.start_ns)
            cpu_ns = UNKNOWN;
        else
            snapshot->stat = stat;
    }
    if (cpu_ns == UNKNOWN) {
        snapshot->gone = true;
        snapshot->anonymous_bytes = snapshot->mapped_bytes = 0;
        member->threads.running_count = member->threads.blocked_count = 0;
        return;
    }
    note_any_exec(member, reader);
    bool reads_threads = member->side != SIDE_OTHERS && !is_brief && (in_full || snapshot->ran);
    Usage growth = reads_threads ? threads_read(&member->threads, snapshot->pid) : USAGE_UNKNOWN;
    growth.cpu_ns = MAX(cpu_ns - member->cpu_ns, 0);
    member->cpu_ns = MAX(cpu_ns, member->cpu_ns);
    if (in_full)
        proc_snapshot_read_memory(snapshot);
    /* The kernel's peak may be that of an earlier build. */
    if (member->is_older)
        growth.peak_rss_bytes = snapshot->anonymous_bytes + snapshot->mapped_bytes;
    usage_fold(&member->unsettled, &growth);
    if (member->side != SIDE_RESIDENT)
        member_settle(member, true);
    if (snapshot->stat.is_running)
        member->seen_ns = now_ns;
}

int64_t member_settle(TreeMember *member, bool counts)
{
    Usage growth = member->unsettled;
    member->unsettled = USAGE_UNKNOWN;
    if (counts)
        usage_fold(&member->usage, &growth);
    member->usage.peak_rss_bytes = MAX(member->usage.peak_rss_bytes, growth.peak_rss_bytes);
    return MAX(growth.cpu_ns, 0);
}

void member_record(TreeMember *member, const CollectorContext *context)
{
    for (guint i = 0; i < member->execs->len; i++) {
        RawExec *exec = member->execs->pdata[i];
        exec->process = member->row;
        recorder_exec(context->recorder, exec);
    }
    g_ptr_array_set_size(member->execs, 0);
    for (guint i = 0; i < member->memory_samples->len; i++) {
        MemorySample *sample = &g_array_index(member->memory_samples, MemorySample, i);
        sample->process = member->row;
        recorder_add(context->recorder, TABLE_MEMORY_SAMPLE, sample);
    }
    g_array_set_size(member->memory_samples, 0);
}

void member_record_end(const TreeMember *member, const CollectorContext *context)
{
    Usage usage = member->usage;
    usage.system_ns = MIN(usage.system_ns, usage.cpu_ns);
    process_table_end(context->processes, member->row, member->seen_ns, UNKNOWN, &usage);
}
