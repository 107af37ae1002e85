/* The build's processes that may have asked a daemon for work. */
#pragma once

#include "collectors/collector.h"

typedef struct {
    LiveProcess process;
    char *directory;
    char **words;
    int64_t gone_ns;   /* when it was found to have ended, or UNKNOWN */
    int64_t served_ns; /* when a daemon last started a process for it, or 0 */
    /* Of a known client. The first is interned, and null for any other. */
    const char *program;
    int64_t next_search_ns;
} Client;

typedef struct {
    const CollectorContext *context;
    GPtrArray *items; /* of Client, which it owns */
} Clients;

Client *client_new(const LiveProcess *process, Strings directory, Strings arguments);
void client_free(void *client);

/* Takes it over, in place of any earlier program of the same process. */
void clients_add(Clients *clients, Client *client);
/* Null if there is none of that id, or none any more. */
Client *clients_find(const Clients *clients, int64_t id);
/* Reads it from /proc unless it is known. */
Client *clients_get(Clients *clients, const LiveProcess *process);
/* Notes which have ended, and forgets them a little later. */
void clients_prune(Clients *clients, int64_t now_ns);

/* The one that was there at `time_ns`, in `directory`. Unless `words` is null, it must also have
 * asked for that command. Or null. */
Client *clients_match(const Clients *clients, int64_t time_ns, const char *directory,
                      char *const *words);
/* Whether any that is remembered ran in that directory. */
bool clients_work_in(const Clients *clients, const char *directory);
