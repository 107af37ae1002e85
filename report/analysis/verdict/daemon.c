/* Whether a daemon outside the recording did the build's work. */
#include "report/analysis/verdict/evidence.h"

#include <math.h>

#include "base/paths.h"
#include "base/share.h"
#include "recording/model/words.h"

/* Less waiting than this could not change the verdict, whatever a daemon did meanwhile. */
constexpr double DAEMON_WAIT_SHARE = 0.2;
constexpr int64_t SHORTEST_DAEMON_WAIT_NS = 300 * NS_PER_MS;
/* A peer that shows no sign of working may be a name service or a proxy, unless the build did
 * little else than wait for it. */
constexpr double IDLE_PEER_WAIT_SHARE = 0.5;
/* A daemon that works for the build uses at least this much while the build sleeps. */
constexpr double DAEMON_CORES = 0.3;

/* With more of the build's CPU time in doubt, a prediction could miss by more than its range. */
constexpr double MOST_UNSURE_SHARE = 0.15;

/* What the waits of one invocation show, or of all the runs of a tool. */
typedef struct {
    double seen_ns;    /* for which the cause is known */
    double outside_ns; /* the part of that spent on a socket that leads out of the build */
    const Wait *longest;
} Seen;

static bool is_remote(const Wait *wait)
{
    return g_strcmp0(wait->object, PEER_REMOTE) == 0;
}

static bool has_known_cause(const Wait *wait)
{
    return wait != nullptr && wait->kind != WAIT_LOCK_HELD &&
           (wait->kind == WAIT_TIMER || wait->kind == WAIT_LOCK || wait->peer != UNKNOWN ||
            wait->object != nullptr);
}

/* The second word is the script, where the first is its interpreter. */
static const char *client_in(const Recording *recording, const Exec *exec, Words *words)
{
    words_read_first(words, recording, exec->command, 2);
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->argv[i], *name = path_name(word);
        if ((i == 0 || name != word) && is_daemon_client(name))
            return g_intern_string(name);
    }
    return nullptr;
}

/* Whether it is known to hand over work, so that what it waits for is no download. */
static bool hands_over_work(const Invocations *invocations, const Wait *wait)
{
    const Recording *recording = invocations->recording;
    const Process *process = &recording->processes[wait->process];
    bool is_client = builds_a_file(wait_invocation(invocations, wait)->kind);
    g_auto(Words) words = {};
    /* A launcher script seldom takes more execs than this to reach its program. */
    enum { MOST_EXECS = 8 };
    for (uint32_t i = 0; !is_client && i < MIN(process->exec_count, MOST_EXECS); i++)
        is_client = client_in(recording, &recording->execs[process->first_exec + i], &words);
    return is_client;
}

static void add_seen(GHashTable *table, const void *key, Seen part)
{
    Seen *sum = g_hash_table_lookup(table, key);
    if (sum == nullptr)
        g_hash_table_insert(table, (void *)key, sum = g_new0(Seen, 1));
    sum->seen_ns += part.seen_ns;
    sum->outside_ns += part.outside_ns;
    if (part.longest != nullptr &&
        (sum->longest == nullptr || wait_length_ns(part.longest) > wait_length_ns(sum->longest)))
        sum->longest = part.longest;
}

/* A new table of Seen, by Invocation. */
static GHashTable *sum_by_invocation(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    GHashTable *table = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    for (size_t i = 0; i < recording->wait_count; i++) {
        const Wait *wait = &recording->waits[i];
        double length_ns = (double)wait_length_ns(wait);
        if (wait_leads_outside(wait) && (!is_remote(wait) || hands_over_work(invocations, wait)))
            add_seen(table, wait_invocation(invocations, wait), (Seen){length_ns, length_ns, wait});
        else if (has_known_cause(wait))
            add_seen(table, wait_invocation(invocations, wait), (Seen){.seen_ns = length_ns});
    }
    return table;
}

/* Waits are sampled, so the runs of a tool that were seen stand for those that were not. */
static UnseenDaemon find_by_waits(const Invocations *invocations)
{
    g_autoptr(GHashTable) of_invocation = sum_by_invocation(invocations);
    g_autoptr(GHashTable) of_tool = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    if (g_hash_table_size(of_invocation) == 0)
        return (UnseenDaemon){};
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        const Seen *seen = g_hash_table_lookup(of_invocation, each);
        if (seen == nullptr)
            continue;
        double share = seen->outside_ns / fmax(seen->seen_ns, asleep_ns(each));
        double sleep_ns = weighted_sleep_ns(each);
        add_seen(of_tool, each->tool, (Seen){sleep_ns, sleep_ns * share, seen->longest});
    }
    UnseenDaemon daemon = {};
    double most_ns = 0;
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        const Seen *tool = g_hash_table_lookup(of_tool, each->tool);
        if (tool == nullptr || tool->outside_ns <= 0)
            continue;
        daemon.waiting_ns += llround(weighted_sleep_ns(each) * tool->outside_ns / tool->seen_ns);
        if (tool->outside_ns > most_ns) {
            most_ns = tool->outside_ns;
            daemon.wait = tool->longest;
        }
    }
    return daemon;
}

/* A wrapper is folded into its compiler's invocation, so this looks at every exec. */
static const char *find_client(const Invocations *invocations, const IdleTime *idle)
{
    const Recording *recording = invocations->recording;
    const char *client = nullptr;
    g_auto(Words) words = {};
    for (size_t i = 0; client == nullptr && i < recording->exec_count; i++) {
        const Exec *exec = &recording->execs[i];
        if (idle[invocations->of_process[exec->process]].waiting_ns >= SHORTEST_SLEEP_NS)
            client = client_in(recording, exec, &words);
    }
    return client;
}

/* For recordings without waits, and for sleep whose cause could not be told. */
static UnseenDaemon sum_unexplained_sleep(const GArray *sleepers)
{
    UnseenDaemon daemon = {};
    for (size_t i = 0; i < sleepers->len; i++) {
        const Contributor *sleeper = contributor_at(sleepers, i);
        if (!has_known_cause(sleeper->wait) && !is_timer_program(sleeper->name)) {
            daemon.sleeper = daemon.sleeper ?: sleeper->name;
            daemon.waiting_ns += sleeper->amount;
        }
    }
    return daemon;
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

static bool takes(const UnseenDaemon *daemon, const Recording *recording, double share)
{
    return daemon->waiting_ns >= SHORTEST_DAEMON_WAIT_NS &&
           share_of(daemon->waiting_ns, recording->run.wall_ns) >= share;
}

static UnseenDaemon find_shared(const Recording *recording)
{
    Sample last = final_sample(recording);
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *each = &recording->daemons[i];
        UnseenDaemon daemon = {each->name, each->shared_ns, .adopted = each, .is_shared = true};
        if (takes(&daemon, recording, DAEMON_WAIT_SHARE) &&
            (double)each->unsure_cpu_ns > MOST_UNSURE_SHARE * (double)sample_cpu_ns(&last))
            return daemon;
    }
    return (UnseenDaemon){};
}

/* An adopted daemon may hand the work on in its turn, to another program or another host. */
static UnseenDaemon find_idle(const Recording *recording, const GArray *sleepers)
{
    UnseenDaemon most = {};
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *each = &recording->daemons[i];
        UnseenDaemon daemon = {each->name, .adopted = each};
        for (size_t j = 0; j < sleepers->len; j++) {
            const Contributor *sleeper = contributor_at(sleepers, j);
            if (sleeper->invocation->process == each->process ||
                (sleeper->wait != nullptr && sleeper->wait->peer == each->process))
                daemon.waiting_ns += sleeper->amount;
        }
        most = daemon.waiting_ns > most.waiting_ns ? daemon : most;
    }
    return most;
}

UnseenDaemon daemon_find(const Invocations *invocations, const Timeline *timeline,
                         const IdleTime *idle, const GArray *sleepers)
{
    const Recording *recording = invocations->recording;
    double cores = others_cores_while_waiting(timeline);
    bool others_worked = cores >= MIN(DAEMON_CORES, host_cpus(&recording->host) / 2);

    UnseenDaemon daemon = find_shared(recording);
    if (daemon.adopted != nullptr)
        return daemon;
    daemon = find_idle(recording, sleepers);
    if (takes(&daemon, recording, others_worked ? DAEMON_WAIT_SHARE : IDLE_PEER_WAIT_SHARE))
        return daemon;
    daemon = find_by_waits(invocations);
    if (takes(&daemon, recording, DAEMON_WAIT_SHARE) &&
        (others_worked || hands_over_work(invocations, daemon.wait) ||
         takes(&daemon, recording, IDLE_PEER_WAIT_SHARE))) {
        daemon.sleeper = wait_invocation(invocations, daemon.wait)->tool;
        return daemon;
    }
    daemon = sum_unexplained_sleep(sleepers);
    if (!takes(&daemon, recording, DAEMON_WAIT_SHARE))
        return (UnseenDaemon){};
    daemon.client = recording->daemon_count == 0 ? find_client(invocations, idle) : nullptr;
    daemon.cores = cores;
    return daemon.client != nullptr || others_worked ? daemon : (UnseenDaemon){};
}
