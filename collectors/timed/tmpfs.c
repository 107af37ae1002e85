#include "collectors/timed/tmpfs.h"

#include "base/clock.h"
#include "collectors/kernel_text.h"

/* A write is counted when it returns, and a process's CPU time when it ends. So growth may be
 * explained up to this long after it has stopped, if the build was in the kernel meanwhile. */
constexpr int64_t EXPLAINED_WITHIN_NS = NS_PER_S;
/* The most that the kernel allocates for a file, where it need not even clear the pages. */
constexpr int ALLOCATED_BYTES_PER_NS = 16;
/* Compilers and shells spend a smaller multiple of their user time in the kernel. */
constexpr int USUAL_SYSTEM_PER_USER = 3;
/* With less than this, it is not worth asking each process what it maps. */
constexpr int LEAST_RECORDED_TMPFS_BYTES = 4 << 20;

/* What the processes wrote since the last tick, other than to a disk. */
static int64_t newly_written_bytes(Tmpfs *tmpfs, ProcSnapshot *processes, size_t count)
{
    int64_t bytes = 0;
    for (ProcSnapshot *process = processes; process < processes + count; process++) {
        if (process->gone)
            continue;
        if (process->ran) {
            char io[512];
            if (kernel_read(process_directory(process->pid).path, "io", io, sizeof io) > 0)
                process->diskless_write_bytes =
                    kernel_field(io, "wchar") - kernel_field(io, "write_bytes");
        }
        bytes += process->diskless_write_bytes;
    }
    /* The sum dips while a child has ended and is not yet reaped, and for good if it never is. */
    int64_t new_bytes = MAX(bytes - tmpfs->written_bytes, 0);
    tmpfs->written_bytes = bytes;
    return new_bytes;
}

/* What processes that have ended since the last tick can have allocated without writing, as
 * fallocate does, or after their last sample. Either is nearly all system time. */
static int64_t newly_allocated_bytes(Tmpfs *tmpfs, const Usage *ended)
{
    int64_t system_ns = MAX(ended->system_ns, 0) - MAX(tmpfs->ended.system_ns, 0);
    int64_t user_ns = MAX(ended->cpu_ns, 0) - MAX(tmpfs->ended.cpu_ns, 0) - system_ns;
    tmpfs->ended = *ended;
    return MAX(system_ns - USUAL_SYSTEM_PER_USER * MAX(user_ns, 0), 0) * ALLOCATED_BYTES_PER_NS;
}

static int64_t read_shmem_bytes(const ProcSnapshot *process)
{
    int64_t kib = proc_field(process_directory(process->pid).path, "status", "RssShmem");
    return CLAMP(kib * 1024, 0, process->mapped_bytes);
}

static int64_t newly_mapped_bytes(ProcSnapshot *processes, size_t count, bool notable)
{
    int64_t bytes = 0;
    for (ProcSnapshot *process = processes; process < processes + count; process++) {
        int64_t before = MAX(process->shmem_bytes, 0);
        if (process->gone || process->mapped_bytes < LEAST_RECORDED_TMPFS_BYTES)
            process->shmem_bytes = 0;
        else if (notable && (process->ran || process->shmem_bytes == UNKNOWN))
            process->shmem_bytes = read_shmem_bytes(process);
        else if (process->ran)
            process->shmem_bytes = UNKNOWN;
        bytes += MAX(process->shmem_bytes - before, 0);
    }
    return bytes;
}

/* Temporary files die young, so whoever added last is taken to be the one who deletes. */
static void note_deletion(Tmpfs *tmpfs, int64_t bytes)
{
    int64_t *first = tmpfs->build_grew_last ? &tmpfs->build_bytes : &tmpfs->others_bytes;
    int64_t *second = tmpfs->build_grew_last ? &tmpfs->others_bytes : &tmpfs->build_bytes;
    *second = MAX(*second - MAX(bytes - *first, 0), 0);
    *first = MAX(*first - bytes, 0);
    tmpfs->unexplained_bytes = MIN(tmpfs->unexplained_bytes, tmpfs->others_bytes);
}

/* Returns the growth since the last tick. */
static int64_t follow_level(Tmpfs *tmpfs, const Host *host, const Sample *sample)
{
    int64_t growth_bytes = sample->shmem_bytes - host->shmem_bytes - tmpfs->level_bytes;
    tmpfs->level_bytes += growth_bytes;
    if (sample->time_ns - tmpfs->grew_ns > EXPLAINED_WITHIN_NS)
        tmpfs->unexplained_bytes = 0;
    if (growth_bytes < 0)
        note_deletion(tmpfs, -growth_bytes);
    if (growth_bytes <= 0)
        return 0;
    tmpfs->others_bytes += growth_bytes;
    tmpfs->unexplained_bytes += growth_bytes;
    if (growth_bytes >= LEAST_RECORDED_TMPFS_BYTES || tmpfs->unexplained_bytes == growth_bytes) {
        tmpfs->grew_ns = sample->time_ns;
        tmpfs->build_grew_last &= growth_bytes < LEAST_RECORDED_TMPFS_BYTES;
    }
    return growth_bytes;
}

/* The level is read just before the processes, so what they did may show only at the next tick. */
static void charge_to_build(Tmpfs *tmpfs, int64_t seen_bytes)
{
    int64_t bytes = MIN(tmpfs->unexplained_bytes, tmpfs->spare_bytes + seen_bytes);
    tmpfs->spare_bytes = MIN(tmpfs->spare_bytes + seen_bytes - bytes, seen_bytes);
    tmpfs->unexplained_bytes -= bytes;
    tmpfs->others_bytes -= bytes;
    tmpfs->build_bytes += bytes;
    tmpfs->build_grew_last |= bytes > tmpfs->unexplained_bytes;
}

/* Of this tick's growth, later writes can explain only what the build had the time to allocate. */
static void charge_to_others(Tmpfs *tmpfs, const ProcSnapshot *processes, size_t count,
                             int64_t growth_bytes)
{
    for (const ProcSnapshot *process = processes; process < processes + count; process++) {
        /* It may have started a writer that polling has yet to find. */
        if (process->ran && process->is_polled)
            return;
        growth_bytes -= process->ran ? process->recent_system_ns * ALLOCATED_BYTES_PER_NS : 0;
    }
    tmpfs->unexplained_bytes -= CLAMP(growth_bytes, 0, tmpfs->unexplained_bytes);
}

int64_t tmpfs_update(Tmpfs *tmpfs, const Host *host, ProcSnapshot *processes, size_t count,
                     const Usage *ended, Sample *sample)
{
    if (sample->shmem_bytes == UNKNOWN || host->shmem_bytes == UNKNOWN)
        return 0;
    bool own_count = is_counted_for_build(host->paging_scope);
    int64_t growth_bytes = 0, before_bytes = tmpfs->build_bytes;
    if (own_count)
        tmpfs->build_bytes = sample->shmem_bytes;
    else
        growth_bytes = follow_level(tmpfs, host, sample);
    bool notable = tmpfs->build_bytes + tmpfs->others_bytes >= LEAST_RECORDED_TMPFS_BYTES;
    int64_t mapped_bytes = newly_mapped_bytes(processes, count, notable);
    if (!own_count) {
        charge_to_build(tmpfs, mapped_bytes + newly_written_bytes(tmpfs, processes, count) +
                                   newly_allocated_bytes(tmpfs, ended));
        if (growth_bytes > 0)
            charge_to_others(tmpfs, processes, count,
                             growth_bytes - (tmpfs->build_bytes - before_bytes));
    }

    int64_t in_shares_bytes = 0, largest_bytes = 0;
    for (const ProcSnapshot *process = processes; process < processes + count; process++) {
        in_shares_bytes += (int64_t)((double)MAX(process->shmem_bytes, 0) * process->mapped_share);
        largest_bytes = MAX(largest_bytes, process->shmem_bytes);
    }
    sample->tmpfs_bytes = MAX(tmpfs->build_bytes - in_shares_bytes, 0);
    return MAX(tmpfs->build_bytes, largest_bytes) - in_shares_bytes;
}
