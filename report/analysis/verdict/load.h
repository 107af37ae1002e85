/* What the build and its host were doing over a stretch of time. */
#pragma once

#include "report/analysis/verdict/capacity.h"

/* Averages over the stretch, in cores unless named otherwise. What is unknown is zero. */
typedef struct {
    double allowed;
    double used;
    double queued;           /* runnable, but waiting for a core or throttled */
    double others;           /* what other programs took out of `allowed` */
    double recorder;         /* what buildstat itself used */
    double stolen;           /* by the hypervisor, while the build was running */
    double steal_in_cpu;     /* the share of its CPU time that was really stolen */
    double stalled;          /* blocked on I/O */
    double paging_share;     /* of that I/O, which more RAM would remove */
    double reclaiming_share; /* of the time, stalled on memory even if on a core */
    Capacity capacity;       /* of `allowed` */
} Load;

Load load_between(const Host *host, const Sample *before, const Sample *after);

/* Whether enough has passed through the host's cache to evict what the build itself read. */
bool has_turned_cache_over(const Sample *sample);

/* The CPU time that a process spent on paging. Paging to a fast disk or to compressed RAM hardly
 * stalls: its cost is the kernel's time, of which the pressure files count only a part. */
double thrashing_ns(const Usage *usage);

/* 0 for an unknown number of pages. */
static inline int64_t bytes_of_pages(const Host *host, int64_t pages)
{
    int64_t page_bytes = MAX(host->page_bytes, 4096);
    return CLAMP(pages, 0, INT64_MAX / page_bytes) * page_bytes;
}
