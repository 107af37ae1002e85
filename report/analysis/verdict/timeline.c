#include "report/analysis/verdict/timeline.h"

Spread spread_start(const Timeline *timeline)
{
    return (Spread){timeline, g_new0(double, timeline->count), g_new0(double, timeline->count)};
}

void spread_add(Spread *spread, int64_t start_ns, int64_t end_ns, double amount)
{
    const Slice *slices = spread->timeline->slices;
    size_t first = slice_at(spread->timeline, start_ns), last = slice_at(spread->timeline, end_ns);
    if (first >= last) {
        spread->amounts[first] += amount;
        return;
    }
    double rate = amount / (double)(end_ns - start_ns);
    spread->amounts[first] += rate * (double)(slices[first].end_ns - start_ns);
    spread->amounts[last] += rate * (double)(end_ns - slices[last].start_ns);
    spread->rate_changes[first + 1] += rate;
    spread->rate_changes[last] -= rate;
}

double *spread_finish(Spread *spread)
{
    double rate = 0;
    for (size_t i = 0; i < spread->timeline->count; i++) {
        rate += spread->rate_changes[i];
        spread->amounts[i] += rate * slice_ns(&spread->timeline->slices[i]);
    }
    g_free(spread->rate_changes);
    return spread->amounts;
}
