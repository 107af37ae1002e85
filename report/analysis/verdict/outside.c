/* What the build waited for, and what else ran on its host. */
#include "report/analysis/verdict/evidence.h"

#include "base/clock.h"
#include "base/paths.h"
#include "base/share.h"
#include "recording/model/words.h"
#include "toolchains/programs.h"

/* Anything sleeps this long now and then. */
constexpr int64_t SHORTEST_SLEEP_NS = NS_PER_MS;
/* Less sleep than this could not change the verdict, whatever a daemon did meanwhile. */
constexpr double DAEMON_WAIT_SHARE = 0.2;
constexpr int64_t SHORTEST_DAEMON_WAIT_NS = 300 * NS_PER_MS;
/* A daemon that works for the build uses at least this much while the build sleeps. */
constexpr double DAEMON_CORES = 0.3;

/* A wrapper is folded into its compiler's invocation, so this looks at every exec. The second word
 * is the script, where the first is its interpreter. */
static const char *find_client(const Invocations *invocations, const IdleTime *idle)
{
    const Recording *recording = invocations->recording;
    g_auto(Words) words = {};
    for (size_t index = 0; index < recording->exec_count; index++) {
        const Exec *exec = &recording->execs[index];
        if (idle[invocations->of_process[exec->process]].waiting_ns < SHORTEST_SLEEP_NS)
            continue;
        words_read_first(&words, recording, exec->command, 2);
        for (size_t i = 0; i < words.count; i++) {
            const char *word = words.argv[i], *name = path_name(word);
            if ((i == 0 || name != word) && is_daemon_client(name))
                return g_intern_string(name);
        }
    }
    return nullptr;
}

static double others_cores_while_waiting(const Timeline *timeline)
{
    double others_ns = 0, all_ns = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        const Slice *slice = &timeline->slices[i];
        double waiting_ns = slice->verdict.shares[BOUND_WAITING] * slice_ns(slice);
        others_ns += slice->others_cores * waiting_ns;
        all_ns += waiting_ns;
    }
    return all_ns > 0 ? others_ns / all_ns : 0;
}

static UnseenDaemon find_daemon(const Invocations *invocations, const Timeline *timeline,
                                const IdleTime *idle, const GArray *sleepers)
{
    const Recording *recording = invocations->recording;
    UnseenDaemon daemon = {.cores = others_cores_while_waiting(timeline)};
    for (size_t i = 0; i < sleepers->len; i++) {
        const Contributor *sleeper = contributor_at(sleepers, i);
        if (!is_timer_program(sleeper->name)) {
            daemon.sleeper = daemon.sleeper ?: sleeper;
            daemon.waiting_ns += sleeper->amount;
        }
    }
    if (daemon.waiting_ns < SHORTEST_DAEMON_WAIT_NS ||
        share_of(daemon.waiting_ns, recording->run.wall_ns) < DAEMON_WAIT_SHARE)
        return (UnseenDaemon){};
    daemon.client = find_client(invocations, idle);
    bool others_worked = daemon.cores >= MIN(DAEMON_CORES, host_cpus(&recording->host) / 2);
    return daemon.client != nullptr || others_worked ? daemon : (UnseenDaemon){};
}

Outside outside_find(const Invocations *invocations, const Timeline *timeline, const IdleTime *idle)
{
    const Recording *recording = invocations->recording;
    Tally sleepers = tally_start(), by_cpu = tally_start(), by_disk = tally_start();
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        if (idle[i].waiting_ns >= SHORTEST_SLEEP_NS)
            tally_add(&sleepers, invocation->tool, invocation, idle[i].waiting_ns);
    }
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        const Neighbour *neighbour = &recording->neighbours[i];
        if (neighbour->cpu_ns > 0)
            tally_add(&by_cpu, neighbour->name, nullptr, neighbour->cpu_ns);
        if (neighbour->io_bytes > 0)
            tally_add(&by_disk, neighbour->name, nullptr, neighbour->io_bytes);
    }
    Outside outside = {tally_finish(&sleepers), tally_finish(&by_cpu), tally_finish(&by_disk), {}};
    outside.daemon = find_daemon(invocations, timeline, idle, outside.sleepers);
    return outside;
}
