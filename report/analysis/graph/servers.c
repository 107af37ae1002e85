/* A server that several jobs hand their work to is a cap, if they were seen to queue for it. The
 * time for which a job queued is taken out of it, since the replay makes its own. */
#include "report/analysis/graph/steps.h"

#include <math.h>

#include "base/order.h"

/* Clients that waited for less than this share of their service were only slow to be answered. */
constexpr double LEAST_QUEUED_SHARE = 0.25;
/* Polled processes seem to overlap at their ends, so a server has only the slots that it kept
 * filled for this share of its busy time. */
constexpr double LEAST_FILLED_SHARE = 0.1;
/* The replay takes a share of 0 for no lock. */
constexpr double LEAST_HELD_SHARE = 0.01;

typedef struct {
    int32_t job;
    int64_t start_ns;
    int64_t end_ns;
    double asleep_ns;
    double served_ns;
} Client;

typedef struct {
    int64_t time_ns;
    int change;
} Change;

static void add_span(GArray *changes, int64_t start_ns, int64_t end_ns)
{
    g_array_append_vals(changes, ((Change[]){{start_ns, +1}, {end_ns, -1}}), 2);
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const Change *)a)->time_ns, ((const Change *)b)->time_ns);
}

/* The most spans that lasted together for long enough. Sets `busy_ns` to the time that any did. */
static int32_t filled_slots(GArray *changes, double *busy_ns)
{
    g_array_sort(changes, by_time);
    g_autofree double *level_ns = g_new0(double, changes->len + 1);
    const Change *all = (const Change *)changes->data;
    *busy_ns = 0;
    for (guint i = 0, level = 0; i + 1 < changes->len; i++) {
        level += all[i].change;
        level_ns[level] += (double)(all[i + 1].time_ns - all[i].time_ns);
        *busy_ns += level > 0 ? (double)(all[i + 1].time_ns - all[i].time_ns) : 0;
    }
    int32_t slots = (int32_t)changes->len;
    for (double filled_ns = 0; slots > 1; slots--) {
        filled_ns += level_ns[slots];
        if (filled_ns > LEAST_FILLED_SHARE * *busy_ns)
            break;
    }
    return slots;
}

static Client *client_of(const Graph *graph, GHashTable *clients, int64_t id)
{
    Client *client = g_hash_table_lookup(clients, GSIZE_TO_POINTER(id));
    if (client != nullptr)
        return client;
    const Process *process = &graph->invocations->recording->processes[id];
    int64_t awake_ns = MAX(process->usage.cpu_ns, 0) + MAX(process->usage.cpu_wait_ns, 0);
    const Invocation *own = &graph->invocations->items[graph->invocations->of_process[id]];
    int64_t start_ns =
        process->start_ns + invocation_held_between_ns(own, process->start_ns, process->end_ns);
    client = g_new(Client, 1);
    *client =
        (Client){graph->job_of_invocation[graph->invocations->of_process[id]], start_ns,
                 process->end_ns, .asleep_ns = fmax(process->end_ns - start_ns - awake_ns, 0)};
    g_hash_table_insert(clients, GSIZE_TO_POINTER(id), client);
    return client;
}

/* Those that it ran processes for. Returns how many it ran at once, or 0 without any. */
static int32_t find_served(const Graph *graph, int32_t server, GHashTable *clients)
{
    const Invocations *invocations = graph->invocations;
    const Recording *recording = invocations->recording;
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(Change));
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t exec = invocations->client_exec[i];
        if (exec == NONE || invocations->of_process[process->parent] != server)
            continue;
        client_of(graph, clients, recording->execs[exec].process)->served_ns +=
            (double)(process->end_ns - process->start_ns);
        add_span(changes, process->start_ns, process->end_ns);
    }
    double busy_ns;
    return filled_slots(changes, &busy_ns);
}

/* For a server that works within its own process. Waits are sampled, so every run of a tool that
 * was seen to wait for it is a client. Each was served in proportion to its sleep. */
static int32_t find_waiters(const Graph *graph, int32_t server, GHashTable *clients)
{
    const Invocations *invocations = graph->invocations;
    const Recording *recording = invocations->recording;
    g_autoptr(GHashTable) tools = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < recording->wait_count; i++) {
        const Wait *wait = &recording->waits[i];
        if (wait->peer != UNKNOWN && invocations->of_process[wait->peer] == server)
            g_hash_table_add(
                tools, (char *)invocations->items[invocations->of_process[wait->process]].tool);
    }
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(Change));
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    double asleep_ns = 0, life_ns = 0, asked_ns;
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        if (!is_worker(each) || !g_hash_table_contains(tools, each->tool))
            continue;
        Client *client = client_of(graph, clients, each->process);
        g_ptr_array_add(found, client);
        add_span(changes, client->start_ns, client->end_ns);
        asleep_ns += client->asleep_ns;
        life_ns += (double)(client->end_ns - client->start_ns);
    }
    filled_slots(changes, &asked_ns);
    const Usage *usage = &invocations->items[server].usage;
    double working_ns = (double)(MAX(usage->cpu_ns, 0) + MAX(usage->cpu_wait_ns, 0));
    int32_t slots = (int32_t)fmin(fmax(round(working_ns / fmax(asked_ns, 1)), 1), MAX_SLOTS);
    double share = fmin(slots * asked_ns / fmax(life_ns, 1), 1);
    for (guint i = 0; i < found->len; i++)
        ((Client *)found->pdata[i])->served_ns = ((Client *)found->pdata[i])->asleep_ns * share;
    return asleep_ns > 0 ? slots : 0;
}

static void cap_clients(Graph *graph, int32_t server)
{
    g_autoptr(GHashTable) clients = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    int32_t slots = find_served(graph, server, clients) ?: find_waiters(graph, server, clients);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(Change));
    double served_ns = 0, queued_ns = 0, asked_ns;
    GHashTableIter each;
    g_hash_table_iter_init(&each, clients);
    for (Client *client; g_hash_table_iter_next(&each, nullptr, (void **)&client);) {
        served_ns += client->served_ns;
        queued_ns += fmax(client->asleep_ns - client->served_ns, 0);
        add_span(changes, client->start_ns, client->end_ns);
    }
    if (slots == 0 || queued_ns < LEAST_QUEUED_SHARE * served_ns ||
        filled_slots(changes, &asked_ns) <= slots)
        return;
    int32_t cap =
        caps_add(graph, (Cap){CAP_SERVER, slots, server, graph->invocations->items[server].tool});
    g_hash_table_iter_init(&each, clients);
    for (Client *client; g_hash_table_iter_next(&each, nullptr, (void **)&client);) {
        Job *job = &graph->jobs[client->job];
        if (job->child_count > 0 || job->parent == NONE || (job->lock != NONE && job->lock != cap))
            continue;
        int64_t waited_ns = (int64_t)fmax(client->asleep_ns - client->served_ns, 0);
        double held_ns = job->locked_share * (double)(job_wall_ns(job) - job->lock_wait_ns);
        job->lock = cap;
        job->lock_wait_ns = MIN(job->lock_wait_ns + waited_ns, job_wall_ns(job));
        held_ns += client->served_ns;
        job->locked_share = (float)CLAMP(
            held_ns / fmax((double)(job_wall_ns(job) - job->lock_wait_ns), 1), LEAST_HELD_SHARE, 1);
    }
}

void servers_find_caps(Graph *graph)
{
    /* Each takes a pass over the whole build, and no real build has more. */
    enum { MOST_SERVERS = 64 };
    const Invocations *invocations = graph->invocations;
    for (int32_t i = 0, count = 0; i < (int32_t)invocations->count && count < MOST_SERVERS; i++) {
        if (invocations->items[i].is_server) {
            cap_clients(graph, i);
            count++;
        }
    }
}
