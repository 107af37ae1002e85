#include "collectors/timed/limit_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include "collectors/allowance.h"
#include "collectors/kernel_text.h"

/* A core was measured to fill up to 5 GB of new pages a second. This is three times that, so that
 * several polls see a climb even if one is late, or if a few jobs climb together. */
constexpr int FILL_BYTES_PER_NS = 16;
constexpr int64_t SHORTEST_POLL_NS = 3 * NS_PER_MS;
/* Reading gets a quarter of a percent of one core, which is about 60 polls a second. */
constexpr int POLLING_ONE_PART_IN = 400;
/* On a very slow host that would leave gaps in which a whole climb fits. */
constexpr int64_t LONGEST_POLL_DELAY_NS = 40 * NS_PER_MS;
/* The marks are at 40%, 20% and 10% of the limit. */
constexpr int FIRST_MARK_FACTOR = 4;

/* The lists of pages that stay when the cache is dropped. tmpfs is on the first two. */
static const char *const HELD_KEYS[][2] = {
    {"total_active_anon", "active_anon"},
    {"total_inactive_anon", "inactive_anon"},
    {"total_unevictable", "unevictable"},
};

/* The memory.stat of a cgroup with children can stand still for two seconds, if it was read while a
 * child grew fast (seen on Linux 7.3). So it is the build's innermost cgroup that is polled. */
struct LimitWatch {
    const Host *host;
    int inner_fd;         /* memory.stat, or -1 where no cgroup sets a limit */
    int limit_fd;         /* that of the cgroup which sets it, or -1 where that is the same */
    int64_t others_bytes; /* held under the limit but outside the inner one, at the last tick */
    int64_t headroom_bytes;
    int64_t mark_bytes; /* the next one below the last sample kept; UNKNOWN past the last */
    Allowance polling;
};

static int64_t mark_below(const Host *host, int64_t headroom_bytes)
{
    for (int factor = FIRST_MARK_FACTOR; factor > 0; factor /= 2) {
        int64_t mark_bytes = host->memory_bytes / AT_LIMIT_ONE_PART_IN * factor;
        if (mark_bytes < headroom_bytes)
            return mark_bytes;
    }
    return UNKNOWN;
}

LimitWatch *limit_watch_new(const Build *build, const Host *host)
{
    LimitWatch *watch = g_new(LimitWatch, 1);
    *watch = (LimitWatch){.host = host,
                          .inner_fd = -1,
                          .limit_fd = -1,
                          .mark_bytes = mark_below(host, host->memory_bytes),
                          .polling = allowance_new(POLLING_ONE_PART_IN)};
    const char *limit = build->limits.memory_directory;
    if (limit != nullptr) {
        Cgroup cgroup = cgroups_governing(build->cgroups, HIERARCHY_MEMORY);
        const char *inner = cgroups_nearest_with(cgroup, "memory.stat") ?: limit;
        watch->inner_fd = kernel_open(inner, "memory.stat", O_RDONLY);
        if (inner != limit)
            watch->limit_fd = kernel_open(limit, "memory.stat", O_RDONLY);
    }
    limit_watch_read(watch);
    return watch;
}

void limit_watch_free(LimitWatch *watch)
{
    if (watch->inner_fd >= 0)
        close(watch->inner_fd);
    if (watch->limit_fd >= 0)
        close(watch->limit_fd);
    g_free(watch);
}

static int64_t read_held_bytes(int fd)
{
    char text[KERNEL_STAT_BYTES];
    if (fd < 0 || !kernel_reread(fd, text, sizeof text))
        return UNKNOWN;
    int64_t bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(HELD_KEYS); i++) {
        int64_t v1 = kernel_field(text, HELD_KEYS[i][0]);
        bytes += v1 != UNKNOWN ? v1 : MAX(kernel_field(text, HELD_KEYS[i][1]), 0);
    }
    return bytes;
}

static void set_headroom(LimitWatch *watch, int64_t inner_bytes)
{
    int64_t bytes = watch->host->memory_bytes - watch->others_bytes - inner_bytes;
    watch->headroom_bytes = inner_bytes != UNKNOWN ? MAX(bytes, 0) : UNKNOWN;
}

int64_t limit_watch_read(LimitWatch *watch)
{
    int64_t inner_bytes = read_held_bytes(watch->inner_fd);
    watch->others_bytes = MAX(read_held_bytes(watch->limit_fd) - inner_bytes, 0);
    set_headroom(watch, inner_bytes);
    return watch->headroom_bytes;
}

static bool is_past_mark(const LimitWatch *watch, int64_t headroom_bytes)
{
    return headroom_bytes != UNKNOWN && headroom_bytes <= watch->mark_bytes;
}

bool limit_watch_is_urgent(const LimitWatch *watch, const Sample *sample)
{
    return is_past_mark(watch, sample_headroom_bytes(watch->host, sample));
}

void limit_watch_note_kept(LimitWatch *watch, const Sample *sample)
{
    watch->mark_bytes = mark_below(watch->host, sample_headroom_bytes(watch->host, sample));
}

int64_t limit_watch_next_ns(const LimitWatch *watch, int64_t now_ns)
{
    if (watch->headroom_bytes == UNKNOWN || watch->mark_bytes == UNKNOWN)
        return INT64_MAX;
    int64_t safe_ns = watch->headroom_bytes / FILL_BYTES_PER_NS;
    int64_t allowed_ns = watch->polling.ready_ns - now_ns;
    return now_ns + MAX(safe_ns, CLAMP(allowed_ns, SHORTEST_POLL_NS, LONGEST_POLL_DELAY_NS));
}

bool limit_watch_poll(LimitWatch *watch, int64_t now_ns)
{
    int64_t before_ns = allowance_clock_ns();
    set_headroom(watch, read_held_bytes(watch->inner_fd));
    allowance_spend(&watch->polling, now_ns, allowance_clock_ns() - before_ns);
    return is_past_mark(watch, watch->headroom_bytes);
}
