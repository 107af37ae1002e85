/* What the build waited for, and what else ran on its host. */
#include "report/analysis/verdict/evidence.h"

Outside outside_find(const Invocations *invocations, const Timeline *timeline, const IdleTime *idle)
{
    const Recording *recording = invocations->recording;
    Tally by_cpu = tally_start(), by_disk = tally_start();
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        const Neighbour *neighbour = &recording->neighbours[i];
        if (neighbour->cpu_ns > 0)
            tally_add(&by_cpu, neighbour->name, nullptr, neighbour->cpu_ns);
        if (neighbour->io_bytes > 0)
            tally_add(&by_disk, neighbour->name, nullptr, neighbour->io_bytes);
    }
    GArray *sleepers = sleepers_find(invocations, idle);
    return (Outside){sleepers, tally_finish(&by_cpu), tally_finish(&by_disk),
                     daemon_find(invocations, timeline, idle, sleepers)};
}
