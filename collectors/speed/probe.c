/* A loop of arithmetic would not do. It hardly slows when a core's twin thread is busy, while a
 * compiler then loses up to half of its speed. So each piece strains what a compiler strains, and
 * what twins share. None strains the instruction caches: that time varies by a tenth with the
 * address at which buildstat is loaded.
 *
 * Recordings are compared by these times, so the work must not change, and the Makefile optimises
 * this file in every kind of build. */
#include "collectors/speed/probe.h"

#include <sys/mman.h>
#include <unistd.h>

#include "collectors/allowance.h"

enum {
    LINE_BYTES = 64,
    LINES = 512, /* of data: the whole of most cores' first cache */
    WORDS_PER_LINE = LINE_BYTES / sizeof(uint32_t),
    WORDS = LINES * WORDS_PER_LINE,
    SCANS = 24,
    SEARCHES = 128,
    FRESH_PAGES = 4,
    LARGEST_PAGE_BYTES = 64 << 10,
};

/* Not zero, or all of its pages would be one. */
static volatile uint32_t table[WORDS] = {1};
static uint64_t state = 1;

static uint64_t next_state(uint64_t x)
{
    return x * UINT64_C(6364136223846793005) + 1; /* Knuth's generator */
}

static void scan_table(void)
{
    for (size_t word = 0; word < WORDS; word += WORDS_PER_LINE)
        (void)table[word];
}

static void scan_table_often(void)
{
    for (int i = 0; i < SCANS; i++)
        scan_table();
}

/* Binary searches, whose turns cannot be foreseen. The volatile read keeps each a real branch. */
static void mispredict_branches(void)
{
    for (int i = 0; i < SEARCHES; i++) {
        state = next_state(state);
        size_t key = (state >> 32) % LINES;
        for (size_t low = 0, high = LINES; low < high;) {
            size_t middle = (low + high) / 2;
            if (middle < key) {
                (void)table[middle * WORDS_PER_LINE];
                low = middle + 1;
            } else {
                high = middle;
            }
        }
    }
}

static void fault_pages_in(void)
{
    alignas(LARGEST_PAGE_BYTES) static volatile char pages[FRESH_PAGES * LARGEST_PAGE_BYTES];
    size_t page_bytes = MIN((size_t)getpagesize(), LARGEST_PAGE_BYTES);
    for (size_t i = 0; i < FRESH_PAGES; i++)
        pages[i * page_bytes] = 1;
    madvise((char *)pages, FRESH_PAGES * page_bytes, MADV_DONTNEED);
}

static void fault_pages_in_twice(void)
{
    fault_pages_in();
    fault_pages_in();
}

/* By the clock that times the build, which leaves out other threads and what a hypervisor admits to
 * having taken. */
static int64_t time_ns_of(void (*work)(void))
{
    int64_t before_ns = allowance_clock_ns();
    work();
    return allowance_clock_ns() - before_ns;
}

void probe_run(SpeedSample *sample)
{
    /* These two must not depend on what the build left in the core's caches. */
    scan_table();
    sample->cache_ns = time_ns_of(scan_table_often);
    sample->branch_ns = time_ns_of(mispredict_branches);
    /* This one is not warmed up, because a compiler's faults are not. So it meets the memory too.
     */
    sample->fault_ns = time_ns_of(fault_pages_in_twice);
}
