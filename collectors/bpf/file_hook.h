/* The part of events.bpf.c that reports files, as each system call returns. That tracepoint is the
 * only one that every kernel has: fentry and LSM programs are often refused. */
#pragma once

#include "collectors/bpf/threads.h"

enum { AT_FDCWD = -100 };
enum { S_IFMT = 0170000, S_IFREG = 0100000, FMODE_READ = 1, FMODE_WRITE = 2 };

/* Where struct pt_regs has the call's number and the CPU's mode, in words. */
enum { X86_NUMBER = 15, X86_CODE_SEGMENT = 17, ARM_STATE = 33, ARM_NUMBER = 35 };
enum { X86_32_BIT_SEGMENT = 0x23, X32_CALL_BIT = 0x40000000, ARM_32_BIT_STATE = 0x10 };

struct open_file {
    __u64 mount;
    struct dentry *dentry;
    struct inode *inode;
    __u32 mode;
};

static __always_inline struct task_struct *current_task(void)
{
    return (void *)bpf_get_current_task();
}

static __always_inline struct file *file_at(int fd)
{
    struct fdtable *table = BPF_CORE_READ(current_task(), files, fdt);
    struct file *file = 0, **slot = BPF_CORE_READ(table, fd) + (__u32)fd;
    if ((__u32)fd < BPF_CORE_READ(table, max_fds))
        bpf_core_read(&file, sizeof(void *), slot);
    return file;
}

static __always_inline struct open_file describe(struct file *file)
{
    return (struct open_file){(__u64)BPF_CORE_READ(file, f_path.mnt),
                              BPF_CORE_READ(file, f_path.dentry), BPF_CORE_READ(file, f_inode),
                              BPF_CORE_READ(file, f_mode)};
}

/* Another thread may close it as it is read, and the kernel reuse its memory for a stranger's. */
static __always_inline int is_still_open(int fd, const struct open_file *file)
{
    return BPF_CORE_READ(file_at(fd), f_path.dentry) == file->dentry;
}

/* One that is deleted has no links, and one that never had a name is its own parent. */
static __always_inline int is_named_file(const struct open_file *file)
{
    struct inode *inode = file->inode;
    struct dentry *dentry = file->dentry;
    return (BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFREG &&
           BPF_CORE_READ(inode, i_nlink) > 0 && BPF_CORE_READ(dentry, d_parent) != dentry;
}

static __always_inline __s64 modified_unix_us(struct inode *inode)
{
    __u64 seconds, nanoseconds;
    if (bpf_core_field_exists(inode->i_mtime_sec)) {
        seconds = BPF_CORE_READ(inode, i_mtime_sec);
        nanoseconds = BPF_CORE_READ(inode, i_mtime_nsec);
    } else if (bpf_core_field_exists(inode->__i_mtime)) {
        seconds = BPF_CORE_READ(inode, __i_mtime.tv_sec);
        nanoseconds = BPF_CORE_READ(inode, __i_mtime.tv_nsec);
    } else {
        seconds = BPF_CORE_READ(inode, i_mtime.tv_sec);
        nanoseconds = BPF_CORE_READ(inode, i_mtime.tv_nsec);
    }
    return (__s64)(seconds * 1000000 + nanoseconds / 1000);
}

/* What lies outside the process's root is named from the top of its mounts. */
static __always_inline int append_own_path(__u64 mount, struct dentry *dentry)
{
    struct fs_struct *fs = BPF_CORE_READ(current_task(), fs);
    return append_path(FILE_BUFFER, mount, (__u64)dentry, (__u64)BPF_CORE_READ(fs, root.mnt),
                       (__u64)BPF_CORE_READ(fs, root.dentry)) != PATH_TOO_LONG;
}

static __always_inline int append_directory(int fd)
{
    if (fd == AT_FDCWD) {
        struct fs_struct *fs = BPF_CORE_READ(current_task(), fs);
        return append_own_path((__u64)BPF_CORE_READ(fs, pwd.mnt), BPF_CORE_READ(fs, pwd.dentry));
    }
    struct open_file directory = describe(file_at(fd));
    return directory.dentry && is_still_open(fd, &directory) &&
           append_own_path(directory.mount, directory.dentry);
}

/* Fills in the text of a file event: the file's path if there is a file, and `name` if it is not 0.
 * False if that cannot be done. */
__noinline int append_file_text(__u64 mount, __u64 dentry, int directory, __u64 name)
{
    struct buffer *buffer = this_cpu_buffer(FILE_BUFFER);
    if (!buffer)
        return 0;
    struct file_details *details = &buffer->file.details;
    buffer->length = sizeof *details;
    if (dentry && !append_own_path(mount, (void *)dentry))
        return 0;
    details->file_bytes = buffer->length - sizeof *details;
    details->name_bytes = 0;
    if (!name)
        return 1;
    char *copy = end_of(buffer);
    long size = bpf_probe_read_user_str(copy, PATH_BYTES, (void *)name);
    buffer->length += size;
    details->name_bytes = size;
    return size > 0 && buffer->length < TEXT_BYTES && (*copy == '/' || append_directory(directory));
}

/* `file` may be empty. The ring's last part is kept for the events of processes. */
static __always_inline void send_file(const struct thread *thread, FileAccess access,
                                      const struct open_file *file, int directory, __u64 name)
{
    struct buffer *buffer = this_cpu_buffer(FILE_BUFFER);
    if (!buffer || bpf_ringbuf_query(&RING, BPF_RB_AVAIL_DATA) > settings.file_bytes ||
        !append_file_text(file->mount, (__u64)file->dentry, directory, name)) {
        __sync_fetch_and_add(&lost_files, 1);
        return;
    }
    struct file_event *event = &buffer->file;
    struct inode *inode = file->inode;
    /* A file that is being written is about to have others. */
    int has_figures = inode && access != ACCESS_WROTE;
    event->event = event_of(thread, EVENT_FILE, bpf_ktime_get_ns());
    event->details.program = thread->program;
    event->details.access = access;
    event->details.size_bytes = has_figures ? BPF_CORE_READ(inode, i_size) : UNKNOWN;
    event->details.modified_unix_us = has_figures ? modified_unix_us(inode) : UNKNOWN;
    if (!output(&event->event, sizeof event->event + (buffer->length & (TEXT_BYTES - 1)), 0))
        __sync_fetch_and_add(&lost_files, 1);
}

/* Notes a write, and tells whether it was among the thread's latest. */
static __always_inline int repeats_write(struct thread *thread, const struct open_file *file)
{
    struct inode *inode = file->inode;
    __u64 number = BPF_CORE_READ(inode, i_ino);
    __u32 *slot = &thread->written[number & (RECENT_WRITES - 1)], earlier = *slot;
    *slot = number ^ ((__u64)file->dentry >> 4);
    return *slot == earlier;
}

/* A file that is opened to be both read and written, as a database or a key store is, counts as
 * written only if it is empty, or once a write to it is seen. */
static __always_inline FileAccess access_at_open(const struct open_file *file)
{
    struct inode *inode = file->inode;
    int writes = (file->mode & FMODE_WRITE) &&
                 (!(file->mode & FMODE_READ) || BPF_CORE_READ(inode, i_size) == 0);
    return writes ? ACCESS_WROTE : ACCESS_READ;
}

static __always_inline __u64 argument(const __u64 *registers, __u8 index, __u64 otherwise)
{
    if (index != NO_REGISTER)
        bpf_core_read(&otherwise, sizeof otherwise, registers + index);
    return otherwise;
}

static __always_inline const volatile struct file_call *call_in(const __u64 *registers)
{
    __u64 number, is_32_bit;
    if (settings.is_arm) {
        number = *(const volatile __u32 *)&registers[ARM_NUMBER];
        is_32_bit = *(const volatile __u64 *)&registers[ARM_STATE] & ARM_32_BIT_STATE;
    } else {
        number = *(const volatile __u32 *)&registers[X86_NUMBER] & ~X32_CALL_BIT;
        is_32_bit = *(const volatile __u16 *)&registers[X86_CODE_SEGMENT] == X86_32_BIT_SEGMENT;
    }
    /* Otherwise clang checks one copy of it and uses another, which older verifiers refuse. */
    __asm__ volatile("" : "+r"(number));
    if (number >= CALL_NUMBERS)
        return 0;
    return is_32_bit ? &settings.calls_32[number] : &settings.calls_64[number];
}

static __always_inline void report_files(const __u64 *registers, long result)
{
    const volatile struct file_call *call = result >= 0 ? call_in(registers) : 0;
    if (!call || call->kind == CALL_OTHER)
        return;
    struct task_struct *task = current_task();
    struct thread *thread = find_or_join(task);
    if (!thread)
        return;
    enum call_kind kind = call->kind;
    if (!may_inspect(task)) {
        /* Once for a program, because even the number of its files is not ours to tell. */
        if (!thread->is_hidden || kind == CALL_EXEC)
            __sync_fetch_and_add(&lost_files, 1);
        thread->is_hidden = 1;
        return;
    }
    struct open_file file = {};
    FileAccess access = ACCESS_WROTE;
    int directory = (int)argument(registers, call->fd, AT_FDCWD);
    __u64 name = argument(registers, call->name, 0);
    if (kind == CALL_EXEC) {
        /* The kernel puts the name that was run, which may be a script's, after the environment. */
        struct mm_struct *mm = BPF_CORE_READ(task, mm);
        file = describe(BPF_CORE_READ(mm, exe_file));
        name = BPF_CORE_READ(mm, env_end);
        access = ACCESS_RAN;
        if (!is_named_file(&file))
            return;
    } else if (kind == CALL_OPEN || kind == CALL_WRITE) {
        int fd = kind == CALL_OPEN ? (int)result : directory;
        file = describe(file_at(fd));
        if (!(file.mode & (FMODE_READ | FMODE_WRITE)) || !is_named_file(&file))
            return;
        if (kind == CALL_OPEN)
            access = access_at_open(&file);
        if (access == ACCESS_WROTE && repeats_write(thread, &file) && kind == CALL_WRITE)
            return;
        if (!is_still_open(fd, &file))
            return;
    } else if (call->old_name != NO_REGISTER) {
        send_file(thread, kind == CALL_RENAME ? ACCESS_RENAMED : ACCESS_READ, &file,
                  (int)argument(registers, call->old_fd, AT_FDCWD),
                  argument(registers, call->old_name, 0));
    }
    send_file(thread, access, &file, directory, name);
}
