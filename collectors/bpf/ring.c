/* The layout is that of the kernel's Documentation/bpf/ringbuf.rst. */
#include "collectors/bpf/ring.h"

#include <linux/bpf.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

enum { PAUSE_US = 200 };

struct Ring {
    size_t bytes;
    size_t page_bytes;
    _Atomic unsigned long *consumed;
    /* The data follows on the next page, twice over, so that no record is split by its end. */
    _Atomic unsigned long *produced;
    int epoll_fd;
    int interrupt_fd;
};

/* On edges: the ring counts as ready whenever it holds data, and that would be nearly always. */
static bool listen_to(const Ring *ring, int fd)
{
    struct epoll_event edge = {.events = EPOLLIN | EPOLLET};
    return epoll_ctl(ring->epoll_fd, EPOLL_CTL_ADD, fd, &edge) == 0;
}

Ring *ring_open(int fd, size_t bytes, GError **error)
{
    size_t page = getpagesize();
    Ring *ring = g_new(Ring, 1);
    *ring =
        (Ring){.bytes = bytes,
               .page_bytes = page,
               .consumed = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
               .produced = mmap(nullptr, page + 2 * bytes, PROT_READ, MAP_SHARED, fd, (off_t)page),
               .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
               .interrupt_fd = eventfd(0, EFD_CLOEXEC)};
    if (ring->consumed != MAP_FAILED && ring->produced != MAP_FAILED && listen_to(ring, fd) &&
        listen_to(ring, ring->interrupt_fd))
        return ring;
    fail_errno(error, "cannot read the programs' events");
    ring_free(ring);
    return nullptr;
}

void ring_free(Ring *ring)
{
    if (ring == nullptr)
        return;
    if (ring->consumed != MAP_FAILED)
        munmap(ring->consumed, ring->page_bytes);
    if (ring->produced != MAP_FAILED)
        munmap(ring->produced, ring->page_bytes + 2 * ring->bytes);
    close(ring->epoll_fd);
    close(ring->interrupt_fd);
    g_free(ring);
}

void ring_wait(Ring *ring, int timeout_ms)
{
    epoll_wait(ring->epoll_fd, &(struct epoll_event){}, 1, timeout_ms);
}

void ring_pause(Ring *)
{
    g_usleep(PAUSE_US);
}

void ring_interrupt(Ring *ring)
{
    eventfd_write(ring->interrupt_fd, 1);
}

void ring_read(Ring *ring, RingHandler *handle, void *context)
{
    char *data = (char *)ring->produced + ring->page_bytes;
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
