#include "report/analysis/compare/reads.h"

#include "base/merge_sort.h"
#include "base/order.h"

static int by_item_then_file(const void *left, const void *right)
{
    const ReadRun *a = left, *b = right;
    return COMPARE(a->item, b->item) ?: COMPARE(a->first, b->first);
}

/* A compiler's driver and its backend open some of the same files. */
static void merge_runs(GArray *runs)
{
    merge_sort_array(runs, by_item_then_file);
    ReadRun *all = (ReadRun *)runs->data;
    guint kept = 0;
    for (guint i = 0; i < runs->len; i++) {
        if (kept > 0 && all[kept - 1].item == all[i].item && all[i].first <= all[kept - 1].last + 1)
            all[kept - 1].last = MAX(all[kept - 1].last, all[i].last);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(runs, kept);
}

Reads reads_of(const Invocations *invocations, const uint32_t *item_of_invocation,
               FileVersions files)
{
    const Recording *recording = invocations->recording;
    GArray *runs = g_array_new(false, false, sizeof(ReadRun));
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        int32_t reader = invocations->of_process[use->process];
        if ((use->access > ACCESS_RAN && use->access != ACCESS_INCLUDABLE) ||
            invocations->items[reader].kind != KIND_COMPILE)
            continue;
        for (uint32_t n = 0; n < use->files.count; n += 2) {
            ReadRun run = {item_of_invocation[reader], use->files.bounds[n],
                           use->files.bounds[n + 1]};
            g_array_append_val(runs, run);
        }
    }
    merge_runs(runs);
    return (Reads){files, g_strcmp0(recording->run.files, FILES_ALL) == 0, runs};
}

void reads_clear(Reads *reads)
{
    file_versions_clear(&reads->files);
    g_clear_pointer(&reads->runs, g_array_unref);
}

/* Both go by running totals, so that their time grows with the runs and not with what those hold.
 */
void reads_count_marked(const Reads *reads, const bool *is_marked, uint32_t *totals)
{
    g_autofree uint32_t *marked_before = g_new0(uint32_t, reads->files.count + 1);
    for (size_t i = 0; i < reads->files.count; i++)
        marked_before[i + 1] = marked_before[i] + is_marked[i];
    for (guint i = 0; i < reads->runs->len; i++) {
        const ReadRun *run = &g_array_index(reads->runs, ReadRun, i);
        totals[run->item] += marked_before[run->last + 1] - marked_before[run->first];
    }
}

double *reads_sum_by_file(const Reads *reads, const double *values)
{
    double *sums = g_new0(double, reads->files.count + 1);
    for (guint i = 0; i < reads->runs->len; i++) {
        const ReadRun *run = &g_array_index(reads->runs, ReadRun, i);
        sums[run->first] += values[run->item];
        sums[run->last + 1] -= values[run->item];
    }
    for (size_t i = 1; i < reads->files.count; i++)
        sums[i] += sums[i - 1];
    return sums;
}
