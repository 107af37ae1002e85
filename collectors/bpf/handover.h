/* Passes attached programs from the helper to buildstat, over a socket. */
#pragma once

#include "collectors/bpf/programs.h"

bool handover_send(int socket, const Programs *programs);
bool handover_receive(int socket, Programs *programs);
