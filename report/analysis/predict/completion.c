#include "report/analysis/predict/completion.h"

#include "report/units.h"

/* Before this much is done, the pace so far says little about the rest. */
constexpr double JUDGED_SHARE = 0.05;
/* A build that uses fewer cores than this mostly waits, so only the clock shows its progress. */
constexpr double IDLE_CORES = 0.1;

/* CPU time measures the work done, however the two runs were held back. */
Completion completion_judge(const Profile *profile, const Run *previous)
{
    int64_t wall_ns = profile->recording->run.wall_ns;
    double done = share_of(previous->reaped_cpu_ns, previous->wall_ns) < IDLE_CORES
                      ? share_of(wall_ns, previous->wall_ns)
                      : share_of(profile->stages->total.cpu_ns, previous->reaped_cpu_ns);
    if (done < JUDGED_SHARE || done >= 1)
        return (Completion){done, UNKNOWN};
    return (Completion){done, (int64_t)((double)wall_ns * (1 - done) / done)};
}
