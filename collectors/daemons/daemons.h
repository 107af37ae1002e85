/* Follows the build into the servers that were running outside it. See docs/daemons.md.
 *
 * It only reads /proc, sock_diag and cgroups' counters, and has no thread until there is a server
 * or a known client to look at. */
#pragma once

#include "collectors/collector.h"

typedef struct Daemons Daemons;

/* Sets the context's daemon_news. */
Daemons *daemons_new(CollectorContext *context);
/* Whether the process may be given to daemons_attach. */
bool daemons_check_attachable(pid_t pid, GError **error);
/* Once the timed collectors are open, and before the command starts. At most MAX_DAEMONS. */
void daemons_attach(Daemons *daemons, const pid_t *pids, size_t count);

/* The command has ended, and nothing later is counted. */
void daemons_stop(Daemons *daemons);
/* Once no other collector can have news. */
void daemons_free(Daemons *daemons);
