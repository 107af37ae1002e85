/* Reports the forks, execs, files and exits of one process and its descendants, and no others. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collectors/bpf/events.h"
#include "collectors/bpf/file_hook.h"
#include "collectors/bpf/kernel.h"
#include "collectors/bpf/sending.h"
#include "collectors/bpf/threads.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum { MAX_THREADED_PROCESSES = 8192 };

/* How many followed threads a process has, once it has had two. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_THREADED_PROCESSES);
    __type(key, __u64);
    __type(value, __s64);
} thread_counts SEC(".maps");

static __always_inline __u64 new_process_key(struct task_struct *task)
{
    return task->start_time << 22 | task->tgid; /* a pid has at most 22 bits */
}

static __always_inline void forget(struct task_struct *task)
{
    bpf_map_delete_elem(&threads, &(__u64){(__u64)task});
}

/* Threads are counted here and not by user space, where one lost event would spoil the count. */
static __always_inline int count_new_thread(__u64 process)
{
    __s64 *count = bpf_map_lookup_elem(&thread_counts, &process);
    if (!count)
        return bpf_map_update_elem(&thread_counts, &process, &(__s64){2}, BPF_NOEXIST) == 0;
    __sync_fetch_and_add(count, 1);
    return 1;
}

/* True for the last. Linux 5.8 has no atomic add that returns its result, so two threads may both
 * see zero; only one of them can delete it. */
static __always_inline int count_ended_thread(__u64 process)
{
    __s64 *count = bpf_map_lookup_elem(&thread_counts, &process);
    if (!count)
        return 1;
    __sync_fetch_and_add(count, -1);
    return *(volatile __s64 *)count == 0 && bpf_map_delete_elem(&thread_counts, &process) == 0;
}

/* The command's, which is also buildstat's. */
__u32 namespace_level;

static __always_inline int pid_in_our_namespace(struct task_struct *task)
{
    const struct upid *numbers =
        (void *)BPF_CORE_READ(task, thread_pid) +
        __builtin_preserve_field_info(((struct pid *)0)->numbers, BPF_FIELD_BYTE_OFFSET);
    int pid = 0;
    bpf_probe_read_kernel(&pid, sizeof pid, &numbers[namespace_level].nr);
    return pid;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
    struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];
    const struct thread *forker = find_or_join(parent);
    if (!forker)
        return 0;
    struct thread thread = {.process = forker->process,
                            .program = forker->program,
                            .pid = forker->pid,
                            .is_hidden = forker->is_hidden};
    if (child->tgid == parent->tgid) {
        if (follow(child, &thread) && !count_new_thread(thread.process)) {
            forget(child);
            __sync_fetch_and_add(&lost, 1);
        }
        return 0;
    }
    thread.process = new_process_key(child);
    if (forker->process == COMMAND_KEY)
        namespace_level = BPF_CORE_READ(parent, thread_pid, level);
    thread.pid = pid_in_our_namespace(child);
    struct fork_event fork = {event_of(&thread, EVENT_FORK, bpf_ktime_get_ns()), forker->process};
    if (follow(child, &thread))
        send(&fork.event, sizeof fork, 0);
    return 0;
}

/* A command with a response file is short, and the file may be gone by the next poll. A stale
 * "@" past the command's end only costs a needless wake-up. */
static __always_inline int may_name_response_file(const struct chunk_event *chunk)
{
    const __u64 ones = 0x0101010101010101, *words = (const __u64 *)chunk->data;
    __u64 found = 0;
    for (int i = 0; i < 64; i++) {
        __u64 differences = words[i] ^ (ones * '@');
        found |= (differences - ones) & ~differences;
    }
    return (found & (ones << 7)) != 0;
}

/* User space looks at a job's outputs before they are replaced, which a quick job does within one
 * poll. An incremental build has mostly shown its causes after so many execs. */
enum { URGENT_EXECS = 128 };
__u64 exec_count;

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    struct thread *thread = find(task) ?: (adopted ? 0 : adopt(task));
    struct buffer *buffer = this_cpu_buffer(EXEC_BUFFER);
    if (!thread || !buffer)
        return 0;
    struct mm_struct *mm = task->mm;
    struct fs_struct *fs = task->fs;
    __u64 root_mount = (__u64)BPF_CORE_READ(fs, root.mnt);
    struct dentry *root = BPF_CORE_READ(fs, root.dentry);
    struct mount *mount = mount_of(root_mount);
    __u64 ids = bpf_get_current_uid_gid();
    struct exec_event exec = {
        .event = event_of(thread, EVENT_EXEC, bpf_ktime_get_ns()),
        .argument_bytes = mm->arg_end - mm->arg_start,
        .inherited_rss_pages = task->signal->maxrss,
        .cpu_ns = task->se.sum_exec_runtime,
        .root_mount_id = BPF_CORE_READ(mount, mnt_id),
        .root_is_ours = root_mount == first_root_mount && (__u64)root == first_root_dentry,
        .uid = (__u32)ids,
        .gid = ids >> 32,
    };
    struct event *part = &buffer->chunk.event;
    *part = exec.event;
    buffer->dropped = 0;
    thread->program = exec.event.time_ns;
    __builtin_memset(thread->written, 0, sizeof thread->written);
    thread->is_hidden = !may_inspect(task);
    if (!thread->is_hidden) {
        exec.root_inode = BPF_CORE_READ(root, d_inode, i_ino);
        bpf_probe_read_kernel_str(exec.file_name, sizeof exec.file_name,
                                  BPF_CORE_READ(mm, exe_file, f_path.dentry, d_name.name));
        part->type = EVENT_ROOT;
        if (!exec.root_is_ours)
            send_path(buffer, root_mount, (__u64)root, 0, 0);
        part->type = EVENT_DIRECTORY;
        send_path(buffer, (__u64)BPF_CORE_READ(fs, pwd.mnt), (__u64)BPF_CORE_READ(fs, pwd.dentry),
                  root_mount, (__u64)root);
        part->type = EVENT_ENVIRONMENT;
        send_chunks(mm->env_start, mm->env_end, ENVIRONMENT_CHUNKS);
    }
    part->type = EVENT_ARGUMENTS;
    send_chunks(mm->arg_start, mm->arg_end, ARGUMENT_CHUNKS);
    exec.event.part = part->part;
    if (!buffer->dropped)
        send(&exec.event, sizeof exec,
             may_name_response_file(&buffer->chunk) | (exec_count++ < URGENT_EXECS));
    return 0;
}

/* Before Linux 6.2, the counters were plain atomic ones. */
#define RSS_PAGES(mm, kind)                                                                   \
    (bpf_core_field_exists(((struct mm_struct___before_6_2 *)(mm))->rss_stat.count)           \
         ? BPF_CORE_READ((struct mm_struct___before_6_2 *)(mm), rss_stat.count[kind].counter) \
         : BPF_CORE_READ(mm, rss_stat[kind].count))

static __always_inline void note_peak(struct task_struct *task, struct mm_struct *mm)
{
    /* Rings are what the helper counts, so no program may outlast its ring. */
    __asm__ volatile("" : : "r"(&RING));
    struct thread *thread = find(task);
    if (!thread || !mm || thread->peak_rss_pages != 0)
        return;
    __s64 file_pages = RSS_PAGES(mm, MM_FILEPAGES);
    __s64 pages = file_pages + RSS_PAGES(mm, MM_ANONPAGES) + RSS_PAGES(mm, MM_SHMEMPAGES);
    thread->file_rss_pages = file_pages > 0 ? file_pages : 0;
    __s64 earlier = (__s64)BPF_CORE_READ(mm, hiwater_rss);
    thread->peak_rss_pages = pages > earlier ? pages : earlier;
}

/* Since Linux 6.16, a task still has its memory here. */
SEC("tp_btf/sched_process_exit")
int on_exit_begun(__u64 *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    note_peak(task, task->mm);
    return 0;
}

/* Before that, the last sight of it is the first step of its teardown. */
SEC("tp_btf/rss_stat")
int on_memory_change(__u64 *arguments)
{
    struct task_struct *task = (void *)bpf_get_current_task();
    if (BPF_CORE_READ(task, flags) & PF_EXITING)
        note_peak(task, (void *)arguments[0]);
    return 0;
}

static __always_inline int is_dead(struct task_struct *task)
{
    if (bpf_core_field_exists(task->__state))
        return task->__state == TASK_DEAD;
    return task->state == TASK_DEAD;
}

static __always_inline void read_usage(struct task_struct *task, int is_hidden, Usage *usage)
{
    __builtin_memset(usage, UNKNOWN, sizeof *usage);
    usage->cpu_ns = task->se.sum_exec_runtime;
    usage->major_faults = task->maj_flt;
    usage->minor_faults = task->min_flt;
    usage->voluntary_switches = task->nvcsw;
    usage->involuntary_switches = task->nivcsw;
    if (bpf_core_field_exists(task->sched_info.run_delay))
        usage->cpu_wait_ns = task->sched_info.run_delay;
    if (bpf_core_field_exists(task->delays) && task->delays)
        usage->io_wait_ns = task->delays->blkio_delay;
    if (bpf_core_field_exists(task->ioac.read_bytes) && !is_hidden) {
        usage->read_bytes = task->ioac.read_bytes;
        usage->write_bytes = task->ioac.write_bytes;
        usage->cancelled_write_bytes = task->ioac.cancelled_write_bytes;
    }
}

/* Only at a task's last switch is its CPU time complete. */
SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    struct task_struct *task = (void *)arguments[1];
    report_losses();
    struct thread *thread = task->exit_state != 0 ? find(task) : 0;
    if (!thread)
        return 0;
    /* Its parent may preempt it and start the next job, so it ends at its first switch. */
    if (thread->end_ns == 0)
        thread->end_ns = bpf_ktime_get_ns();
    if (!is_dead(task))
        return 0;
    struct thread_exit_event exit = {
        .event = event_of(thread, EVENT_THREAD_EXIT, thread->end_ns),
        .user_ticks = task->utime,
        .system_ticks = task->stime,
        .max_rss_pages = task->signal->maxrss,
        .peak_rss_pages = thread->peak_rss_pages,
        .file_rss_pages = thread->file_rss_pages,
    };
    read_usage(task, thread->is_hidden, &exit.usage);
    send(&exit.event, sizeof exit, 0);
    if (count_ended_thread(thread->process)) {
        struct exit_event last = {event_of(thread, EVENT_EXIT, thread->end_ns),
                                  task->signal->group_exit_code ?: task->exit_code};
        send(&last.event, sizeof last, 0);
    }
    forget(task);
    return 0;
}

/* It is optional, so it comes after those that are not. */
SEC("tp_btf/sys_exit")
int on_call_return(__u64 *arguments)
{
    report_files((const __u64 *)arguments[0], (long)arguments[1]);
    return 0;
}

/* For the helper alone: CAP_BPF gives no other way to list the host's maps. It must come last. */
SEC("iter/bpf_map")
int list_maps(__u64 *arguments)
{
    struct seq_file *output = *(struct seq_file **)arguments[0];
    const struct bpf_map *map = (void *)arguments[1];
    if (!map)
        return 0;
    struct map_entry entry = {.id = map->id};
    bpf_core_read(entry.name, sizeof entry.name, &map->name);
    bpf_seq_write(output, &entry, sizeof entry);
    return 0;
}
