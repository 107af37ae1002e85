/* What the build slept in, and what that was seen to wait for. */
#include "report/analysis/verdict/evidence.h"

#include <math.h>

/* A wait that covers less of an invocation's sleep than this does not explain it. */
constexpr double LEAST_EXPLAINED_SHARE = 0.25;

/* The waits of one invocation, by kind. */
typedef struct {
    double total_ns[WAIT_COUNT];
    const Wait *longest[WAIT_COUNT];
} Slept;

static int64_t middle_ns(const Wait *wait)
{
    return wait->start_ns + wait_length_ns(wait) / 2;
}

const Invocation *wait_invocation(const Invocations *invocations, const Wait *wait)
{
    return &invocations->items[invocation_at(invocations, wait->process, middle_ns(wait))];
}

const Invocation *wait_peer(const Invocations *invocations, const Wait *wait)
{
    if (wait->peer == UNKNOWN)
        return nullptr;
    const Invocation *items = invocations->items;
    int64_t time_ns = middle_ns(wait);
    size_t peer = (size_t)invocation_at(invocations, wait->peer, time_ns);
    /* A shell holds a lock for the command that it is running. */
    for (size_t i = peer + 1; wait->kind == WAIT_LOCK && items[peer].kind == KIND_DRIVER &&
                              i < invocations->count && items[i].start_ns <= time_ns;
         i++) {
        if (items[i].parent == (int32_t)peer && items[i].end_ns > time_ns &&
            &items[i] != wait_invocation(invocations, wait))
            peer = i;
    }
    return &items[peer];
}

const char *wait_program(const Wait *wait)
{
    static const char *const PLACEHOLDERS[] = {PEER_REMOTE, PEER_UNNAMED, PEER_ANY_CLIENT, nullptr};
    bool has_name = wait->kind == WAIT_SOCKET && wait->object != nullptr &&
                    !g_strv_contains(PLACEHOLDERS, wait->object);
    return has_name ? wait->object : nullptr;
}

/* Of Slept, by Invocation. */
GHashTable *waits_sum(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    GHashTable *all = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    for (size_t i = 0; i < recording->wait_count; i++) {
        const Wait *wait = &recording->waits[i];
        const Invocation *own = wait_invocation(invocations, wait);
        bool is_within =
            wait->peer != UNKNOWN &&
            own == &invocations->items[invocation_at(invocations, wait->peer, middle_ns(wait))];
        if (wait->kind == WAIT_LOCK_HELD || is_within)
            continue;
        Slept *slept = g_hash_table_lookup(all, own);
        if (slept == nullptr)
            g_hash_table_insert(all, (void *)own, slept = g_new0(Slept, 1));
        slept->total_ns[wait->kind] += (double)wait_length_ns(wait);
        const Wait **longest = &slept->longest[wait->kind];
        if (*longest == nullptr || wait_length_ns(wait) > wait_length_ns(*longest))
            *longest = wait;
    }
    return all;
}

MainWait main_wait_of(GHashTable *sums, const Invocation *invocation)
{
    const Slept *slept = g_hash_table_lookup(sums, invocation);
    if (slept == nullptr)
        return (MainWait){};
    WaitKind most = 0;
    for (WaitKind kind = 0; kind < WAIT_COUNT; kind++)
        most = slept->total_ns[kind] > slept->total_ns[most] ? kind : most;
    return (MainWait){slept->longest[most], slept->total_ns[most]};
}

double asleep_ns(const Invocation *invocation)
{
    const Usage *usage = &invocation->usage;
    return fmax((double)invocation_wall_ns(invocation) - (double)MAX(usage->cpu_ns, 0) -
                    (double)MAX(usage->cpu_wait_ns, 0),
                1);
}

double weighted_sleep_ns(const Invocation *invocation)
{
    double life_ns = (double)MAX(invocation_wall_ns(invocation), 1);
    return (double)invocation->weighted_ns * fmin(asleep_ns(invocation) / life_ns, 1);
}

/* Divides up to `left_ns` among the builders, or among the others, as far as each slept. Returns
 * what is then left. */
static double share_waiting(Tally *tally, const Invocations *invocations, const IdleTime *idle,
                            bool among_builders, double left_ns)
{
    const Invocation *all = invocations->items;
    double claimed_ns = 0;
    for (size_t i = 0; i < invocations->count; i++) {
        if (builds_a_file(all[i].kind) == among_builders)
            claimed_ns += fmin((double)idle[i].waiting_ns, weighted_sleep_ns(&all[i]));
    }
    double scale = left_ns / fmax(claimed_ns, 1);
    for (size_t i = 0; i < invocations->count; i++) {
        if (builds_a_file(all[i].kind) != among_builders)
            continue;
        double sleep_ns = weighted_sleep_ns(&all[i]);
        double part_ns = fmin(scale * fmin((double)idle[i].waiting_ns, sleep_ns), sleep_ns);
        left_ns -= part_ns;
        if (part_ns >= SHORTEST_SLEEP_NS)
            tally_add(tally, all[i].tool, &all[i], llround(part_ns));
    }
    return left_ns;
}

/* A slice's waiting is spread over all that ran in it, so short sleeps fall partly on the compiles
 * between them. Builders seldom sleep, and get only what the others cannot account for. */
GArray *sleepers_find(const Invocations *invocations, const IdleTime *idle)
{
    Tally tally = tally_start();
    double waiting_ns = 0;
    for (size_t i = 0; i < invocations->count; i++)
        waiting_ns += (double)idle[i].waiting_ns;
    double left_ns = share_waiting(&tally, invocations, idle, false, waiting_ns);
    share_waiting(&tally, invocations, idle, true, left_ns);
    GArray *sleepers = tally_finish(&tally);
    g_autoptr(GHashTable) slept = waits_sum(invocations);
    for (size_t i = 0; i < sleepers->len; i++) {
        Contributor *each = contributor_at(sleepers, i);
        MainWait most = main_wait_of(slept, each->invocation);
        bool explains = most.total_ns >= LEAST_EXPLAINED_SHARE * (double)each->largest_part;
        each->wait = explains ? most.wait : nullptr;
    }
    return sleepers;
}
