/* How much memory the build had, what filled it at the peak, and what did not fit. */
#include "report/analysis/verdict/evidence.h"

#include <stdlib.h>

#include "base/order.h"
#include "report/analysis/verdict/load.h"

/* The recorded shares may each be off by a sixteenth, so a smaller rest means nothing. */
constexpr int SLIGHT_ONE_PART_IN = 8;
constexpr int64_t SLIGHT_TMPFS_BYTES = 1 << 20;
/* The host is not what ran out if this much of its memory was always available. */
constexpr double AMPLE_SHARE = 0.5;

static int64_t find_limit_bytes(const Recording *recording)
{
    const Host *host = &recording->host;
    if (host->memory_bytes < host->total_memory_bytes || recording->sample_count == 0)
        return host->memory_bytes;
    double ample_bytes = (double)host->total_memory_bytes * AMPLE_SHARE;
    for (size_t i = 0; i < recording->sample_count; i++) {
        if ((double)recording->samples[i].available_memory_bytes < ample_bytes)
            return host->memory_bytes;
    }
    /* Unless the files that it reads are more than the host can cache. */
    Sample last = final_sample(recording);
    bool cache_was_small = last.cache_bytes > 0 && (double)last.cache_bytes < ample_bytes / 2;
    return cache_was_small || !has_turned_cache_over(&last) ? UNKNOWN : host->memory_bytes;
}

/* A process can start and grow between two looks at /proc, while its cgroup counts it. */
static void add_unsampled(const Invocations *invocations, int64_t time_ns, const bool *sampled,
                          int64_t rest_bytes, int64_t *held)
{
    g_autoptr(GArray) unsampled = contributors_new();
    for (size_t i = 0; i < invocations->recording->process_count; i++) {
        const Process *process = &invocations->recording->processes[i];
        const Invocation *own = &invocations->items[invocations->of_process[i]];
        bool is_yet_to_start = own->holds != nullptr && own->start_ns > time_ns;
        if (!sampled[i] && process->start_ns <= time_ns && process->end_ns >= time_ns &&
            !is_yet_to_start)
            contributors_add(unsampled, MAX(process->usage.peak_rss_bytes, 0), own);
    }
    contributors_sort(unsampled);
    for (size_t i = 0; i < unsampled->len; i++) {
        const Contributor *holder = contributor_at(unsampled, i);
        int64_t bytes = MIN(holder->amount, rest_bytes);
        held[holder->invocation - invocations->items] += bytes;
        rest_bytes -= bytes;
    }
}

static GArray *find_holders(const Stages *stages, int64_t tmpfs_bytes)
{
    const Invocations *invocations = stages->invocations;
    const Recording *recording = invocations->recording;
    int64_t time_ns = stages->peak_memory_time_ns;
    int64_t rest_bytes = stages->peak_memory_bytes - tmpfs_bytes;
    g_autofree int64_t *held = g_new0(int64_t, invocations->count);
    g_autofree bool *sampled = g_new0(bool, recording->process_count);
    for (size_t i = recording->memory_sample_count; i-- > 0;) {
        const MemorySample *row = &recording->memory_samples[i];
        if (row->time_ns > time_ns || recording->processes[row->process].end_ns < time_ns ||
            sampled[row->process])
            continue;
        sampled[row->process] = true;
        held[invocation_at(invocations, row->process, row->time_ns)] += MAX(row->bytes, 0);
        rest_bytes -= MAX(row->bytes, 0);
    }
    if (rest_bytes > MAX(stages->peak_memory_bytes, 0) / SLIGHT_ONE_PART_IN)
        add_unsampled(invocations, time_ns, sampled, rest_bytes, held);

    GArray *holders = contributors_new();
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        /* Its own peak is the build's, where no sample saw as much. */
        if (each->usage.peak_rss_bytes == stages->peak_memory_bytes && each->start_ns <= time_ns &&
            each->end_ns >= time_ns)
            held[i] = stages->peak_memory_bytes;
        if (held[i] > 0)
            contributors_add(holders, held[i], each);
    }
    return contributors_sort(holders);
}

static int64_t find_tmpfs_bytes(const Recording *recording, const Stages *stages)
{
    size_t count = COUNT_BELOW(recording->samples, recording->sample_count, time_ns,
                               stages->peak_memory_time_ns + 1);
    int64_t bytes =
        count > 0 ? MIN(recording->samples[count - 1].tmpfs_bytes, stages->peak_memory_bytes) : 0;
    return bytes >= SLIGHT_TMPFS_BYTES ? bytes : 0;
}

/* Those that had grown by `time_ns`. If one had grown by just the build's `bytes`, other programs
 * may have filled the rest. */
static GArray *find_mounts(const Recording *recording, int64_t time_ns, int64_t bytes)
{
    GArray *mounts = contributors_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = recording->tmpfs_sample_count; i-- > 0;) {
        const TmpfsSample *row = &recording->tmpfs_samples[i];
        if (row->time_ns > time_ns || row->mount == nullptr ||
            !g_hash_table_add(seen, (char *)row->mount) || row->bytes < bytes / SLIGHT_ONE_PART_IN)
            continue;
        Contributor mount = {row->bytes, .name = row->mount};
        if (llabs(row->bytes - bytes) <= bytes / SLIGHT_ONE_PART_IN)
            return g_array_append_val(g_array_set_size(mounts, 0), mount);
        g_array_append_val(mounts, mount);
    }
    return contributors_sort(mounts);
}

MemoryUse memory_use_find(const Stages *stages, const Recording *tightest, bool ran_out)
{
    const Recording *recording = stages->invocations->recording;
    Sample last = final_sample(recording);
    int64_t limit_bytes = find_limit_bytes(tightest);
    int64_t tmpfs_bytes = find_tmpfs_bytes(recording, stages);
    return (MemoryUse){
        .limit_bytes = limit_bytes,
        .holders = find_holders(stages, tmpfs_bytes),
        .tmpfs_bytes = tmpfs_bytes,
        .mounts = find_mounts(recording, stages->peak_memory_time_ns, tmpfs_bytes),
        .mostly_tmpfs = tmpfs_bytes > MAX(stages->peak_memory_bytes, 0) / 2,
        .short_of_cache =
            stages->peak_memory_bytes < limit_bytes / 2 && last.swapped_out_pages <= 0 && !ran_out,
        .swapped_bytes = bytes_of_pages(&recording->host, last.swapped_out_pages),
        .reread_bytes =
            MIN(bytes_of_pages(&recording->host, last.refaults), stages->total.read_bytes),
    };
}
