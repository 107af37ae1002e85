/* Reports the forks, execs and exits of one process and its descendants, and of nothing else. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collectors/bpf/events.h"
#include "collectors/bpf/kernel.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum { MAX_LIVE_THREADS = 32768, MAX_DIRECTORY_DEPTH = 64, NAME_BYTES = 256, PATH_BYTES = 4096 };

struct thread {
    __u64 process;
    __u64 end_ns;
    __u32 peak_rss_pages;
    __u32 namespace_level; /* buildstat's */
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_LIVE_THREADS);
    __type(key, __u64); /* the task's address: its id changes if it execs */
    __type(value, struct thread);
} threads SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct piece_event);
} scratch SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} events SEC(".maps");

const volatile struct settings settings;
__u32 lost;

/* User space polls, because a wake-up for each event would cost more than the event. */
static __always_inline void send(struct event *event, __u64 size, int urgent)
{
    urgent |= bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > settings.wake_bytes;
    event->lost = lost;
    if (bpf_ringbuf_output(&events, event, size, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
        __sync_fetch_and_add(&lost, 1);
}

static __always_inline struct thread *find(const struct task_struct *task)
{
    __u64 address = (__u64)task;
    return bpf_map_lookup_elem(&threads, &address);
}

static __always_inline int follow(const struct task_struct *task, const struct thread *thread)
{
    __u64 address = (__u64)task;
    if (bpf_map_update_elem(&threads, &address, thread, BPF_ANY) == 0)
        return 1;
    __sync_fetch_and_add(&lost, 1);
    return 0;
}

static __always_inline __u64 new_process_key(const struct task_struct *task)
{
    return task->start_time << 22 | task->tgid; /* a pid has at most 22 bits */
}

static __always_inline struct upid pid_at_level(const struct task_struct *task, __u32 level)
{
    const struct upid *numbers =
        (void *)BPF_CORE_READ(task, group_leader, thread_pid) +
        __builtin_preserve_field_info(((struct pid *)0)->numbers, BPF_FIELD_BYTE_OFFSET);
    struct upid pid;
    bpf_probe_read_kernel(&pid, sizeof pid, numbers + level);
    return pid;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
    const struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];
    const struct thread *forker = find(parent);
    if (!forker)
        return 0;
    int is_thread = child->tgid == parent->tgid;
    struct thread thread = {.process = is_thread ? forker->process : new_process_key(child),
                            .namespace_level = forker->namespace_level};
    struct fork_event fork = {
        .event = {thread.process, bpf_ktime_get_ns(), is_thread ? EVENT_THREAD : EVENT_FORK, 0},
        .parent = forker->process,
        .pid = pid_at_level(child, thread.namespace_level).nr,
    };
    if (follow(child, &thread))
        send(&fork.event, sizeof fork, 0);
    return 0;
}

/* The build joins when the target execs. A process that reuses its pid starts too late to be
 * mistaken for it. */
static __always_inline struct thread *adopt(const struct task_struct *task)
{
    __u32 level = task->thread_pid->level;
    struct upid pid = pid_at_level(task, level);
    const struct pid_namespace *namespace = pid.ns;
    if (pid.nr != (int)settings.pid ||
        BPF_CORE_READ(namespace, ns.inum) != settings.pid_namespace ||
        task->start_time > settings.started_before_ns)
        return 0;
    struct thread thread = {.process = new_process_key(task), .namespace_level = level};
    return follow(task, &thread) ? find(task) : 0;
}

static __always_inline void send_directory(struct piece_event *piece, const struct fs_struct *fs)
{
    const __u64 mount_offset =
        __builtin_preserve_field_info(((struct mount *)0)->mnt, BPF_FIELD_BYTE_OFFSET);
    struct dentry *dentry = BPF_CORE_READ(fs, pwd.dentry), *root = BPF_CORE_READ(fs, root.dentry);
    struct mount *mount = (void *)BPF_CORE_READ(fs, pwd.mnt) - mount_offset;
    const struct mount *root_mount = (void *)BPF_CORE_READ(fs, root.mnt) - mount_offset;
    /* Kept in memory, where the verifier does not track it, so that each turn of the loop is
     * checked once and not once for every path that leads to it. */
    volatile __u64 *length = &piece->event.time_ns;
    *length = 0;
    piece->event.type = EVENT_DIRECTORY;
    for (int depth = 0; depth < MAX_DIRECTORY_DEPTH; depth++) {
        if (dentry == root && mount == root_mount) {
            if (*length < PATH_BYTES)
                send(&piece->event, sizeof piece->event + (*length & (PATH_BYTES - 1)), 0);
            return;
        }
        if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
            dentry = BPF_CORE_READ(mount, mnt_mountpoint);
            mount = BPF_CORE_READ(mount, mnt_parent);
            continue;
        }
        *length += bpf_probe_read_kernel_str(piece->data + (*length & (PATH_BYTES - 1)), NAME_BYTES,
                                             BPF_CORE_READ(dentry, d_name.name));
        dentry = BPF_CORE_READ(dentry, d_parent);
    }
}

/* Not static, so that the verifier checks it once for all its calls. False at the end. */
__noinline int send_piece(__u64 start, __u64 end)
{
    struct piece_event *piece = bpf_map_lookup_elem(&scratch, &(__u32){0});
    __u64 size = end - start;
    if (!piece || start >= end)
        return 0;
    if (size > PIECE_BYTES)
        size = PIECE_BYTES;
    if (bpf_probe_read_user(piece->data, size, (void *)start) != 0)
        return 0;
    send(&piece->event, sizeof piece->event + size, 0);
    return 1;
}

static __always_inline void send_pieces(__u64 start, __u64 end, int limit)
{
    for (int i = 0; i < limit && send_piece(start, end); i++)
        start += PIECE_BYTES;
}

/* A command with a response file is short, and the file may be gone by the next poll. A stale
 * "@" past the command's end only costs a needless wake-up. */
static __always_inline int may_name_response_file(const struct piece_event *piece)
{
    const __u64 ones = 0x0101010101010101, *words = (const __u64 *)piece->data;
    __u64 found = 0;
    for (int i = 0; i < 64; i++) {
        __u64 differences = words[i] ^ (ones * '@');
        found |= (differences - ones) & ~differences;
    }
    return (found & (ones << 7)) != 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
    const struct task_struct *task = (void *)arguments[0];
    const struct thread *thread = find(task) ?: adopt(task);
    struct piece_event *piece = bpf_map_lookup_elem(&scratch, &(__u32){0});
    if (!thread || !piece)
        return 0;
    const struct mm_struct *mm = task->mm;
    struct exec_event exec = {
        .event = {thread->process, bpf_ktime_get_ns(), EVENT_EXEC, 0},
        .argument_bytes = mm->arg_end - mm->arg_start,
        .inherited_rss_pages = task->signal->maxrss,
        .cpu_ns = task->se.sum_exec_runtime,
        .pid = pid_at_level(task, thread->namespace_level).nr,
    };
    piece->event.process = thread->process;
    /* Of a descendant that has become another user, tell only what /proc would. */
    if (settings.uid == 0 ||
        (task->cred->uid.val == settings.uid && task->cred->euid.val == settings.uid)) {
        send_directory(piece, task->fs);
        piece->event.type = EVENT_ENVIRONMENT;
        send_pieces(mm->env_start, mm->env_end, ENVIRONMENT_PIECES);
    }
    piece->event.type = EVENT_ARGUMENTS;
    send_pieces(mm->arg_start, mm->arg_end, ARGUMENT_PIECES);
    send(&exec.event, sizeof exec, may_name_response_file(piece));
    return 0;
}

static __always_inline __s64 rss_pages(const struct mm_struct *mm)
{
    return BPF_CORE_READ(mm, rss_stat[MM_FILEPAGES].count) +
           BPF_CORE_READ(mm, rss_stat[MM_ANONPAGES].count) +
           BPF_CORE_READ(mm, rss_stat[MM_SHMEMPAGES].count);
}

static __always_inline void note_peak(const struct task_struct *task, const struct mm_struct *mm,
                                      __s64 pages)
{
    struct thread *thread = find(task);
    if (!thread || !mm || thread->peak_rss_pages != 0)
        return;
    __s64 earlier = (__s64)BPF_CORE_READ(mm, hiwater_rss);
    thread->peak_rss_pages = pages > earlier ? pages : earlier;
}

/* Since Linux 6.16, a task still has its memory here. */
SEC("tp_btf/sched_process_exit")
int on_exit_begun(__u64 *arguments)
{
    const struct task_struct *task = (void *)arguments[0];
    const struct mm_struct *mm = task->mm;
    note_peak(task, mm, rss_pages(mm));
    return 0;
}

/* Before that, the last sight of it is the first step of its teardown. */
SEC("tp_btf/rss_stat")
int on_memory_change(__u64 *arguments)
{
    const struct task_struct *task = (void *)bpf_get_current_task();
    if (!(BPF_CORE_READ(task, flags) & PF_EXITING))
        return 0;
    const struct mm_struct *mm = (void *)arguments[0];
    const struct mm_struct___before_6_2 *old = (const void *)mm;
    if (!bpf_core_field_exists(old->rss_stat.count))
        note_peak(task, mm, rss_pages(mm));
    else
        note_peak(task, mm,
                  BPF_CORE_READ(old, rss_stat.count[MM_FILEPAGES].counter) +
                      BPF_CORE_READ(old, rss_stat.count[MM_ANONPAGES].counter) +
                      BPF_CORE_READ(old, rss_stat.count[MM_SHMEMPAGES].counter));
    return 0;
}

static __always_inline int is_dead(const struct task_struct *task)
{
    if (bpf_core_field_exists(task->__state))
        return task->__state == TASK_DEAD;
    return task->state == TASK_DEAD;
}

/* Only at a task's last switch is its CPU time complete. */
SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    const struct task_struct *task = (void *)arguments[1];
    struct thread *thread = task->exit_state != 0 ? find(task) : 0;
    if (!thread)
        return 0;
    /* Its parent may preempt it and start the next job, so it ends at its first switch. */
    if (thread->end_ns == 0)
        thread->end_ns = bpf_ktime_get_ns();
    if (!is_dead(task))
        return 0;
    struct exit_event exit = {
        .event = {thread->process, thread->end_ns, EVENT_THREAD_EXIT, 0},
        .wait_status = task->signal->group_exit_code ?: task->exit_code,
        .cpu_ns = task->se.sum_exec_runtime,
        .user_ticks = task->utime,
        .system_ticks = task->stime,
        .cpu_wait_ns = -1,
        .io_wait_ns = -1,
        .max_rss_pages = task->signal->maxrss,
        .peak_rss_pages = thread->peak_rss_pages,
        .read_bytes = -1,
        .write_bytes = -1,
        .cancelled_write_bytes = -1,
        .major_faults = task->maj_flt,
        .minor_faults = task->min_flt,
        .voluntary_switches = task->nvcsw,
        .involuntary_switches = task->nivcsw,
    };
    if (bpf_core_field_exists(task->sched_info.run_delay))
        exit.cpu_wait_ns = task->sched_info.run_delay;
    if (bpf_core_field_exists(task->delays) && task->delays)
        exit.io_wait_ns = task->delays->blkio_delay;
    if (bpf_core_field_exists(task->ioac.read_bytes)) {
        exit.read_bytes = task->ioac.read_bytes;
        exit.write_bytes = task->ioac.write_bytes;
        exit.cancelled_write_bytes = task->ioac.cancelled_write_bytes;
    }
    send(&exit.event, sizeof exit, 0);
    bpf_map_delete_elem(&threads, &(__u64){(__u64)task});
    return 0;
}
