/* Passes attached programs from the helper to buildstat, over a socket. */
#pragma once

#include "collectors/bpf/programs.h"

typedef enum { ANSWER_NONE, ANSWER_OF_ANOTHER_VERSION, ANSWER_GIVEN } Answer;

bool handover_send(int socket, const Programs *programs);
Answer handover_receive(int socket, Programs *programs);
