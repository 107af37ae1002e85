/* The kernel's structures, reduced to the fields that we read. libbpf finds each field's real
 * offset by name when it loads the programs. That is a search of a millisecond for each structure
 * that a pointer leads to, so there are few. A name with ___ is the shape in older kernels. */
#pragma once

#include <linux/types.h>

enum { TASK_DEAD = 0x80, PF_EXITING = 0x4 };
enum { MM_FILEPAGES = 0, MM_ANONPAGES = 1, MM_SHMEMPAGES = 3 };

/* The same in every kernel that has BTF. */
struct upid {
    int nr;
    struct pid_namespace *ns;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct qstr {
    const unsigned char *name;
};

struct inode {
    unsigned long i_ino;
};

struct dentry {
    struct inode *d_inode;
    struct dentry *d_parent;
    struct qstr d_name;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    int mnt_id;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct fs_struct {
    struct path root;
    struct path pwd;
};

struct percpu_counter {
    __s64 count;
};

struct mm_struct {
    unsigned long hiwater_rss;
    unsigned long arg_start, arg_end, env_start, env_end;
    struct percpu_counter rss_stat[4];
};

struct mm_rss_stat {
    struct {
        __s64 counter;
    } count[4];
};

struct mm_struct___before_6_2 {
    struct mm_rss_stat rss_stat;
};

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct signal_struct {
    int group_exit_code;
    unsigned long maxrss;
};

struct cred {
    struct {
        unsigned int val;
    } uid, euid;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct sched_info {
    unsigned long long run_delay;
};

struct task_io_accounting {
    __u64 read_bytes, write_bytes, cancelled_write_bytes;
};

struct task_delay_info {
    __u64 blkio_delay;
};

struct task_struct {
    unsigned int __state;
    long state; /* its name before 5.14 */
    unsigned int flags;
    int exit_state, exit_code;
    int tgid;
    __u64 start_time, utime, stime;
    unsigned long nvcsw, nivcsw, min_flt, maj_flt;
    struct sched_entity se;
    struct sched_info sched_info;
    struct task_io_accounting ioac;
    struct task_delay_info *delays;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct mm_struct *mm;
    struct fs_struct *fs;
    struct signal_struct *signal;
    const struct cred *cred;
};

struct bpf_map {
    __u32 id;
    char name[16];
};

#pragma clang attribute pop
