#include "collectors/daemons/connections.h"

#include <unistd.h>

#include "base/clock.h"
#include "collectors/allowance.h"
#include "collectors/daemons/ancestry.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/proc/usage.h"

/* A peer with more sockets than this is busy with others, and is not gone through. */
enum { MOST_SOCKETS = 2048 };
constexpr int64_t LONGEST_SEARCHES_NS = 20 * NS_PER_MS;

typedef enum {
    NO_CLIENT, /* it listens, leads to a server, or stays among the daemon's processes */
    OF_BUILD,
    OF_STRANGER,
    /* Nobody was seen to have its other end: either another user or host does, or a client that has
     * just closed it. The next look tells. */
    UNOWNED,
    HUNG_UP, /* before it was seen whose it is. The daemon may still be working for it */
} Caller;

typedef struct {
    Caller caller;
    pid_t pid;                /* or 0 */
    int64_t client;           /* or NONE */
    int64_t stranger_from_ns; /* for HUNG_UP, by the monotonic clock */
} Connection;

typedef struct {
    Connections *connections;
    Clients *clients;
    const GArray *relatives;
    int64_t patience_ns;
    int64_t deadline_ns; /* for searching the host, by allowance_clock_ns */
    GArray *live;        /* the build's processes; null until it is needed, like the next */
    GHashTable *holders; /* a socket's inode -> its LiveProcess, or null for a relative's */
} Look;

static void add_holder(Look *look, pid_t pid, LiveProcess *process)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(OpenSocket));
    sockets_list_open(pid, open);
    for (guint i = 0; i < open->len; i++)
        g_hash_table_insert(look->holders,
                            GSIZE_TO_POINTER(g_array_index(open, OpenSocket, i).inode), process);
}

/* Of several that have a socket, the oldest counts. Its children have only inherited it. */
static void find_holders(Look *look)
{
    look->live = process_table_list(look->clients->context->processes);
    look->holders = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < look->relatives->len; i++)
        add_holder(look, g_array_index(look->relatives, pid_t, i), nullptr);
    for (guint i = look->live->len; i-- > 0;) {
        LiveProcess *process = &g_array_index(look->live, LiveProcess, i);
        add_holder(look, process->pid, process);
    }
    look->deadline_ns = allowance_clock_ns() + LONGEST_SEARCHES_NS;
}

static Connection find_caller(Look *look, uint64_t inode)
{
    if (look->holders == nullptr)
        find_holders(look);
    const LiveProcess *process;
    if (g_hash_table_lookup_extended(look->holders, GSIZE_TO_POINTER(inode), nullptr,
                                     (void **)&process))
        return process != nullptr
                   ? (Connection){OF_BUILD, process->pid,
                                  .client = clients_get(look->clients, process)->process.id}
                   : (Connection){NO_CLIENT, .client = NONE};
    pid_t pid = allowance_clock_ns() < look->deadline_ns
                    ? pid_from_proc(sockets_find_owner(&look->connections->sockets, inode).pid)
                    : 0;
    /* eBPF may have yet to tell of a worker that the daemon has started. */
    if (pid != 0 && is_beneath(pid, g_array_index(look->relatives, pid_t, 0)))
        return (Connection){NO_CLIENT, .client = NONE};
    bool is_ours = pid != 0 && is_within_build(look->clients->context, pid);
    bool is_there = pid != 0 && process_cpu_ns(pid) != UNKNOWN;
    return (Connection){is_ours ? OF_BUILD : is_there ? OF_STRANGER : UNOWNED, pid, .client = NONE};
}

/* In these two, `before` may be null. */
static Connection identify_hung_up(const Look *look, const Connection *before)
{
    if (before != nullptr && before->caller == OF_STRANGER)
        return (Connection){OF_STRANGER, .client = NONE};
    bool is_new = before == nullptr || before->caller == UNOWNED;
    if (is_new ? look->patience_ns == UNKNOWN : before->caller != HUNG_UP)
        return (Connection){NO_CLIENT, .client = NONE};
    int64_t now_ns = clock_now_ns();
    int64_t from_ns = is_new ? now_ns + look->patience_ns : before->stranger_from_ns;
    return (Connection){now_ns >= from_ns ? OF_STRANGER : HUNG_UP, 0, NONE, from_ns};
}

static Connection identify(Look *look, const OpenSocket *socket, const Connection *before)
{
    bool is_settled = before != nullptr && before->caller != UNOWNED && before->caller != HUNG_UP &&
                      (before->caller != OF_BUILD || before->client != NONE);
    if (is_settled && (before->pid == 0 || process_cpu_ns(before->pid) != UNKNOWN))
        return *before;
    Sockets *sockets = &look->connections->sockets;
    SocketEnd end = sockets_find_end(sockets, socket->path.path, socket->inode);
    if (end.place == END_UNKNOWN || end.place == END_ANY || !sockets_was_accepted(sockets, socket))
        return (Connection){NO_CLIENT, .client = NONE};
    if (end.place == END_PENDING || end.place == END_CLOSED)
        return identify_hung_up(look, before);
    Connection found = end.place == END_LOCAL ? find_caller(look, end.inode)
                                              : (Connection){UNOWNED, .client = NONE};
    if (found.caller == UNOWNED && before != nullptr && before->caller == UNOWNED)
        found = (Connection){OF_STRANGER, .client = NONE};
    return found;
}

void connections_look(Connections *connections, Clients *clients, const GArray *servers,
                      const GArray *relatives, int64_t patience_ns)
{
    g_autoptr(GArray) sockets = g_array_new(false, false, sizeof(OpenSocket));
    for (guint i = 0; i < servers->len; i++)
        sockets_list_open(g_array_index(servers, pid_t, i), sockets);
    /* After that list, so that the kernel's own has every socket in it. */
    sockets_forget(&connections->sockets);
    g_autoptr(GHashTable) before = connections->known;
    connections->known = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    connections->clients =
        g_array_set_size(connections->clients ?: g_array_new(false, false, sizeof(int64_t)), 0);
    connections->has_request = connections->has_hang_up = false;
    connections->has_stranger = sockets->len > MOST_SOCKETS;
    Look look = {connections, clients, .relatives = relatives, .patience_ns = patience_ns};
    for (guint i = 0; i < sockets->len && sockets->len <= MOST_SOCKETS; i++) {
        const OpenSocket *socket = &g_array_index(sockets, OpenSocket, i);
        void *key = GSIZE_TO_POINTER(socket->inode);
        if (g_hash_table_contains(connections->known, key))
            continue;
        Connection each =
            identify(&look, socket, before != nullptr ? g_hash_table_lookup(before, key) : nullptr);
        g_hash_table_insert(connections->known, key, g_memdup2(&each, sizeof each));
        connections->has_request |= each.caller == OF_BUILD;
        connections->has_hang_up |= each.caller == HUNG_UP;
        connections->has_stranger |=
            each.caller == OF_STRANGER || (each.caller == UNOWNED && before == nullptr);
        if (each.client != NONE)
            g_array_append_val(connections->clients, each.client);
    }
    g_clear_pointer(&look.live, g_array_unref);
    g_clear_pointer(&look.holders, g_hash_table_unref);
}

void connections_clear(Connections *connections)
{
    sockets_forget(&connections->sockets);
    g_clear_pointer(&connections->known, g_hash_table_unref);
    g_clear_pointer(&connections->clients, g_array_unref);
}

pid_t connections_find_server(pid_t client)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(OpenSocket));
    sockets_list_open(client, open);
    Sockets sockets = {};
    pid_t server = 0;
    for (guint i = 0; i < open->len && server == 0; i++) {
        const OpenSocket *socket = &g_array_index(open, OpenSocket, i);
        /* The standard streams are inherited, and may lead to a log. */
        if (socket->fd <= STDERR_FILENO)
            continue;
        SocketEnd end = sockets_find_end(&sockets, socket->path.path, socket->inode);
        bool is_own = false;
        for (guint j = 0; j < open->len; j++)
            is_own |= g_array_index(open, OpenSocket, j).inode == end.inode;
        if (end.place == END_LOCAL && !is_own)
            server = pid_from_proc(sockets_find_owner(&sockets, end.inode).pid);
    }
    sockets_forget(&sockets);
    return server;
}
