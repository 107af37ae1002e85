/* Finds the client for which a server started each of its processes.
 *
 * The server is no child of its clients, and what they send it is not seen. But it runs a compiler
 * in the client's directory, on the client's source, while the client waits. */
#include "report/analysis/invocations/parts.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/paths.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"

/* Bounds the time for each process. Few builds compile one source in more ways at once. */
constexpr guint MOST_RIVALS = 32;

/* The command of a client, or of a process that a server started. */
typedef struct {
    int64_t time_ns;
    uint64_t key; /* of its directory and its source */
    int32_t exec;
    bool is_client;
    int32_t served_count; /* a client's processes so far */
} Request;

static void add_request(GArray *requests, ExecParser *parser, Request request)
{
    const GPtrArray *inputs = parse_as_compiler(parser, request.exec)->inputs;
    if (inputs->len == 0)
        return;
    const char *directory = parser->recording->execs[request.exec].directory;
    g_autoptr(GString) source = g_string_new(nullptr);
    request.key = hash_text(hash_text(HASH_START, directory),
                            path_resolve(source, directory, inputs->pdata[0]));
    g_array_append_val(requests, request);
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const Request *)a)->time_ns, ((const Request *)b)->time_ns);
}

/* A new array of Request, by time. It is empty where no server ran anything. */
static GArray *list_requests(const Recording *recording, const ExecSpan *spans,
                             const int32_t *forking_exec)
{
    GArray *requests = g_array_new(false, false, sizeof(Request));
    g_auto(ExecParser) parser = exec_parser_new(recording, spans);
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t forker = forking_exec[i];
        if (process->exec_count > 0 && forker != NONE &&
            (spans[forker].is_server || spans[forker].is_daemon))
            add_request(requests, &parser,
                        (Request){process->start_ns, .exec = (int32_t)process->first_exec});
    }
    for (int32_t i = 0; requests->len > 0 && i < (int32_t)recording->exec_count; i++) {
        if (is_cache_client(&spans[i])
                ? spans[i].cache->has_server
                : recording->daemon_count > 0 && spans[i].program.tool == &UNKNOWN_COMPILER)
            add_request(requests, &parser,
                        (Request){recording->execs[i].time_ns, .exec = i, .is_client = true});
    }
    g_array_sort(requests, by_time);
    return requests;
}

/* How many words the two commands do not share. A server changes their order, and adds a few. */
static size_t count_differences(const Recording *recording, int32_t a, int32_t b)
{
    g_auto(Words) first = {}, second = {};
    words_read(&first, recording, exec_arguments(&recording->execs[a]));
    words_read(&second, recording, exec_arguments(&recording->execs[b]));
    g_autoptr(GHashTable) unshared = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < first.count; i++)
        g_hash_table_add(unshared, first.argv[i]);
    size_t added = 0;
    for (size_t i = 0; i < second.count; i++)
        added += !g_hash_table_remove(unshared, second.argv[i]);
    return added + g_hash_table_size(unshared);
}

/* Of the clients that wait for one source, as for a static and a shared library. */
static Request *choose_client(const Recording *recording, const GPtrArray *clients, int32_t exec)
{
    Request *best = clients->pdata[0];
    size_t fewest = SIZE_MAX;
    for (guint i = 0; clients->len > 1 && i < clients->len; i++) {
        Request *client = clients->pdata[i];
        size_t count = count_differences(recording, client->exec, exec);
        if (count < fewest || (count == fewest && client->served_count < best->served_count)) {
            best = client;
            fewest = count;
        }
    }
    return best;
}

/* The clients with the request's key that are still there at its time. */
static GPtrArray *waiting_clients(GHashTable *by_key, const Recording *recording, Request *request)
{
    GPtrArray *clients = g_hash_table_lookup(by_key, &request->key);
    if (clients == nullptr)
        g_hash_table_insert(by_key, &request->key, clients = g_ptr_array_new());
    for (guint i = clients->len; i-- > 0;) {
        if (exec_end_ns(recording, ((Request *)clients->pdata[i])->exec) < request->time_ns)
            g_ptr_array_remove_index(clients, i);
    }
    return clients;
}

/* The capture saw who was connected to an adopted daemon. */
static void add_recorded_clients(Invocations *invocations, const ExecSpan *spans)
{
    const Recording *recording = invocations->recording;
    for (size_t i = 0; i < recording->served_count; i++) {
        const Served *row = &recording->served[i];
        int32_t server = invocations->forking_exec[row->process];
        if (row->client == NONE || invocations->client_exec[row->process] != NONE)
            continue;
        const Process *client = &recording->processes[row->client];
        int64_t start_ns = recording->processes[row->process].start_ns;
        bool is_cache = server != NONE && spans[server].cache != nullptr;
        if (server != NONE && !is_cache && spans[server].is_server)
            invocations->client_exec[row->process] = exec_in_force(recording, client, start_ns);
    }
}

void requests_match(Invocations *invocations, const ExecSpan *spans)
{
    const Recording *recording = invocations->recording;
    g_autoptr(GArray) requests = list_requests(recording, spans, invocations->forking_exec);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr,
                                                         (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < requests->len; i++) {
        Request *request = &g_array_index(requests, Request, i);
        GPtrArray *clients = waiting_clients(by_key, recording, request);
        if (request->is_client && clients->len < MOST_RIVALS) {
            g_ptr_array_add(clients, request);
        } else if (!request->is_client && clients->len > 0) {
            Request *client = choose_client(recording, clients, request->exec);
            client->served_count++;
            invocations->client_exec[recording->execs[request->exec].process] = client->exec;
        }
    }
    add_recorded_clients(invocations, spans);
}
