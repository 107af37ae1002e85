/* The OOM killer takes the process with the most pages resident. One that only waits gives back
 * those that starting up brought in, so that it is smaller than the build's programs. */
#pragma once

/* Changes nothing that the process can see: a page comes back when it is used. No other thread may
 * exist. */
void oom_score_lower(void);

/* Makes this process the OOM killer's first choice, whatever its size. */
void oom_score_raise(void);
