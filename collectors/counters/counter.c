#include "collectors/counters/counter.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recording/model/schema.h"

/* The kernel reports each thread's count only if there is an event for each core, and every fork
 * copies them all. With more cores than this, one event counts only the total. */
constexpr long MOST_CORES_APART = 8;
/* Room for 1,300 threads between two ticks. */
constexpr size_t RING_BYTES = 64 << 10;
/* A counter stops while it is lent to another user, or on a kind of core that lacks it. To scale it
 * up would be a guess. */
constexpr double LEAST_RUNNING_SHARE = 0.99;

/* As the read_format below lays it out. */
typedef struct {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
} Reading;

typedef struct {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    Reading reading;
    uint64_t time_ns;
} ReadRecord;

typedef struct {
    int fd;
    struct perf_event_mmap_page *ring; /* or MAP_FAILED */
} Event;

struct Counter {
    Event events[MOST_CORES_APART];
    size_t count;
    int anchor_fd; /* or -1 */
};

static size_t mapping_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE) + RING_BYTES;
}

/* `core` is -1 for all. */
static bool add_event(Counter *counter, pid_t pid, uint64_t event, int core)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = event,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .inherit_stat = core >= 0,
        .exclude_kernel = 1, /* so it needs no privilege */
        .exclude_hv = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, pid, core, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    void *ring = core >= 0
                     ? mmap(nullptr, mapping_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    counter->events[counter->count++] = (Event){fd, ring};
    return true;
}

/* At a switch between two tasks with the same events, the kernel swaps their events and then their
 * counts, pairing those by position. The first task's are in another order than any copy of them,
 * so it gets one event that is not inherited, and is never swapped. */
static int open_anchor(pid_t pid)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = 1};
    return (int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

Counter *counter_open(pid_t pid, uint64_t event)
{
    Counter counter = {};
    long cores = sysconf(_SC_NPROCESSORS_CONF);
    if (cores > MOST_CORES_APART)
        add_event(&counter, pid, event, -1);
    /* A core that is offline refuses. If another does, the total will be seen not to be whole. */
    for (int core = 0; cores <= MOST_CORES_APART && core < cores; core++)
        add_event(&counter, pid, event, core);
    if (counter.count == 0)
        return nullptr;
    counter.anchor_fd = open_anchor(pid);
    return g_memdup2(&counter, sizeof counter);
}

void counter_close(Counter *counter)
{
    for (const Event *event = counter->events; event < counter->events + counter->count; event++) {
        if (event->ring != MAP_FAILED)
            munmap(event->ring, mapping_bytes());
        close(event->fd);
    }
    if (counter->anchor_fd >= 0)
        close(counter->anchor_fd);
    g_free(counter);
}

/* A record may wrap around the ring's end. */
static ReadRecord record_at(const struct perf_event_mmap_page *ring, uint64_t position)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t offset = position % RING_BYTES, first = MIN(sizeof(ReadRecord), RING_BYTES - offset);
    ReadRecord record;
    memcpy(&record, data + offset, first);
    memcpy((char *)&record + first, data, sizeof record - first);
    return record;
}

static bool take_from_ring(struct perf_event_mmap_page *ring, ThreadCount *thread)
{
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    while (ring->data_tail < head) {
        ReadRecord record = record_at(ring, ring->data_tail);
        /* Before Linux 5.13, threads that end at one moment can garble each other's records. */
        uint64_t next = record.header.size > 0 ? ring->data_tail + record.header.size : head;
        __atomic_store_n(&ring->data_tail, MIN(next, head), __ATOMIC_RELEASE);
        if (record.header.type == PERF_RECORD_READ && record.header.size == sizeof record &&
            record.reading.count > 0 && MAX(record.reading.count, record.time_ns) <= MAX_FIGURE) {
            *thread = (ThreadCount){(pid_t)record.pid, (int64_t)record.time_ns,
                                    (int64_t)record.reading.count};
            return true;
        }
    }
    return false;
}

bool counter_take_ended(Counter *counter, ThreadCount *thread)
{
    for (const Event *event = counter->events; event < counter->events + counter->count; event++) {
        if (event->ring != MAP_FAILED && take_from_ring(event->ring, thread))
            return true;
    }
    return false;
}

int64_t counter_total(const Counter *counter)
{
    Reading total = {};
    for (const Event *event = counter->events; event < counter->events + counter->count; event++) {
        Reading part;
        if (read(event->fd, &part, sizeof part) != sizeof part)
            return UNKNOWN;
        /* Each is enabled while the build is on any core, and runs while it is on its own. */
        total = (Reading){total.count + part.count, MAX(total.enabled_ns, part.enabled_ns),
                          total.running_ns + part.running_ns};
    }
    bool is_whole = total.running_ns > 0 &&
                    (double)total.running_ns >= LEAST_RUNNING_SHARE * (double)total.enabled_ns;
    return is_whole && total.count <= MAX_FIGURE ? (int64_t)total.count : UNKNOWN;
}
