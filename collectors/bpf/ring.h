/* Reads a BPF ring buffer without bpf(). libbpf's reader calls that to learn the size, and before
 * Linux 5.19 kernel.unprivileged_bpf_disabled forbids it even with a descriptor. */
#pragma once

#include <glib.h>

typedef struct Ring Ring;
typedef void RingHandler(void *context, const void *record, size_t size);

/* `fd` stays the caller's. */
Ring *ring_open(int fd, size_t bytes, GError **error);
void ring_free(Ring *ring);

/* Returns when a program asks for it, at ring_interrupt, or after the timeout. */
void ring_wait(Ring *ring, int timeout_ms);
/* Sleeps for a moment. That is a context switch, at which the programs report their losses. */
void ring_pause(Ring *ring);
/* From any thread. */
void ring_interrupt(Ring *ring);
/* Hands over every record that was begun before this call. */
void ring_read(Ring *ring, RingHandler *handle, void *context);
