#include "collectors/daemons/requests.h"

#include <string.h>

#include "collectors/daemons/rows.h"
#include "collectors/strings.h"

/* The capture may take this long to tell of the client that a child was started for. */
constexpr int64_t CLIENT_LAG_NS = 150 * NS_PER_MS;
/* Or on a busy host this long, which is worth waiting for where the build has had clients. */
constexpr int64_t LONGEST_CLIENT_LAG_NS = 600 * NS_PER_MS;

void followed_note_client(Followed *followed, int64_t id)
{
    if (followed->first_client == NONE)
        followed->first_client = id;
    followed->sample.has_more_clients |= id != followed->first_client;
    const Client *client = clients_find(followed->clients, id);
    if (client != nullptr)
        followed->first_asker_ns = MIN(followed->first_asker_ns, client->process.start_ns);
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
        followed_note_client(followed, request->client = client->process.id);
    }
    if (followed->tracking != nullptr)
        followed_adopt(followed);
    return SIDE_BUILD;
}

Side followed_judge(void *data, Request *request)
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
