/* The layout is that of the kernel's Documentation/bpf/ringbuf.rst. */
#include "collectors/bpf/ring.h"

#include <linux/bpf.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAUSE_US = 200 };

bool ring_open(Ring *ring, int fd, size_t bytes)
{
    size_t page = getpagesize();
    ring->bytes = bytes;
    ring->consumed = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ring->produced = mmap(nullptr, page + 2 * bytes, PROT_READ, MAP_SHARED, fd, (off_t)page);
    return ring->consumed != MAP_FAILED && ring->produced != MAP_FAILED;
}

void ring_close(Ring *ring)
{
    munmap(ring->consumed, getpagesize());
    munmap(ring->produced, getpagesize() + 2 * ring->bytes);
}

void ring_pause(Ring *)
{
    g_usleep(PAUSE_US);
}

void ring_read(Ring *ring, RingHandler *handle, void *context)
{
    char *data = (char *)ring->produced + getpagesize();
    unsigned long at = atomic_load_explicit(ring->consumed, memory_order_relaxed);
    unsigned long end = atomic_load_explicit(ring->produced, memory_order_acquire);
    while (at != end) {
        char *record = data + (at & (ring->bytes - 1));
        uint32_t header = atomic_load_explicit((_Atomic uint32_t *)record, memory_order_acquire);
        /* A program is still copying it, which takes microseconds. */
        if (header & BPF_RINGBUF_BUSY_BIT) {
            g_usleep(1);
            continue;
        }
        size_t size = header & ~BPF_RINGBUF_DISCARD_BIT;
        if (size == header)
            handle(context, record + BPF_RINGBUF_HDR_SZ, size);
        at += BPF_RINGBUF_HDR_SZ + ((size + 7) & ~(size_t)7);
        atomic_store_explicit(ring->consumed, at, memory_order_release);
    }
}
