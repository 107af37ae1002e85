#include "collectors/daemons/clients.h"

#include <string.h>

#include "base/clock.h"
#include "base/paths.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/proc/usage.h"
#include "collectors/strings.h"
#include "toolchains/parsed_command.h"

/* Far longer than a daemon's child waits to be matched. */
constexpr int64_t REMEMBERED_NS = 2 * NS_PER_S;

Client *client_new(const LiveProcess *process, Strings directory, Strings arguments)
{
    Client client = {*process, g_strndup(directory.data ?: "", directory.size),
                     strings_split(arguments), .gone_ns = UNKNOWN};
    return g_memdup2(&client, sizeof client);
}

void client_free(void *client)
{
    g_free(((Client *)client)->directory);
    g_free(((Client *)client)->words);
    g_free(client);
}

Client *clients_find(const Clients *clients, int64_t id)
{
    for (guint i = clients->items->len; i-- > 0;) {
        Client *client = clients->items->pdata[i];
        if (client->process.id == id)
            return client;
    }
    return nullptr;
}

void clients_add(Clients *clients, Client *client)
{
    g_ptr_array_remove(clients->items, clients_find(clients, client->process.id));
    g_ptr_array_add(clients->items, client);
}

Client *clients_get(Clients *clients, const LiveProcess *process)
{
    Client *known = clients_find(clients, process->id);
    if (known != nullptr)
        return known;
    Client client = {*process, process_read_directory(process->pid),
                     process_read_words(process->pid), .gone_ns = UNKNOWN};
    g_ptr_array_add(clients->items, known = g_memdup2(&client, sizeof client));
    return known;
}

void clients_prune(Clients *clients, int64_t now_ns)
{
    for (guint i = clients->items->len; i-- > 0;) {
        Client *client = clients->items->pdata[i];
        if (client->gone_ns == UNKNOWN && process_cpu_ns(client->process.pid) == UNKNOWN)
            client->gone_ns = now_ns;
        else if (client->gone_ns != UNKNOWN && now_ns - client->gone_ns > REMEMBERED_NS)
            g_ptr_array_remove_index(clients->items, i);
    }
}

static bool has_word(const Client *client, const char *word)
{
    for (char **own = client->words; *own != nullptr; own++) {
        if (strcmp(path_name(*own), path_name(word)) == 0)
            return true;
    }
    return false;
}

/* A server may change a compiler's options, but not its sources. */
static bool asked_for(const Client *client, char *const *words)
{
    bool has_source = false, has_all = *words != nullptr;
    for (char *const *word = words; *word != nullptr; word++) {
        bool is_source = **word != '-' && is_source_file(*word);
        bool is_shared = (is_source || has_all) && has_word(client, *word);
        if (is_source && !is_shared)
            return false;
        has_source |= is_source;
        has_all &= is_shared;
    }
    return has_source || has_all;
}

Client *clients_match(const Clients *clients, int64_t time_ns, const char *directory,
                      char *const *words)
{
    Client *best = nullptr;
    for (guint i = 0; i < clients->items->len; i++) {
        Client *client = clients->items->pdata[i];
        if (client->process.start_ns <= time_ns + proc_tick_ns() &&
            (client->gone_ns == UNKNOWN || client->gone_ns >= time_ns) && *directory != '\0' &&
            strcmp(client->directory, directory) == 0 &&
            (best == nullptr || client->served_ns < best->served_ns) &&
            (words == nullptr || asked_for(client, words)))
            best = client;
    }
    return best;
}

bool clients_work_in(const Clients *clients, const char *directory)
{
    bool any = false;
    for (guint i = 0; i < clients->items->len && !any; i++)
        any = strcmp(((const Client *)clients->items->pdata[i])->directory, directory) == 0;
    return any;
}
