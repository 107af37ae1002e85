/* The part of events.bpf.c that knows which threads are followed, and what may be told of them. */
#pragma once

#include "collectors/bpf/sending.h"

enum { MAX_LIVE_THREADS = 32768, RECENT_WRITES = 4, MAX_NESTED_NAMESPACES = 4 };

struct thread {
    __u64 process;
    __u64 program; /* as in file_details */
    __u64 end_ns;
    __u64 file_rss_pages;
    __u32 peak_rss_pages;
    __u32 pid;
    __u32 is_hidden;              /* may_inspect was false at some time since its exec */
    __u32 written[RECENT_WRITES]; /* hashes of the files that it has been reported to write */
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_LIVE_THREADS);
    __type(key, __u64); /* the task's address: its id changes if it execs */
    __type(value, struct thread);
} threads SEC(".maps");

static __always_inline struct thread *find(struct task_struct *task)
{
    __u64 address = (__u64)task;
    return bpf_map_lookup_elem(&threads, &address);
}

/* Of the command, from its first exec. The first is its pid in the first namespace. */
__u32 adopted;
__u64 first_root_mount, first_root_dentry;

static __always_inline int follow(struct task_struct *task, const struct thread *thread)
{
    __u64 address = (__u64)task;
    if (bpf_map_update_elem(&threads, &address, thread, BPF_ANY) == 0)
        return 1;
    __sync_fetch_and_add(&lost, 1);
    return 0;
}

/* The target joins when it execs. A process that reuses its pid starts too late to be mistaken for
 * it. `task` is the current one. */
static __always_inline struct thread *adopt(struct task_struct *task)
{
    struct bpf_pidns_info ids;
    if (bpf_get_ns_current_pid_tgid(settings.pid_namespace_device, settings.pid_namespace, &ids,
                                    sizeof ids) != 0 ||
        ids.tgid != settings.pid ||
        BPF_CORE_READ(task, group_leader, start_time) > settings.started_before_ns)
        return 0;
    struct fs_struct *fs = BPF_CORE_READ(task, fs);
    adopted = BPF_CORE_READ(task, tgid);
    first_root_mount = (__u64)BPF_CORE_READ(fs, root.mnt);
    first_root_dentry = (__u64)BPF_CORE_READ(fs, root.dentry);
    struct thread thread = {.process = COMMAND_KEY, .program = 1, .pid = ids.tgid};
    return follow(task, &thread) ? find(task) : 0;
}

/* A target that was already running joins one thread at a time. The verifier drops that part from
 * the programs for any other. */
static __always_inline struct thread *find_or_join(struct task_struct *task)
{
    struct thread *thread = find(task);
    if (thread || !settings.is_running || (adopted && (int)adopted != BPF_CORE_READ(task, tgid)))
        return thread;
    return adopt(task);
}

static __always_inline struct event event_of(const struct thread *thread, __u32 type, __u64 time_ns)
{
    time_ns += settings.clock_offset_ns;
    return (struct event){
        .process = thread->process, .time_ns = time_ns, .pid = thread->pid, .type = type};
}

static __always_inline int is_dumpable(struct task_struct *task)
{
    if (bpf_core_field_exists(task->exec_state))
        return BPF_CORE_READ(task, exec_state, dumpable) == TASK_DUMPABLE_OWNER;
    struct mm_struct *mm = BPF_CORE_READ(task, mm);
    struct mm_struct___before_6_18 *old = (void *)mm;
    unsigned long flags = 0;
    if (bpf_core_field_exists(old->flags))
        flags = BPF_CORE_READ(old, flags);
    else if (bpf_core_field_exists(mm->flags.__mm_flags))
        flags = BPF_CORE_READ(mm, flags.__mm_flags[0]);
    return (flags & MMF_DUMPABLE_MASK) == TASK_DUMPABLE_OWNER;
}

/* The helper's caller is in the first user namespace, since the helper has no power in another. It
 * may inspect a process there that has no capabilities, and any in a namespace that it made. */
static __always_inline int caller_has_its_privileges(struct cred *cred)
{
    struct user_namespace *namespace = BPF_CORE_READ(cred, user_ns);
    struct user_namespace *parent = BPF_CORE_READ(namespace, parent);
    if (!parent) {
        __u64 capabilities = -1;
        bpf_core_read(&capabilities, sizeof capabilities, &cred->cap_permitted);
        return capabilities == 0;
    }
    for (int i = 0; i < MAX_NESTED_NAMESPACES; i++) {
        struct user_namespace *above = BPF_CORE_READ(parent, parent);
        if (!above)
            return BPF_CORE_READ(namespace, owner.val) == settings.uid;
        namespace = parent;
        parent = above;
    }
    return 0;
}

/* Whether /proc would show the helper's caller this task's directory, environment, files and I/O.
 * See "Ptrace access mode checking" in ptrace(2). */
static __always_inline int may_inspect(struct task_struct *task)
{
    if (!settings.is_restricted)
        return 1;
    struct cred *cred = BPF_CORE_READ(task, cred);
    __u32 uid = settings.uid, gid = settings.gid;
    __u32 differences =
        (BPF_CORE_READ(cred, uid.val) ^ uid) | (BPF_CORE_READ(cred, euid.val) ^ uid) |
        (BPF_CORE_READ(cred, suid.val) ^ uid) | (BPF_CORE_READ(cred, gid.val) ^ gid) |
        (BPF_CORE_READ(cred, egid.val) ^ gid) | (BPF_CORE_READ(cred, sgid.val) ^ gid);
    return differences == 0 && is_dumpable(task) && caller_has_its_privileges(cred);
}
