/* The kernel's structures, reduced to the fields that we read. libbpf finds each field's real
 * offset by name when it loads the programs. That is a search of a millisecond for each structure
 * that a pointer leads to, so there are few. A name with ___ is the shape in older kernels. */
#pragma once

#include <linux/types.h>

enum { TASK_DEAD = 0x80, PF_EXITING = 0x4 };
enum { MM_FILEPAGES = 0, MM_ANONPAGES = 1, MM_SHMEMPAGES = 3, MMF_DUMPABLE_MASK = 3 };
enum task_dumpable { TASK_DUMPABLE_OWNER = 1 };

/* The same in every kernel that has BTF. */
struct upid {
    int nr;
    void *ns;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct qstr {
    const unsigned char *name;
};

struct inode {
    unsigned long i_ino;
    unsigned short i_mode;
    unsigned int i_nlink;
    __s64 i_size;
    __s64 i_mtime_sec;
    __u32 i_mtime_nsec;
    struct {
        __s64 tv_sec;
        long tv_nsec;
    } __i_mtime, i_mtime; /* before 6.11, and before 6.7 */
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

struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned int f_mode;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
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
    struct file *exe_file;
    struct {
        unsigned long __mm_flags[1];
    } flags;
};

struct mm_struct___before_6_18 {
    unsigned long flags;
};

struct mm_rss_stat {
    struct {
        __s64 counter;
    } count[4];
};

struct mm_struct___before_6_2 {
    struct mm_rss_stat rss_stat;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct signal_struct {
    int group_exit_code;
    unsigned long maxrss;
};

struct id {
    unsigned int val;
};

struct user_namespace {
    struct user_namespace *parent;
    struct id owner;
};

struct cred {
    struct id uid, euid, suid, gid, egid, sgid;
    struct {
        __u64 bits;
    } cap_permitted;
    struct user_namespace *user_ns;
};

struct task_exec_state {
    enum task_dumpable dumpable;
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
    struct files_struct *files;
    struct cred *cred;
    struct task_exec_state *exec_state; /* where it is not in mm->flags */
};

struct bpf_map {
    __u32 id;
    char name[16];
};

#pragma clang attribute pop
