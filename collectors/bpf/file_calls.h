/* Tells the programs which system calls use files, and which registers hold their arguments. */
#pragma once

#include "collectors/bpf/events.h"

/* False on an architecture whose calls are not known. */
bool file_calls_describe(struct settings *settings);
