#include "report/analysis/verdict/holders.h"

#include <stdlib.h>

#include "report/analysis/verdict/phrases.h"

/* The recorded shares may each be off by a sixteenth, so a smaller rest means nothing. */
enum { SLIGHT_ONE_PART_IN = 8 };
enum { SLIGHT_TMPFS_BYTES = 1 << 20 };
enum { MOST_NAMED_MOUNTS = 3 };

static int largest_first(const void *a, const void *b)
{
    int64_t x = ((const Holder *)a)->bytes, y = ((const Holder *)b)->bytes;
    return (x < y) - (x > y);
}

/* A process can start and grow between two looks at /proc, while its cgroup counts it. */
static void add_unsampled(const Profile *profile, const bool *sampled, int64_t rest_bytes,
                          int64_t *held)
{
    const Recording *recording = profile->recording;
    int64_t time_ns = profile->stages->peak_memory_time_ns;
    g_autoptr(GArray) unsampled = g_array_new(false, false, sizeof(Holder));
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        if (sampled[i] || process->start_ns > time_ns || process->end_ns < time_ns)
            continue;
        Holder holder = {&profile->invocations->items[profile->invocations->of_process[i]],
                         MAX(process->usage.peak_rss_bytes, 0)};
        g_array_append_val(unsampled, holder);
    }
    g_array_sort(unsampled, largest_first);
    for (guint i = 0; i < unsampled->len; i++) {
        const Holder *holder = &g_array_index(unsampled, Holder, i);
        int64_t bytes = MIN(holder->bytes, rest_bytes);
        held[holder->invocation - profile->invocations->items] += bytes;
        rest_bytes -= bytes;
    }
}

/* The one whose own peak is the build's, because no sample saw as much. Or NONE. */
static int64_t find_sole_cause(const Profile *profile)
{
    int64_t time_ns = profile->stages->peak_memory_time_ns;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (invocation->usage.peak_rss_bytes == profile->stages->peak_memory_bytes &&
            invocation->start_ns <= time_ns && invocation->end_ns >= time_ns)
            return (int64_t)i;
    }
    return NONE;
}

GArray *peak_holders(const Profile *profile)
{
    const Recording *recording = profile->recording;
    int64_t time_ns = profile->stages->peak_memory_time_ns;
    int64_t rest_bytes = profile->stages->peak_memory_bytes - peak_tmpfs_bytes(profile);
    g_autofree int64_t *held = g_new0(int64_t, profile->invocations->count);
    g_autofree bool *sampled = g_new0(bool, recording->process_count);
    for (size_t i = recording->memory_sample_count; i-- > 0;) {
        const MemorySample *row = &recording->memory_samples[i];
        if (row->time_ns > time_ns || recording->processes[row->process].end_ns < time_ns ||
            sampled[row->process])
            continue;
        sampled[row->process] = true;
        held[invocation_at(profile->invocations, row->process, row->time_ns)] += MAX(row->bytes, 0);
        rest_bytes -= MAX(row->bytes, 0);
    }
    int64_t cause = find_sole_cause(profile);
    if (cause != NONE)
        held[cause] = profile->stages->peak_memory_bytes;
    else if (rest_bytes > MAX(profile->stages->peak_memory_bytes, 0) / SLIGHT_ONE_PART_IN)
        add_unsampled(profile, sampled, rest_bytes, held);

    GArray *holders = g_array_new(false, false, sizeof(Holder));
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (held[i] > 0)
            g_array_append_vals(holders, &(Holder){&profile->invocations->items[i], held[i]}, 1);
    }
    g_array_sort(holders, largest_first);
    return holders;
}

int64_t peak_tmpfs_bytes(const Profile *profile)
{
    const Recording *recording = profile->recording;
    int64_t bytes = 0;
    for (size_t i = 0; i < recording->sample_count; i++) {
        const Sample *sample = &recording->samples[i];
        if (sample->time_ns <= profile->stages->peak_memory_time_ns)
            bytes = MIN(sample->tmpfs_bytes, profile->stages->peak_memory_bytes);
    }
    return bytes >= SLIGHT_TMPFS_BYTES ? bytes : 0;
}

static int largest_mount_first(const void *a, const void *b)
{
    int64_t x = (*(const TmpfsSample **)a)->bytes, y = (*(const TmpfsSample **)b)->bytes;
    return (x < y) - (x > y);
}

/* The row of each tmpfs that was in force at the peak, if it grew by `least_bytes`. */
static GPtrArray *grown_mounts(const Profile *profile, int64_t least_bytes)
{
    const Recording *recording = profile->recording;
    GPtrArray *rows = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = recording->tmpfs_sample_count; i-- > 0;) {
        const TmpfsSample *row = &recording->tmpfs_samples[i];
        if (row->time_ns <= profile->stages->peak_memory_time_ns && row->mount != nullptr &&
            g_hash_table_add(seen, (char *)row->mount) && row->bytes >= least_bytes)
            g_ptr_array_add(rows, (void *)row);
    }
    g_ptr_array_sort(rows, largest_mount_first);
    return rows;
}

char *name_peak_tmpfs(const Profile *profile)
{
    int64_t bytes = peak_tmpfs_bytes(profile), slight_bytes = bytes / SLIGHT_ONE_PART_IN;
    g_autoptr(GPtrArray) rows = grown_mounts(profile, slight_bytes);
    /* Other programs may have filled the others. */
    for (guint i = 0; i < rows->len; i++) {
        const TmpfsSample *row = rows->pdata[i];
        if (llabs(row->bytes - bytes) <= slight_bytes)
            return g_strconcat("files in ", row->mount, nullptr);
    }
    size_t count = MIN(rows->len, MOST_NAMED_MOUNTS);
    GString *text = g_string_new(count > 0 ? "files in " : "files in a tmpfs or shared memory");
    for (size_t i = 0; i < count; i++)
        append_listed(text, i, count, "%s", ((const TmpfsSample *)rows->pdata[i])->mount);
    return g_string_free(text, false);
}
