/* The build shares buildstat's process group, so Ctrl-C or `kill -- -PGID` reaches it directly,
 * and passing that signal on would deliver it twice. A signal does not say how it was addressed.
 * The probe is an idle process in the same group: if it got the signal too, so did the build. */
#pragma once

#include "wrapper/children.h"

typedef struct {
    Child child; /* if it could not be started, it has seen nothing */
    int queries;
} SignalProbe;

enum { ANY_SENDER = -1 };

/* Call this with every signal blocked, before any thread exists. `argv` is part of our own. */
SignalProbe signal_probe_start(char *const *argv);
bool signal_probe_saw(SignalProbe *probe, int signal, pid_t sender);
