/* Shows a running build's state in the terminal's window title, the one place on a terminal that
 * the build's own output does not use. */
#pragma once

#include "recording/model/samples.h"

/* The other two do nothing before this, or unless stderr is a terminal that has a title. */
void live_title_open(void);
void live_title_update(const Host *host, const Sample *sample);
/* Puts the earlier title back. */
void live_title_restore(void);
