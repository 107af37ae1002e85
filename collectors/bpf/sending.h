/* The part of events.bpf.c that fills the ring buffer, and counts what does not fit. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collectors/bpf/events.h"
#include "collectors/bpf/kernel.h"

enum { MAX_PATH_STEPS = 64, NAME_BYTES = 256, PATH_BYTES = 4096 };

/* An exec that is being sent. The verifier does not track what is kept here, so each turn of a loop
 * is checked once and not once for every path that leads to it. */
struct exec_buffer {
    __u64 path_bytes;
    __u64 dropped;
    struct chunk_event chunk;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct exec_buffer);
} exec_buffers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} RING SEC(".maps");

const volatile struct settings settings;
__u32 lost, lost_reported;

static __always_inline int ring_is_filling(void)
{
    return bpf_ringbuf_query(&RING, BPF_RB_AVAIL_DATA) > settings.wake_bytes;
}

/* User space polls, because a wake-up for each event would cost more than the event. */
static __always_inline int send(struct event *event, __u64 size, int urgent)
{
    urgent |= ring_is_filling();
    event->lost = lost;
    if (bpf_ringbuf_output(&RING, event, size, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) ==
        0)
        return 1;
    __sync_fetch_and_add(&lost, 1);
    return 0;
}

/* Otherwise a loss would be told only by the next event, and there may be none. */
static __always_inline void report_losses(void)
{
    if (lost == lost_reported || ring_is_filling())
        return;
    struct event event = {.type = EVENT_LOSS};
    if (send(&event, sizeof event, 0))
        lost_reported = event.lost;
}

static __always_inline struct exec_buffer *this_cpu_buffer(void)
{
    return bpf_map_lookup_elem(&exec_buffers, &(__u32){});
}

static __always_inline int send_part(struct exec_buffer *buffer, __u64 size)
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

/* Sends the names from a directory up to the given root, or without one to the top of the mounts.
 * This and the next are not static, so that the verifier checks each once for all its calls. */
__noinline int send_path(__u64 start_mount, __u64 start_dentry, __u64 root_mount, __u64 root_dentry)
{
    struct exec_buffer *buffer = this_cpu_buffer();
    if (!buffer)
        return 0;
    struct dentry *dentry = (void *)start_dentry;
    struct mount *mount = mount_of(start_mount);
    volatile __u64 *length = &buffer->path_bytes;
    *length = 0;
    for (int depth = 0; depth < MAX_PATH_STEPS; depth++) {
        if ((__u64)dentry == root_dentry && mount == mount_of(root_mount))
            goto whole;
        if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
            struct mount *parent = BPF_CORE_READ(mount, mnt_parent);
            if (parent == mount)
                goto top;
            dentry = BPF_CORE_READ(mount, mnt_mountpoint);
            mount = parent;
            continue;
        }
        *length += bpf_probe_read_kernel_str(buffer->chunk.data + (*length & (PATH_BYTES - 1)),
                                             NAME_BYTES, BPF_CORE_READ(dentry, d_name.name));
        dentry = BPF_CORE_READ(dentry, d_parent);
    }
    return 0;
top:
    if (root_dentry != 0)
        return 0;
whole:
    return *length < PATH_BYTES && send_part(buffer, *length & (PATH_BYTES - 1));
}

/* False at the end. */
__noinline int send_chunk(__u64 start, __u64 end)
{
    struct exec_buffer *buffer = this_cpu_buffer();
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
