/* The part of events.bpf.c that fills the ring buffer, and counts what does not fit. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collectors/bpf/events.h"
#include "collectors/bpf/kernel.h"

enum { MAX_PATH_STEPS = 64, NAME_BYTES = 256, PATH_BYTES = 4096, TEXT_BYTES = 2 * PATH_BYTES };
_Static_assert(TEXT_BYTES + PATH_BYTES <= CHUNK_BYTES, "a path may be added to any text");

/* An event that is being put together. The verifier does not track what is kept here, so each turn
 * of a loop is checked once and not once for every path that leads to it. */
struct buffer {
    volatile __u64 length; /* of chunk.data */
    __u64 dropped;
    union {
        struct chunk_event chunk;
        struct file_event file;
    };
};

/* Each program has its own, in case the kernel preempts one for the other. */
enum { EXEC_BUFFER, FILE_BUFFER, BUFFER_COUNT };

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, BUFFER_COUNT);
    __type(key, __u32);
    __type(value, struct buffer);
} buffers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} RING SEC(".maps");

const volatile struct settings settings;
__u32 lost, lost_files, losses_reported;

static __always_inline int ring_is_filling(void)
{
    return bpf_ringbuf_query(&RING, BPF_RB_AVAIL_DATA) > settings.wake_bytes;
}

/* User space polls, because a wake-up for each event would cost more than the event. */
static __always_inline int output(struct event *event, __u64 size, int urgent)
{
    urgent |= ring_is_filling();
    event->lost = lost;
    event->lost_files = lost_files;
    return bpf_ringbuf_output(&RING, event, size,
                              urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

static __always_inline int send(struct event *event, __u64 size, int urgent)
{
    if (output(event, size, urgent))
        return 1;
    __sync_fetch_and_add(&lost, 1);
    return 0;
}

/* Otherwise a loss would be told only by the next event, and there may be none. */
static __always_inline void report_losses(void)
{
    if (lost + lost_files == losses_reported || ring_is_filling())
        return;
    struct event event = {.type = EVENT_LOSS};
    if (send(&event, sizeof event, 0))
        losses_reported = event.lost + event.lost_files;
}

static __always_inline struct buffer *this_cpu_buffer(__u32 which)
{
    return bpf_map_lookup_elem(&buffers, &which);
}

/* The mask is for the verifier. Whoever adds text checks afterwards that it fitted. */
static __always_inline char *end_of(struct buffer *buffer)
{
    return buffer->chunk.data + (buffer->length & (TEXT_BYTES - 1));
}

static __always_inline int send_part(struct buffer *buffer, __u64 size)
{
    if (buffer->dropped || !send(&buffer->chunk.event, sizeof buffer->chunk.event + size, 0)) {
        buffer->dropped = 1;
        return 0;
    }
    buffer->chunk.event.part++;
    return 1;
}

static __always_inline struct mount *mount_of(__u64 vfsmount)
{
    return (void *)vfsmount -
           __builtin_preserve_field_info(((struct mount *)0)->mnt, BPF_FIELD_BYTE_OFFSET);
}

enum { PATH_TOO_LONG, PATH_FROM_ROOT, PATH_FROM_TOP };

/* Adds the names from a file up to the given root, or failing that to the top of the mounts.
 * Functions that are not static are checked by the verifier once for all their calls. */
__noinline int append_path(__u32 which, __u64 start_mount, __u64 start_dentry, __u64 root_mount,
                           __u64 root_dentry)
{
    struct buffer *buffer = this_cpu_buffer(which);
    if (!buffer)
        return PATH_TOO_LONG;
    struct dentry *dentry = (void *)start_dentry;
    struct mount *mount = mount_of(start_mount);
    struct dentry *top_of_mount = BPF_CORE_READ(mount, mnt.mnt_root);
    for (int depth = 0; depth < MAX_PATH_STEPS; depth++) {
        if ((__u64)dentry == root_dentry && mount == mount_of(root_mount))
            return buffer->length < TEXT_BYTES ? PATH_FROM_ROOT : PATH_TOO_LONG;
        if (dentry == top_of_mount) {
            struct mount *parent = BPF_CORE_READ(mount, mnt_parent);
            if (parent == mount)
                return buffer->length < TEXT_BYTES ? PATH_FROM_TOP : PATH_TOO_LONG;
            dentry = BPF_CORE_READ(mount, mnt_mountpoint);
            mount = parent;
            top_of_mount = BPF_CORE_READ(mount, mnt.mnt_root);
            continue;
        }
        buffer->length += (__u32)bpf_probe_read_kernel_str(end_of(buffer), NAME_BYTES,
                                                           BPF_CORE_READ(dentry, d_name.name));
        dentry = BPF_CORE_READ(dentry, d_parent);
    }
    return PATH_TOO_LONG;
}

/* As a part of an exec. Without a root, it is the path from the top. */
static __always_inline void send_path(struct buffer *buffer, __u64 mount, __u64 dentry,
                                      __u64 root_mount, __u64 root_dentry)
{
    buffer->length = 0;
    if (append_path(EXEC_BUFFER, mount, dentry, root_mount, root_dentry) ==
        (root_dentry ? PATH_FROM_ROOT : PATH_FROM_TOP))
        send_part(buffer, buffer->length & (TEXT_BYTES - 1));
}

/* False at the end. */
__noinline int send_chunk(__u64 start, __u64 end)
{
    struct buffer *buffer = this_cpu_buffer(EXEC_BUFFER);
    __u64 size = end - start;
    if (!buffer || start >= end)
        return 0;
    if (size > CHUNK_BYTES)
        size = CHUNK_BYTES;
    return bpf_probe_read_user(buffer->chunk.data, size, (void *)start) == 0 &&
           send_part(buffer, size);
}

static __always_inline void send_chunks(__u64 start, __u64 end, int limit)
{
    for (int i = 0; i < limit && send_chunk(start, end); i++)
        start += CHUNK_BYTES;
}
