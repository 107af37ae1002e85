/* Waits for the command, and makes buildstat transparent to signals and job control meanwhile. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

#include "wrapper/children.h"

typedef struct {
    int wait_status;
    int64_t time_ns; /* monotonic */
    struct rusage usage;
} CommandEnd;

/* Passes on each signal that the command did not get itself, and stops when job control has
 * stopped it, so that the caller's shell sees it stop. */
typedef struct Relay Relay;

Relay *relay_new(pid_t command, Child *recorder, const Child *probe);
/* Relays until `fd` can be read, or the command has ended. */
void relay_until(Relay *relay, int fd);
/* Relays until the command has ended, and frees the relay. */
CommandEnd relay_finish(Relay *relay);
