#include "report/analysis/profile.h"

#include "base/share.h"

/* A healthy build loses a little to everything. A tenth of its time is more than that, and in a
 * long build so is half a minute that makes a fiftieth. */
constexpr double NOTABLE_SHARE = 0.1;
constexpr int64_t SHORTEST_NOTABLE_NS = 200 * NS_PER_MS;
constexpr int64_t LONG_LOSS_NS = 30 * NS_PER_S;
constexpr double LONG_NOTABLE_SHARE = 0.02;

bool is_notable(const Profile *profile, int64_t cost_ns)
{
    double share = share_of(cost_ns, profile->recording->run.wall_ns);
    return cost_ns >= SHORTEST_NOTABLE_NS &&
           share >= (cost_ns >= LONG_LOSS_NS ? LONG_NOTABLE_SHARE : NOTABLE_SHARE);
}
