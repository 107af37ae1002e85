#include "collectors/daemons/followed.h"

#include <string.h>

#include "collectors/daemons/confines.h"
#include "collectors/daemons/connections.h"
#include "collectors/daemons/evidence.h"
#include "collectors/daemons/tracking.h"
#include "collectors/strings.h"

/* A poll finds the daemon's processes, and takes up to 2% of one core in eight. A look also reads
 * their threads and sees who is connected, and takes up to 1%. */
enum { POLL_ONE_PART_IN = 50, LOOK_ONE_PART_IN = 100 };
constexpr int64_t BUSY_POLL_NS = 10 * NS_PER_MS;
constexpr int64_t IDLE_POLL_NS = 40 * NS_PER_MS;
constexpr int64_t SHORTEST_LOOK_NS = 20 * NS_PER_MS;
constexpr int64_t STEADY_LOOK_NS = 100 * NS_PER_MS;
enum { EARLY_LOOKS_PER_AGE = 8 };

/* Brief requests are seen only now and then, so one stands for others in the next so long. */
constexpr int64_t BRIEF_REQUESTS_NS = 500 * NS_PER_MS;
/* The capture may take this long to tell of the client that a child was started for. */
constexpr int64_t CLIENT_LAG_NS = 150 * NS_PER_MS;
/* Or on a busy host this long, which is worth waiting for where the build has had clients. */
constexpr int64_t LONGEST_CLIENT_LAG_NS = 600 * NS_PER_MS;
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
constexpr int64_t STIRRING_NS = 10 * NS_PER_MS;

struct Followed {
    Clients *clients;
    CollectorContext context; /* with a table of its own, and the daemon as its command */
    Peer peer;
    char *directory; /* its own, when it was found */
    bool is_named;   /* by the user */
    Tree tree;
    Tracking *tracking; /* or null */
    Connections connections;
    Confines confines;
    Evidence evidence;
    bool has_served; /* it ran a program that only a client of the build can have asked for */
    bool serves_tests;
    Allowance polling;
    Allowance looking;
    bool wants_look;
    bool is_stopped;
    int64_t found_ns;
    int64_t first_asker_ns; /* the earliest start of a client that was seen connected */
    int64_t look_ns;        /* of the last one */
    int64_t asked_ns;       /* when a request was last seen */
    int64_t stranger_ns;    /* likewise, or UNKNOWN */
    int64_t others_cpu_ns;  /* while it was shared, like the next */
    int64_t unserved_ns;    /* summed over the clients that had no thread running for them */
    int64_t queued_ns;
    Daemon row;
    int64_t first_client; /* or NONE */
    DaemonSample sample;
    GArray *samples; /* those that are not recorded yet */
    int64_t kept_ns;
};

static int64_t now_ns_of(const Followed *followed)
{
    return recorder_now_ns(followed->context.recorder);
}

pid_t followed_pid(const Followed *followed)
{
    return tree_root(&followed->tree)->snapshot.pid;
}

bool followed_is_adopted(const Followed *followed)
{
    return tree_root(&followed->tree)->row != NONE;
}

/* Neither the user nor its name vouches for it. */
static bool is_unknown(const Followed *followed)
{
    return followed->peer.kind == PEER_UNKNOWN && !followed->is_named;
}

bool followed_release(Followed *followed, pid_t pid)
{
    const Member *member = tree_find(&followed->tree, pid);
    if (member == nullptr || member->side != SIDE_OTHERS)
        return false;
    tree_set_apart(&followed->tree, pid);
    return true;
}

void followed_note_test(Followed *followed)
{
    followed->serves_tests |= is_unknown(followed) && !followed_is_adopted(followed);
}

static bool is_shared_at(const Followed *followed, int64_t time_ns)
{
    return followed->stranger_ns != UNKNOWN && time_ns - followed->stranger_ns < BRIEF_REQUESTS_NS;
}

static void note_client(Followed *followed, int64_t id)
{
    if (followed->first_client == NONE)
        followed->first_client = id;
    followed->sample.has_more_clients |= id != followed->first_client;
    const Client *client = clients_find(followed->clients, id);
    if (client != nullptr)
        followed->first_asker_ns = MIN(followed->first_asker_ns, client->process.start_ns);
}

/* Gives the daemon its row, as a child of the first process that asked it for work. */
static void adopt(Followed *followed)
{
    Member *root = tree_root(&followed->tree);
    if (root->row != NONE)
        return;
    for (guint i = 0; i < followed->tree.members->len; i++) {
        const Member *member = followed->tree.members->pdata[i];
        if (member->side != SIDE_OTHERS)
            root->start_ns = MIN(root->start_ns, member->start_ns);
    }
    for (guint i = 0; i < root->execs->len; i++)
        ((RawExec *)root->execs->pdata[i])->time_ns = root->start_ns;
    followed->context.command =
        process_table_add(followed->context.processes, MAX(followed->first_client, ROOT_PROCESS),
                          root->snapshot.pid, root->start_ns);
    followed->row.process = root->row = followed->context.command.id;
    member_record(root, &followed->context);
}

/* Of those that are connected, the one that has waited longest for a process; or null. */
static Client *next_in_turn(const Followed *followed)
{
    const GArray *ids = followed->connections.clients;
    Client *next = nullptr;
    for (guint i = 0; i < ids->len; i++) {
        Client *client = clients_find(followed->clients, g_array_index(ids, int64_t, i));
        if (client != nullptr && (next == nullptr || client->served_ns < next->served_ns))
            next = client;
    }
    return next;
}

static Side serve(Followed *followed, Request *request, Client *client)
{
    if (client != nullptr) {
        client->served_ns = request->start_ns;
        note_client(followed, request->client = client->process.id);
    }
    if (followed->tracking != nullptr)
        adopt(followed);
    return SIDE_BUILD;
}

static Side judge(void *data, Request *request)
{
    Followed *followed = data;
    g_autofree char **words = strings_split(request->arguments);
    Client *client = clients_match(followed->clients, request->start_ns, request->directory, words);
    followed->has_served |= client != nullptr;
    if (client != nullptr)
        return serve(followed, request, client);
    /* /proc rounds both starts to a tick. */
    request->is_leftover =
        is_unknown(followed) && request->start_ns + 2 * proc_tick_ns() < followed->first_asker_ns;
    if (request->is_leftover)
        return SIDE_OTHERS;
    int64_t settling_ns = followed->connections.has_hang_up ? BRIEF_REQUESTS_NS : 0;
    if (followed->look_ns < request->start_ns + settling_ns && !followed->is_stopped) {
        followed->wants_look = true;
        return SIDE_UNDECIDED;
    }
    bool is_alone = !is_shared_at(followed, request->start_ns);
    client = clients_match(followed->clients, request->start_ns, request->directory, nullptr);
    /* A server that goes to its client's directory works for that client. */
    followed->has_served |=
        is_alone && client != nullptr && strcmp(request->directory, followed->directory) != 0;
    bool was_asked = followed->is_named || client != nullptr ||
                     request->start_ns - followed->asked_ns < BRIEF_REQUESTS_NS;
    if (is_alone && was_asked && followed->peer.kind != PEER_CACHE)
        return serve(followed, request, next_in_turn(followed) ?: client);
    int64_t lag_ns = clients_work_in(followed->clients, request->directory) ? LONGEST_CLIENT_LAG_NS
                                                                            : CLIENT_LAG_NS;
    if (now_ns_of(followed) - request->start_ns < lag_ns && !followed->is_stopped)
        return SIDE_UNDECIDED;
    return is_alone && client != nullptr ? serve(followed, request, nullptr) : SIDE_OTHERS;
}

static void start_tracking(Followed *followed)
{
    followed->tracking = tracking_new(&followed->tree, judge, followed);
    if (followed->tracking == nullptr)
        return;
    /* The children from before that moment are left to polling. */
    followed->sample.exact_from_ns = now_ns_of(followed);
    tree_poll(&followed->tree, now_ns_of(followed), false);
    followed->tree.is_tracked = true;
}

static void take_sample(Followed *followed, int64_t now_ns)
{
    const Tree *tree = &followed->tree;
    DaemonSample *sample = &followed->sample;
    bool is_peak = tree->memory_bytes > sample->memory_bytes + sample->memory_bytes / 16;
    if (now_ns - followed->kept_ns < now_ns / SAMPLES_PER_AGE && !is_peak &&
        sample->memory_bytes > 0 && !followed->is_stopped)
        return;
    followed->kept_ns = sample->time_ns = now_ns;
#define X(name) sample->name = tree->total.name;
    DAEMON_USE(X)
#undef X
    if (sample->cpu_wait_ns != UNKNOWN)
        sample->cpu_wait_ns += followed->queued_ns;
    sample->memory_bytes = tree->memory_bytes;
    sample->running_threads = tree->running_threads;
    sample->blocked_threads = tree->blocked_threads;
    confines_read(&followed->confines, sample);
    g_array_append_vals(followed->samples, sample, 1);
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
        note_client(followed, g_array_index(connections->clients, int64_t, i));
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
    tree_judge(tree, judge, followed);
    int64_t counted_ns = tree->total.cpu_ns;
    tree_settle(tree, now_ns, reading.is_shared);
    reading.cpu_ns = tree->ran_ns;
    reading.is_running = tree->running_threads + tree->blocked_threads > 0;
    if (reading.is_shared && (reading.has_request || had_request))
        note_sharing(followed, reading.duration_ns, tree->total.cpu_ns - MAX(counted_ns, 0));
    evidence_add(&followed->evidence, reading);
    take_sample(followed, now_ns);
}

static bool has_earned_adoption(const Followed *followed)
{
    if (followed->is_named)
        return followed->first_client != NONE || followed->tree.total.cpu_ns >= STIRRING_NS ||
               followed->is_stopped;
    return followed->peer.kind != PEER_UNKNOWN ||
           (!followed->serves_tests &&
            (followed->has_served || evidence_is_enough(&followed->evidence)));
}

/* What was found at the first look had been used since the daemon's row began. */
static void add_opening_sample(Followed *followed)
{
    DaemonSample opening = g_array_index(followed->samples, DaemonSample, 0);
    opening.time_ns = MIN(opening.time_ns, tree_root(&followed->tree)->start_ns);
#define X(name) opening.name = MIN(opening.name, 0);
    DAEMON_USE(X)
#undef X
    g_array_prepend_val(followed->samples, opening);
}

static void record(Followed *followed)
{
    if (followed->row.name == nullptr) {
        adopt(followed);
        followed->row.name = followed->peer.name;
        followed->row.program = g_intern_string(tree_root(&followed->tree)->snapshot.stat.name);
        confines_describe(&followed->confines, &followed->row);
        recorder_add(followed->context.recorder, TABLE_DAEMON, &followed->row);
        add_opening_sample(followed);
        if (followed->tracking == nullptr && !followed->is_stopped)
            start_tracking(followed);
    }
    tree_record(&followed->tree);
    for (guint i = 0; i < followed->samples->len; i++) {
        DaemonSample *sample = &g_array_index(followed->samples, DaemonSample, i);
        sample->process = followed->row.process;
        recorder_add(followed->context.recorder, TABLE_DAEMON_SAMPLE, sample);
    }
    g_array_set_size(followed->samples, 0);
}

static void record_if_adopted(Followed *followed)
{
    if (followed_is_adopted(followed) || has_earned_adoption(followed))
        record(followed);
}

/* A peer is found a moment after its first request, for which it may have started threads. */
static void count_young_threads(Followed *followed, const Client *client)
{
    Member *root = tree_root(&followed->tree);
    int64_t age_ns = now_ns_of(followed) - client->process.start_ns;
    YoungThreads young =
        threads_find_young(root->snapshot.pid, clock_now_ns() - MIN(age_ns, LONGEST_UNASKED_NS));
    root->cpu_ns = MAX(root->cpu_ns - young.cpu_ns, 0);
    root->start_ns =
        MIN(root->start_ns, recorder_time_ns(followed->context.recorder, young.start_ns));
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
    confines_open(&followed->confines, clients->context, pid);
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
        any |= ((const Member *)tree->members->pdata[i])->snapshot.ran;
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
        tree_judge(tree, judge, followed);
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
    bool is_adopted = followed_is_adopted(followed);
    tree_record_end(&followed->tree);
    g_clear_pointer(&followed->tracking, tracking_free);
    process_table_end_survivors(followed->context.processes);
    process_table_free(followed->context.processes);
    tree_clear(&followed->tree);
    connections_clear(&followed->connections);
    confines_clear(&followed->confines);
    g_array_unref(followed->samples);
    g_free(followed->directory);
    g_free(followed);
    return is_adopted;
}
