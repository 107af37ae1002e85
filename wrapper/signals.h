/* Makes buildstat transparent to signals and job control. */
#pragma once

#include "wrapper/watch.h"
#include "wrapper/witness.h"

/* Passes on each signal that the command did not get itself, and stops when job control has
 * stopped it, so that the caller's shell sees the job stop. */
typedef struct Relay Relay;

Relay *relay_new(Watch *watch, Witness *witness);
/* Relays until the command has ended, or `fd` can be read. With -1, only the first. */
void relay_until(Relay *relay, int fd);
void relay_free(Relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)
