/* The build shares buildstat's process group, so Ctrl-C or `kill -- -PGID` reaches it directly,
 * and passing that signal on would deliver it twice. A signal does not say how it was addressed.
 * The probe is an idle process in the same group: if it got the signal too, so did the build. */
#pragma once

#include "wrapper/children.h"

enum { ANY_SENDER = -1 };

/* Call this with every signal blocked, before any thread exists. `argv` is part of our own. */
Child signal_probe_start(char *const *argv);
/* A probe that could not be started has seen nothing. */
bool signal_probe_saw(const Child *probe, int signal, pid_t sender);
