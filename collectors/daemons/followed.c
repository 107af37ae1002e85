/* Looks at a followed peer at intervals, from when it is found to the end of the build. */
#include "collectors/daemons/followed.h"

#include "collectors/daemons/requests.h"
#include "collectors/daemons/rows.h"

/* A poll finds the daemon's processes, and takes up to 2% of one core in eight. A look also reads
 * their threads and sees who is connected, and takes up to 1%. */
enum { POLL_ONE_PART_IN = 50, LOOK_ONE_PART_IN = 100 };
constexpr int64_t BUSY_POLL_NS = 10 * NS_PER_MS;
constexpr int64_t IDLE_POLL_NS = 40 * NS_PER_MS;
constexpr int64_t SHORTEST_LOOK_NS = 20 * NS_PER_MS;
constexpr int64_t STEADY_LOOK_NS = 100 * NS_PER_MS;
enum { EARLY_LOOKS_PER_AGE = 8 };

/* A peer that has not been adopted is given up once it is not asked for so long, or once it holds
 * this many processes in memory. */
constexpr int64_t LONGEST_UNASKED_NS = 2 * NS_PER_S;
enum { MOST_HELD_MEMBERS = 1000 };
/* How long buildstat's return may wait for an unknown peer to fall quiet. */
constexpr int64_t LONGEST_LINGER_NS = 400 * NS_PER_MS;
/* A server that is done with a request closes its connection sooner than this. */
constexpr int64_t LONGEST_CLOSE_NS = 100 * NS_PER_MS;
/* A leftover that uses less of a core is an idle helper, and no job. */
constexpr double LEFTOVER_BUSY_CORES = 0.05;
/* A daemon that the user named gets its row once it has used this much. */
constexpr int64_t LEAST_NAMED_CPU_NS = 10 * NS_PER_MS;

pid_t followed_pid(const Followed *followed)
{
    return tree_root(&followed->tree)->snapshot.pid;
}

bool followed_is_adopted(const Followed *followed)
{
    return tree_root(&followed->tree)->row != NONE;
}

bool followed_release(Followed *followed, pid_t pid)
{
    const TreeMember *member = tree_find(&followed->tree, pid);
    if (member == nullptr || member->side != SIDE_OTHERS)
        return false;
    tree_set_apart(&followed->tree, pid);
    return true;
}

void followed_note_test(Followed *followed)
{
    followed->serves_tests |= is_unknown(followed) && !followed_is_adopted(followed);
}

/* Of the time since the last look, in which `counted_ns` of CPU time went to the build. */
static void note_sharing(Followed *followed, int64_t duration_ns, int64_t counted_ns)
{
    const Tree *tree = &followed->tree;
    followed->sample.shared_ns += duration_ns;
    followed->sample.unsure_cpu_ns += tree->unsure_ns;
    followed->others_cpu_ns += tree->ran_ns - counted_ns - tree->unsure_ns;
    followed->unserved_ns +=
        duration_ns * MAX((int64_t)followed->connections.clients->len - tree->running_threads, 0);
    /* A client that queues behind others' work is waiting for a core that a neighbour has. */
    followed->queued_ns =
        MAX(followed->queued_ns, MIN(followed->others_cpu_ns, followed->unserved_ns));
}

/* A known server drops a request whose client hangs up, and the build may leave one with a server
 * that the user named. The first look at that comes before the build. */
static int64_t hang_up_patience_ns(const Followed *followed)
{
    if (is_unknown(followed))
        return LONGEST_CLOSE_NS;
    return followed->peer.kind == PEER_UNKNOWN && followed->connections.known == nullptr ? 0
                                                                                         : UNKNOWN;
}

static void look(Followed *followed, int64_t now_ns)
{
    Tree *tree = &followed->tree;
    Connections *connections = &followed->connections;
    tree_poll(tree, now_ns, true);
    g_autoptr(GArray) servers = tree_list(tree, true), relatives = tree_list(tree, false);
    bool had_stranger = connections->has_stranger, had_request = connections->has_request;
    connections_look(connections, followed->clients, servers, relatives,
                     hang_up_patience_ns(followed));
    for (guint i = 0; i < connections->clients->len; i++)
        followed_note_client(followed, g_array_index(connections->clients, int64_t, i));
    bool has_leftover_job = (double)tree_take_leftover_cpu_ns(tree) >
                            LEFTOVER_BUSY_CORES * (double)(now_ns - followed->look_ns);
    if (connections->has_stranger || had_stranger || has_leftover_job)
        followed->stranger_ns = now_ns;
    if (connections->has_request)
        followed->asked_ns = now_ns;
    Reading reading = {now_ns - followed->look_ns, .has_request = connections->has_request,
                       .is_shared = is_shared_at(followed, now_ns)};
    followed->look_ns = now_ns;
    followed->wants_look = false;
    tree_judge(tree, followed_judge, followed);
    int64_t counted_ns = tree->total.cpu_ns;
    tree_settle(tree, now_ns, reading.is_shared);
    reading.cpu_ns = tree->ran_ns;
    reading.is_running = tree->running_threads + tree->blocked_threads > 0;
    if (reading.is_shared && (reading.has_request || had_request))
        note_sharing(followed, reading.duration_ns, tree->total.cpu_ns - MAX(counted_ns, 0));
    evidence_add(&followed->evidence, reading);
    followed_take_sample(followed, now_ns);
}

/* A peer is found a moment after its first request, for which it may have started threads. */
static void count_young_threads(Followed *followed, const Client *client)
{
    TreeMember *root = tree_root(&followed->tree);
    int64_t age_ns = now_ns_of(followed) - client->process.start_ns;
    YoungThreads young =
        threads_find_young(root->snapshot.pid, clock_now_ns() - MIN(age_ns, LONGEST_UNASKED_NS));
    root->cpu_ns = MAX(root->cpu_ns - young.cpu_ns, 0);
    root->start_ns =
        MIN(root->start_ns, recorder_time_ns(followed->context.recorder, young.start_ns));
}

static void start_tracking(Followed *followed)
{
    followed->tracking = tracking_new(&followed->tree, followed_judge, followed);
    if (followed->tracking == nullptr)
        return;
    /* The children from before that moment are left to polling. */
    followed->sample.exact_from_ns = now_ns_of(followed);
    tree_poll(&followed->tree, now_ns_of(followed), false);
    followed->tree.is_tracked = true;
}

static bool has_earned_adoption(const Followed *followed)
{
    if (followed->is_named)
        return followed->first_client != NONE ||
               followed->tree.total.cpu_ns >= LEAST_NAMED_CPU_NS || followed->is_stopped;
    return followed->peer.kind != PEER_UNKNOWN ||
           (!followed->serves_tests &&
            (followed->has_served || evidence_is_enough(&followed->evidence)));
}

static void record(Followed *followed)
{
    if (followed->row.name == nullptr) {
        followed_record_daemon(followed);
        if (followed->tracking == nullptr && !followed->is_stopped)
            start_tracking(followed);
    }
    followed_record_work(followed);
}

static void record_if_adopted(Followed *followed)
{
    if (followed_is_adopted(followed) || has_earned_adoption(followed))
        record(followed);
}

static Workers workers_of(const Followed *followed)
{
    if (followed->peer.kind == PEER_CACHE)
        return WORKERS_NONE;
    return is_unknown(followed) ? WORKERS_FORKS : WORKERS_ALL;
}

Followed *followed_new(Clients *clients, pid_t pid, Peer peer, const Client *client,
                       const GArray *apart)
{
    double cpus = host_cpus(&clients->context->host);
    Followed *followed = g_new(Followed, 1);
    *followed = (Followed){.clients = clients,
                           .context = *clients->context,
                           .peer = peer,
                           .directory = process_read_directory(pid),
                           .is_named = client == nullptr,
                           .polling = allowance_for_cores(POLL_ONE_PART_IN, cpus),
                           .looking = allowance_for_cores(LOOK_ONE_PART_IN, cpus),
                           .first_asker_ns = client != nullptr ? client->process.start_ns : 0,
                           .stranger_ns = UNKNOWN,
                           .first_client = client != nullptr ? client->process.id : NONE,
                           .sample.exact_from_ns = UNKNOWN,
                           .samples = g_array_new(false, false, sizeof(DaemonSample))};
    followed->context.processes = process_table_new_beside(clients->context->processes);
    followed->context.daemon_news = nullptr;
    followed->context.command.id = NONE;
    followed->found_ns = followed->look_ns = followed->asked_ns = now_ns_of(followed);
    tree_open(&followed->tree, &followed->context, pid, workers_of(followed));
    for (guint i = 0; i < apart->len; i++)
        tree_set_apart(&followed->tree, g_array_index(apart, pid_t, i));
    if (client != nullptr)
        count_young_threads(followed, client);
    daemon_limits_open(&followed->limits, clients->context, pid);
    look(followed, now_ns_of(followed));
    record_if_adopted(followed);
    if (followed->is_named && !followed_is_adopted(followed))
        start_tracking(followed);
    return followed;
}

static void poll_tracking(Followed *followed)
{
    if (followed->tracking != nullptr)
        tracking_poll(followed->tracking, followed_is_adopted(followed) &&
                                              !is_shared_at(followed, now_ns_of(followed)));
}

static bool is_look_due(const Followed *followed, int64_t now_ns)
{
    int64_t interval_ns = CLAMP((now_ns - followed->found_ns) / EARLY_LOOKS_PER_AGE,
                                SHORTEST_LOOK_NS, STEADY_LOOK_NS);
    return now_ns >= followed->looking.ready_ns &&
           (followed->wants_look || now_ns - followed->look_ns >= interval_ns);
}

static bool is_at_work(const Tree *tree)
{
    bool any = false;
    for (guint i = 0; i < tree->members->len; i++)
        any |= ((const TreeMember *)tree->members->pdata[i])->snapshot.ran;
    return any;
}

int64_t followed_step(Followed *followed)
{
    Tree *tree = &followed->tree;
    poll_tracking(followed);
    int64_t now_ns = now_ns_of(followed), before_ns = allowance_clock_ns();
    bool looks = is_look_due(followed, now_ns);
    if (looks) {
        look(followed, now_ns);
        allowance_spend(&followed->looking, now_ns, allowance_clock_ns() - before_ns);
    } else if (now_ns >= followed->polling.ready_ns) {
        tree_poll(tree, now_ns, false);
        tree_judge(tree, followed_judge, followed);
        allowance_spend(&followed->polling, now_ns, allowance_clock_ns() - before_ns);
    }
    record_if_adopted(followed);
    if (looks)
        tree_drop_ended(tree, followed_is_adopted(followed));
    bool is_hopeless = !followed_is_adopted(followed) && !followed->is_named &&
                       (now_ns - followed->asked_ns > LONGEST_UNASKED_NS ||
                        tree->members->len > MOST_HELD_MEMBERS);
    g_autoptr(GArray) live = tree_list(tree, false);
    if (is_hopeless || live->len == 0)
        return UNKNOWN;
    return now_ns_of(followed) + (is_at_work(tree) ? BUSY_POLL_NS : IDLE_POLL_NS);
}

void followed_stop(Followed *followed)
{
    poll_tracking(followed);
    followed->is_stopped = true;
    look(followed, now_ns_of(followed));
    poll_tracking(followed);
    record_if_adopted(followed);
}

/* The build has ended, so this is no longer counted, and is read through a tree of its own. */
static bool falls_quiet(Followed *followed)
{
    int64_t look_ns = now_ns_of(followed), deadline_ns = look_ns + LONGEST_LINGER_NS;
    Tree tree;
    tree_open(&tree, &followed->context, followed_pid(followed), WORKERS_ALL);
    Evidence *evidence = &followed->evidence;
    for (bool is_first = true; !evidence_is_enough(evidence) && look_ns < deadline_ns;
         is_first = false) {
        g_usleep(is_first ? 0 : SHORTEST_LOOK_NS / NS_PER_US);
        int64_t now_ns = now_ns_of(followed);
        tree_poll(&tree, now_ns, true);
        tree_settle(&tree, now_ns, false);
        evidence_add(evidence,
                     (Reading){is_first ? 0 : now_ns - look_ns, tree.ran_ns,
                               .is_running = tree.running_threads + tree.blocked_threads > 0});
        look_ns = now_ns;
    }
    bool is_quiet = evidence_is_enough(evidence) && !tree_root(&tree)->snapshot.gone;
    tree_clear(&tree);
    return is_quiet;
}

bool followed_free(Followed *followed)
{
    bool may_follow = !followed_is_adopted(followed) && !followed->serves_tests &&
                      !tree_root(&followed->tree)->snapshot.gone &&
                      now_ns_of(followed) - followed->asked_ns <= LONGEST_UNASKED_NS &&
                      evidence_is_promising(&followed->evidence);
    if (may_follow && falls_quiet(followed))
        record(followed);
    bool was_adopted = followed_is_adopted(followed);
    tree_record_end(&followed->tree);
    g_clear_pointer(&followed->tracking, tracking_free);
    process_table_end_survivors(followed->context.processes);
    process_table_free(followed->context.processes);
    tree_clear(&followed->tree);
    connections_clear(&followed->connections);
    daemon_limits_clear(&followed->limits);
    g_array_unref(followed->samples);
    g_free(followed->directory);
    g_free(followed);
    return was_adopted;
}
