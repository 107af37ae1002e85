/* The system calls that use files, on this architecture. */
#pragma once

#include "collectors/bpf/events.h"

/* False on an architecture whose calls are not known. */
bool file_calls_describe(struct settings *settings);
