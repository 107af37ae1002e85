/* Shows a running build's state in the terminal's window title, the one place on a terminal that
 * the build's own output does not use. */
#pragma once

#include "recording/model/samples.h"

typedef struct LiveTitle LiveTitle;

/* Null unless stderr is a terminal that has a title. */
LiveTitle *live_title_new(void);
void live_title_update(LiveTitle *title, const Host *host, const Sample *sample);
/* Puts the earlier title back. */
void live_title_free(LiveTitle *title);
