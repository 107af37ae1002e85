/* Time lost to what is not the build's own work: neighbours, the hypervisor, and sleep. */
#include <math.h>

#include "report/analysis/findings/finding.h"

/* Below this share of the disk's traffic, neighbours are not why it was slow. */
constexpr double NEIGHBOUR_IO_SHARE = 0.25;

static Finding find_cpu_neighbours(const Profile *profile)
{
    const Verdicts *verdicts = profile->verdicts;
    return (Finding){
        .id = "cpu_neighbour",
        .applies = is_notable(profile, verdicts->timeline.lost.neighbours_ns) &&
                   !has_unseen_work(verdicts),
        .gain_ns = verdicts->timeline.lost.neighbours_ns,
        .contributors = g_array_ref(verdicts->outside.cpu_neighbours),
        .amount_name = "cpu_ns",
    };
}

static Finding find_disk_neighbours(const Profile *profile)
{
    GArray *neighbours = profile->verdicts->outside.disk_neighbours;
    const Usage *total = &profile->stages->total;
    int64_t others_bytes = contributors_sum(neighbours, 0);
    int64_t own_bytes = MAX(total->read_bytes, 0) + MAX(total->write_bytes, 0);
    double share = (double)others_bytes / fmax((double)others_bytes + (double)own_bytes, 1);
    int64_t stalled_ns = profile->verdicts->timeline.lost.disk_ns;
    int64_t cost_ns = llround((double)stalled_ns * share);
    return (Finding){
        .id = "disk_neighbour",
        .applies = share >= NEIGHBOUR_IO_SHARE && is_notable(profile, cost_ns),
        .gain_ns = cost_ns,
        .figures = {{"stalled_ns", stalled_ns}, {"own_bytes", own_bytes}},
        .contributors = g_array_ref(neighbours),
        .amount_name = "io_bytes",
    };
}

static Finding find_steal(const Profile *profile)
{
    return (Finding){
        .id = "steal",
        .applies = is_notable(profile, profile->verdicts->timeline.lost.steal_ns),
        .gain_ns = profile->verdicts->timeline.lost.steal_ns,
        .figures = {{"withheld_ns", final_sample(profile->recording).cores_steal_ns}},
    };
}

/* The start of the longest run of slices in which the build mostly slept, or UNKNOWN. */
static int64_t longest_gap_start_ns(const Timeline *timeline)
{
    int64_t start_ns = 0, longest_start_ns = UNKNOWN, longest_ns = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        const Slice *slice = &timeline->slices[i];
        if (largest_bound(slice->verdict.shares) != BOUND_WAITING) {
            start_ns = slice->end_ns;
        } else if (slice->end_ns - start_ns > longest_ns) {
            longest_ns = slice->end_ns - start_ns;
            longest_start_ns = start_ns;
        }
    }
    return longest_start_ns;
}

static Finding find_idle_gaps(const Profile *profile)
{
    const Verdicts *verdicts = profile->verdicts;
    int64_t idle_ns =
        llround(verdicts->whole.shares[BOUND_WAITING] * (double)profile->recording->run.wall_ns);
    int64_t start_ns = longest_gap_start_ns(&verdicts->timeline);
    GArray *sleepers = g_array_copy(verdicts->outside.sleepers);
    while (sleepers->len > 1 &&
           !is_notable(profile, contributor_at(sleepers, sleepers->len - 1)->amount))
        g_array_set_size(sleepers, sleepers->len - 1);
    return (Finding){
        .id = "idle_gap",
        .applies = is_notable(profile, idle_ns) && start_ns != UNKNOWN,
        .gain_ns = idle_ns,
        .figures = {{"longest_at_ns", start_ns}},
        .contributors = sleepers,
        .amount_name = "waiting_ns",
    };
}

Finder *const OUTSIDE_FINDERS[] = {find_cpu_neighbours, find_disk_neighbours, find_steal,
                                   find_idle_gaps, nullptr};
