/* Reads a BPF ring buffer without bpf(). libbpf's reader calls that to learn the size, and before
 * Linux 5.19 kernel.unprivileged_bpf_disabled forbids it even with a descriptor. */
#pragma once

#include <glib.h>

typedef struct {
    size_t bytes;
    _Atomic unsigned long *consumed;
    /* The data follows on the next page, twice over, so that no record is split by its end. */
    _Atomic unsigned long *produced;
} Ring;

typedef void RingHandler(void *context, const void *record, size_t size);

/* `fd` stays the caller's. The ring must be closed even if this fails, which sets errno. */
bool ring_open(Ring *ring, int fd, size_t bytes);
void ring_close(Ring *ring);

/* Sleeps for a moment. That is a context switch, at which the programs report their losses. */
void ring_pause(Ring *ring);
/* Hands over every record that was begun before this call. */
void ring_read(Ring *ring, RingHandler *handle, void *context);
