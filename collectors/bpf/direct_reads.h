/* Included first in the object for Linux 6.17 and later. There a plain load can read any kernel
 * address, and gives 0 if it faults. That halves the cost of reporting an open. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* Each call takes time to load, and `const` lets one serve for all of a structure's fields. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym __attribute__((const));

/* BPF_CORE_READ is made of this. */
#undef ___read
#define ___read(read, to, type, from, field) (*(to) = ((type)bpf_rdonly_cast(from, 0))->field)

/* Without the alignment, clang would load a byte at a time. */
#undef bpf_core_read
#define bpf_core_read(to, size, from)                                                       \
    __builtin_memcpy(                                                                       \
        to,                                                                                 \
        __builtin_assume_aligned(bpf_rdonly_cast(__builtin_preserve_access_index(from), 0), \
                                 (size) < 8 ? (size) : 8),                                  \
        size)
