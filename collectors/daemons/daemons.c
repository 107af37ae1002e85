#include "collectors/daemons/daemons.h"

#include <string.h>

#include "base/error.h"
#include "base/locks.h"
#include "collectors/allowance.h"
#include "collectors/daemons/ancestry.h"
#include "collectors/daemons/connections.h"
#include "collectors/daemons/followed.h"
#include "collectors/daemons/news.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/proc/usage.h"

/* No real build has more at once. */
enum { MOST_FOLLOWED = 16 };

/* A known client's sockets are searched until it has connected: ever less often as it ages, and
 * with at most 1% of a core. */
enum { SEARCH_ONE_PART_IN = 100, SEARCHES_PER_AGE = 32 };
constexpr int64_t SHORTEST_SEARCH_NS = 2 * NS_PER_MS;
constexpr int64_t OLDEST_SEARCHED_NS = 30 * NS_PER_S;

typedef struct {
    Followed *followed;
    int64_t due_ns;
} Entry;

struct Daemons {
    DaemonNews news;
    Clients clients;
    GArray *entries;
    size_t ended_count; /* of those that were adopted */
    GHashTable
        *servers; /* a known client's program -> the pid of the server that it was seen with */
    Allowance searching;
};

static int64_t now_ns_of(const Daemons *daemons)
{
    return recorder_now_ns(daemons->clients.context->recorder);
}

static Followed *followed_at(const Daemons *daemons, guint index)
{
    return g_array_index(daemons->entries, Entry, index).followed;
}

/* Or null. */
static Followed *find_followed(const Daemons *daemons, pid_t pid)
{
    for (guint i = 0; i < daemons->entries->len; i++) {
        if (followed_pid(followed_at(daemons, i)) == pid)
            return followed_at(daemons, i);
    }
    return nullptr;
}

static Peer identify(pid_t pid)
{
    g_autofree char **words = process_read_words(pid);
    ProcStat stat = proc_read_stat(process_directory(pid).path);
    return peer_identify(stat.name, words);
}

/* No process is counted twice: each stays with the first daemon to count it. */
static void follow(Daemons *daemons, pid_t pid, Peer peer, const Client *client)
{
    g_autoptr(GArray) apart = g_array_new(false, false, sizeof(pid_t));
    for (guint i = 0; i < daemons->entries->len; i++) {
        pid_t other = followed_pid(followed_at(daemons, i));
        if (is_beneath(other, pid))
            g_array_append_val(apart, other);
        else if (is_beneath(pid, other) && !followed_release(followed_at(daemons, i), pid))
            return;
    }
    Entry entry = {.followed = followed_new(&daemons->clients, pid, peer, client, apart)};
    g_array_append_val(daemons->entries, entry);
}

/* A server may leave each connection to a fork of itself. */
static pid_t server_of(pid_t peer)
{
    ProcStat stat = proc_read_stat(process_directory(peer).path);
    ProcStat parent = proc_read_stat(proc_numbered("/proc", stat.parent).path);
    pid_t parent_pid = pid_from_proc(parent.pid);
    bool is_fork = stat.state != 0 && !stat.has_execed && parent_pid != 0 &&
                   strcmp(stat.name, parent.name) == 0 && parent.start_ns <= stat.start_ns &&
                   !is_our_ancestor(parent_pid);
    return is_fork ? parent_pid : peer;
}

/* /proc shows a process's namespaces only to those whom it shows all the rest. */
static bool may_inspect(pid_t pid)
{
    return task_identity(pid_in_proc(pid)).namespace != 0;
}

/* Follows the peer if it may be a daemon that works for the build. False if it is too soon to
 * tell. */
static bool consider(Daemons *daemons, Offer offer)
{
    const CollectorContext *context = daemons->clients.context;
    pid_t pid = server_of(offer.peer);
    Followed *known = find_followed(daemons, offer.peer) ?: find_followed(daemons, pid);
    if (known != nullptr && !followed_is_adopted(known) && is_within_test(offer.client))
        followed_note_test(known);
    if (known != nullptr || daemons->entries->len >= MOST_FOLLOWED ||
        daemons->ended_count + daemons->entries->len >= MAX_DAEMONS ||
        is_within_build(context, pid) || is_our_ancestor(pid) || !may_inspect(pid))
        return true;
    ProcStat stat = proc_read_stat(process_directory(pid).path);
    if (proc_age_ns(&stat) < MIN(YOUNGEST_OUTSIDER_NS, now_ns_of(daemons) + proc_tick_ns()))
        return false;
    LiveProcess client = process_table_find(context->processes, offer.client);
    if (client.id == NONE ||
        task_identity(pid_in_proc(pid)).uid != task_identity(pid_in_proc(offer.client)).uid)
        return client.id != NONE && process_cpu_ns(offer.client) != UNKNOWN;
    Peer peer = identify(pid);
    if (peer.kind != PEER_SERVICE && (peer.kind != PEER_UNKNOWN || !is_within_test(offer.client)))
        follow(daemons, pid, peer, clients_get(&daemons->clients, &client));
    return true;
}

static bool knows_server(const Daemons *daemons, const Client *client)
{
    pid_t server = GPOINTER_TO_INT(g_hash_table_lookup(daemons->servers, client->program));
    return server != 0 && proc_read_stat(process_directory(server).path).is_running;
}

/* Returns when to search its sockets again, or INT64_MAX. */
static int64_t search_client(Daemons *daemons, const Client *client, int64_t now_ns)
{
    int64_t age_ns = now_ns - client->process.start_ns, before_ns = allowance_clock_ns();
    if (client->gone_ns != UNKNOWN || age_ns > OLDEST_SEARCHED_NS || knows_server(daemons, client))
        return INT64_MAX;
    if (now_ns < daemons->searching.ready_ns)
        return daemons->searching.ready_ns;
    pid_t server = connections_find_server(client->process.pid);
    allowance_spend(&daemons->searching, now_ns, allowance_clock_ns() - before_ns);
    if (server == 0 || identify(server).kind == PEER_SERVICE ||
        !consider(daemons, (Offer){client->process.pid, server}))
        return now_ns + MAX(age_ns / SEARCHES_PER_AGE, SHORTEST_SEARCH_NS);
    g_hash_table_insert(daemons->servers, (char *)client->program, GINT_TO_POINTER(server));
    return INT64_MAX;
}

/* These two return when they are next due, or INT64_MAX. */
static int64_t search_clients(Daemons *daemons)
{
    int64_t due_ns = INT64_MAX;
    for (guint i = 0; i < daemons->clients.items->len; i++) {
        Client *client = daemons->clients.items->pdata[i];
        if (client->program == nullptr)
            continue;
        if (client->next_search_ns <= now_ns_of(daemons))
            client->next_search_ns = search_client(daemons, client, now_ns_of(daemons));
        due_ns = MIN(due_ns, client->next_search_ns);
    }
    return due_ns;
}

static int64_t step_followed(Daemons *daemons)
{
    int64_t due_ns = INT64_MAX;
    g_autoptr(GArray) adopted = g_array_new(false, false, sizeof(pid_t));
    for (guint i = daemons->entries->len; i-- > 0;) {
        Entry *entry = &g_array_index(daemons->entries, Entry, i);
        if (entry->due_ns <= now_ns_of(daemons))
            entry->due_ns = followed_step(entry->followed);
        if (entry->due_ns == UNKNOWN) {
            followed_stop(entry->followed);
            daemons->ended_count += followed_free(entry->followed);
            g_array_remove_index(daemons->entries, i);
            continue;
        }
        due_ns = MIN(due_ns, entry->due_ns);
        if (followed_is_adopted(entry->followed))
            g_array_append_vals(adopted, &(pid_t){followed_pid(entry->followed)}, 1);
    }
    LOCK_FOR_SCOPE(&daemons->news.worker.lock);
    g_array_append_vals(g_array_set_size(daemons->news.adopted, 0), adopted->data, adopted->len);
    return due_ns;
}

/* Waits until `due_ns` or for news, and takes the news in. False if it is time to stop. */
static bool await_news(Daemons *daemons, int64_t due_ns, GArray *offers)
{
    Worker *worker = &daemons->news.worker;
    LOCK_FOR_SCOPE(&worker->lock);
    if (!worker->stopping && !worker->woken) {
        if (due_ns == INT64_MAX)
            pthread_cond_wait(&worker->changed, &worker->lock);
        else
            cond_wait_until(&worker->changed, &worker->lock,
                            clock_now_ns() + MAX(due_ns - now_ns_of(daemons), 0));
    }
    worker->woken = false;
    for (guint i = 0; i < daemons->news.clients->len; i++)
        clients_add(&daemons->clients, daemons->news.clients->pdata[i]);
    g_ptr_array_set_size(daemons->news.clients, 0);
    g_array_append_vals(g_array_set_size(offers, 0), daemons->news.offers->data,
                        daemons->news.offers->len);
    g_array_set_size(daemons->news.offers, 0);
    return !worker->stopping;
}

static void *run(void *data)
{
    Daemons *daemons = data;
    g_autoptr(GArray) offers = g_array_new(false, false, sizeof(Offer));
    for (int64_t due_ns = 0; await_news(daemons, due_ns, offers);) {
        clients_prune(&daemons->clients, now_ns_of(daemons));
        for (guint i = 0; i < offers->len; i++)
            consider(daemons, g_array_index(offers, Offer, i));
        int64_t search_ns = search_clients(daemons), step_ns = step_followed(daemons);
        due_ns = MIN(search_ns, step_ns);
    }
    return nullptr;
}

Daemons *daemons_new(CollectorContext *context)
{
    Daemons *daemons = g_new(Daemons, 1);
    *daemons = (Daemons){.news = {run, daemons, .clients = g_ptr_array_new(),
                                  .offers = g_array_new(false, false, sizeof(Offer)),
                                  .adopted = g_array_new(false, false, sizeof(pid_t))},
                         .clients = {context, g_ptr_array_new_with_free_func(client_free)},
                         .entries = g_array_new(false, false, sizeof(Entry)),
                         .servers = g_hash_table_new(nullptr, nullptr),
                         .searching = allowance_new(SEARCH_ONE_PART_IN)};
    context->daemon_news = &daemons->news;
    return daemons;
}

bool daemons_check_attachable(pid_t pid, GError **error)
{
    if (process_cpu_ns(pid) == UNKNOWN)
        return fail(error, "there is no process %d", pid);
    if (is_our_ancestor(pid))
        return fail(error, "process %d started buildstat, so the build is a part of it", pid);
    return may_inspect(pid) ||
           fail(error, "/proc does not show process %d to this user; another's daemon needs root",
                pid);
}

void daemons_attach(Daemons *daemons, const pid_t *pids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_covered = find_followed(daemons, pids[i]) != nullptr;
        for (size_t j = 0; j < count; j++)
            is_covered |= pids[j] != pids[i] && is_beneath(pids[i], pids[j]);
        if (!is_covered && may_inspect(pids[i]))
            follow(daemons, pids[i], identify(pids[i]), nullptr);
    }
    if (count > 0)
        daemon_news_wake(&daemons->news);
}

void daemons_stop(Daemons *daemons)
{
    worker_stop(&daemons->news.worker);
    for (guint i = 0; i < daemons->entries->len; i++)
        followed_stop(followed_at(daemons, i));
}

void daemons_free(Daemons *daemons)
{
    for (guint i = 0; i < daemons->entries->len; i++)
        followed_free(followed_at(daemons, i));
    g_ptr_array_set_free_func(daemons->news.clients, client_free);
    g_ptr_array_unref(daemons->news.clients);
    g_array_unref(daemons->news.offers);
    g_array_unref(daemons->news.adopted);
    g_ptr_array_unref(daemons->clients.items);
    g_array_unref(daemons->entries);
    g_hash_table_unref(daemons->servers);
    g_free(daemons);
}
