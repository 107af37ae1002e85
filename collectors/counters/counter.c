#include "collectors/counters/counter.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recording/model/schema.h"

/* Room for 5,000 threads between two ticks. Any user may lock twice this for each core. */
constexpr size_t RING_BYTES = 256 << 10;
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

struct Counter {
    int fd;
    int ring_fd;
    struct perf_event_mmap_page *ring; /* or MAP_FAILED, and then there is only the total */
};

static int open_event(pid_t pid, struct perf_event_attr attributes)
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = attributes.exclude_hv = 1; /* which needs no privilege */
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t mapping_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE) + RING_BYTES;
}

/* The kernel maps an inherited counter's ring only if there is a counter for each core, which every
 * fork would then have to copy. So the records go to the ring of an event that is not inherited. */
static void open_ring(Counter *counter, pid_t pid)
{
    counter->ring_fd = open_event(
        pid, (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY});
    counter->ring =
        mmap(nullptr, mapping_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, counter->ring_fd, 0);
    if (counter->ring != MAP_FAILED)
        ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, counter->ring_fd);
}

Counter *counter_open(pid_t pid, uint64_t event)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .config = event,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .inherit_stat = 1,
    };
    Counter counter = {.fd = open_event(pid, attributes)};
    if (counter.fd < 0)
        return nullptr;
    open_ring(&counter, pid);
    return g_memdup2(&counter, sizeof counter);
}

void counter_close(Counter *counter)
{
    if (counter->ring != MAP_FAILED)
        munmap(counter->ring, mapping_bytes());
    if (counter->ring_fd >= 0)
        close(counter->ring_fd);
    close(counter->fd);
    g_free(counter);
}

static int64_t count_of(Reading reading)
{
    bool is_whole = (double)reading.running_ns >= LEAST_RUNNING_SHARE * (double)reading.enabled_ns;
    return is_whole && reading.count <= MAX_FIGURE ? (int64_t)reading.count : UNKNOWN;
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

bool counter_take_ended(Counter *counter, ThreadCount *thread)
{
    struct perf_event_mmap_page *ring = counter->ring;
    uint64_t head = ring != MAP_FAILED ? __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) : 0;
    while (ring != MAP_FAILED && ring->data_tail < head) {
        ReadRecord record = record_at(ring, ring->data_tail);
        /* Before Linux 5.13, threads that end at one moment can garble each other's records. */
        uint64_t next = record.header.size > 0 ? ring->data_tail + record.header.size : head;
        __atomic_store_n(&ring->data_tail, MIN(next, head), __ATOMIC_RELEASE);
        if (record.header.type == PERF_RECORD_READ && record.header.size == sizeof record) {
            *thread =
                (ThreadCount){(pid_t)record.pid, (int64_t)record.time_ns, count_of(record.reading)};
            return true;
        }
    }
    return false;
}

int64_t counter_total(const Counter *counter)
{
    Reading reading;
    return read(counter->fd, &reading, sizeof reading) == sizeof reading && reading.enabled_ns > 0
               ? count_of(reading)
               : UNKNOWN;
}
