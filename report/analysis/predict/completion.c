#include "report/analysis/predict/completion.h"

#include "base/share.h"

/* Before this much is done, the pace so far says little about the rest. */
constexpr double LEAST_DONE_SHARE = 0.05;
/* A build that uses fewer cores than this mostly waits, so only the clock shows its progress. */
constexpr double WAITING_BUILD_CORES = 0.1;

/* CPU time measures the work done, however the two runs were held back. */
Completion completion_estimate(const Profile *profile, const Run *previous)
{
    int64_t wall_ns = profile->recording->run.wall_ns;
    double done = share_of(previous->reaped_cpu_ns, previous->wall_ns) < WAITING_BUILD_CORES
                      ? share_of(wall_ns, previous->wall_ns)
                      : share_of(profile->stages->total.cpu_ns, previous->reaped_cpu_ns);
    bool has_pace = done >= LEAST_DONE_SHARE && done < 1;
    int64_t remaining_ns = has_pace ? (int64_t)((double)wall_ns * (1 - done) / done) : UNKNOWN;
    return (Completion){done, remaining_ns};
}
