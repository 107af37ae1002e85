/* Time lost to what is not the build's own work: neighbours, the hypervisor, and sleep. */
#include <math.h>

#include "base/clock.h"
#include "report/analysis/findings/finder.h"

/* Below this share of the disk's traffic, a neighbour is not why it was slow. */
constexpr double NEIGHBOUR_IO_SHARE = 0.25;
constexpr int64_t SHOWN_START_NS = 100 * NS_PER_MS;
enum { MOST_SLEEPERS = 2 };

static void find_cpu_neighbours(Profile *profile)
{
    int64_t lost_ns = profile->verdicts->timeline.lost.neighbours_ns;
    if (!is_worth_finding(profile, lost_ns))
        return;
    g_autofree char *names = name_neighbours(profile->recording, false);
    finding_add(profile, "cpu_neighbour", lost_ns,
                "The build lost %s queueing for cores behind %s.", show_duration(lost_ns).text,
                names);
}

static void find_disk_neighbours(Profile *profile)
{
    g_autoptr(GArray) neighbours = neighbours_of(profile->recording, true);
    double others = 0;
    for (guint i = 0; i < neighbours->len; i++)
        others += (double)g_array_index(neighbours, Neighbour, i).io_bytes;
    double own = (double)(MAX(profile->stages->total.read_bytes, 0) +
                          MAX(profile->stages->total.write_bytes, 0));
    double share = others / fmax(others + own, 1);
    int64_t stalled_ns = profile->verdicts->timeline.lost.disk_ns,
            cost_ns = llround((double)stalled_ns * share);
    if (share < NEIGHBOUR_IO_SHARE || !is_worth_finding(profile, cost_ns))
        return;
    g_autofree char *names = name_neighbours(profile->recording, true);
    finding_add(profile, "disk_neighbour", cost_ns,
                "The build waited %s for the disk, where %s of the traffic came from %s.",
                show_duration(stalled_ns).text, show_percent(share).text, names);
}

static void find_steal(Profile *profile)
{
    int64_t lost_ns = profile->verdicts->timeline.lost.steal_ns;
    if (is_worth_finding(profile, lost_ns))
        finding_add(profile, "steal", lost_ns,
                    "The hypervisor withheld %s of CPU time, which cost %s. This machine shares "
                    "its cores, or has run out of CPU credits.",
                    show_duration(final_sample(profile->recording).cores_steal_ns).text,
                    show_duration(lost_ns).text);
}

/* The start of the longest run of slices in which the build mostly slept. */
static int64_t longest_gap_start_ns(const Timeline *timeline)
{
    int64_t start_ns = 0, longest_start_ns = UNKNOWN, longest_ns = 0;
    for (const Slice *slice = timeline->slices; slice < timeline->slices + timeline->count;
         slice++) {
        if (slice->verdict.bound != BOUND_WAITING) {
            start_ns = slice->end_ns;
        } else if (slice->end_ns - start_ns > longest_ns) {
            longest_ns = slice->end_ns - start_ns;
            longest_start_ns = start_ns;
        }
    }
    return longest_start_ns;
}

static void find_idle_gaps(Profile *profile)
{
    int64_t idle_ns = llround(profile->verdicts->whole.shares[BOUND_WAITING] *
                              (double)profile->recording->run.wall_ns);
    int64_t start_ns = longest_gap_start_ns(&profile->verdicts->timeline);
    if (!is_worth_finding(profile, idle_ns) || start_ns == UNKNOWN)
        return;
    g_autoptr(GArray) sleepers = sleepers_of(profile);
    g_autoptr(GString) waits = g_string_new(nullptr);
    for (guint i = 0; i < MIN(sleepers->len, MOST_SLEEPERS); i++) {
        const Sleeper *sleeper = &g_array_index(sleepers, Sleeper, i);
        g_autofree char *wait = describe_sleeper(profile, sleeper);
        if (i == 0 || is_worth_finding(profile, sleeper->waiting_ns))
            g_string_append_printf(waits, "%s %s", i == 0 ? ": it waited" : "; and", wait);
    }
    g_autofree char *when =
        start_ns < SHOWN_START_NS
            ? g_strdup("at the start")
            : g_strdup_printf("%s into the build", show_duration(start_ns).text);
    finding_add(profile, "idle_gap", idle_ns, "Nothing ran for %s, longest %s%s.",
                show_duration(idle_ns).text, when, waits->str);
}

void find_outside_causes(Profile *profile)
{
    find_cpu_neighbours(profile);
    find_disk_neighbours(profile);
    find_steal(profile);
    find_idle_gaps(profile);
}
