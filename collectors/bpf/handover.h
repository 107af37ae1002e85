/* Passes attached programs from the helper to buildstat, over a socket. */
#pragma once

#include "collectors/bpf/programs.h"

bool handover_send(int socket, const Programs *programs);
/* Returns null, or what is wrong with the helper, as the rest of a sentence about it. */
const char *handover_receive(int socket, Programs *programs);
